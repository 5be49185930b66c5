// What is recorded about one request, as an Event of audit.k8s.io/v1.

import { isIP } from 'node:net';
import type { User } from '../../base/caller.ts';
import { withheld } from '../../base/confidential.ts';
import type { ApiError } from '../../base/errors.ts';
import { isObject, type JsonObject } from '../../base/json.ts';
import type { Exchange, RecordedList } from '../../http/exchange.ts';
import { statusOf } from '../../http/reply.ts';
import { stringifyJson } from '../../model/codec/json.ts';
import { formatMicroTime } from '../../model/codec/time.ts';
import type { ApiObject } from '../../model/object.ts';
import type { Status } from '../../model/schema/types/meta-v1.ts';
import type { Stage, Verdict } from './policy.ts';

const MAX_USER_AGENT_LENGTH = 1024;
/** A list whose objects take more in the store is recorded in pieces. */
const MAX_WHOLE_LIST_BYTES = 64 * 1024;
const PIECE_BYTES = 64 * 1024;

interface UserInfo extends Partial<Omit<User, 'name' | 'constraint'>> {
  readonly username?: string;
}

/** JSON text that is made only as it is written. */
export interface LongResponse {
  /** About how much it keeps in memory until then. */
  readonly bytes: number;
  pieces(): Generator<string>;
}

/** The bodies are JSON text, taken at once because the verbs go on changing their objects. */
export interface AuditEvent {
  readonly level: Verdict['level'];
  readonly auditID: string;
  readonly stage: Stage;
  readonly requestURI: string;
  readonly verb: string;
  readonly user: UserInfo;
  readonly impersonatedUser?: UserInfo;
  readonly authenticationMetadata?: { readonly impersonationConstraint: string };
  readonly sourceIPs: readonly string[];
  readonly userAgent?: string;
  readonly objectRef?: Readonly<Record<string, string | undefined>>;
  readonly responseStatus?: Partial<Status>;
  readonly requestObject?: string;
  readonly responseObject?: string;
  /** In place of `responseObject`. */
  readonly longResponse?: LongResponse;
  readonly requestReceivedTimestamp: string;
  readonly stageTimestamp: string;
  readonly annotations?: Readonly<Record<string, string>>;
}

export function encodeEvent({ requestObject, responseObject, longResponse: _, ...event }: AuditEvent): string {
  const head = JSON.stringify({ kind: 'Event', apiVersion: 'audit.k8s.io/v1', ...event }).slice(0, -1);
  return `${head}${requestObject ? `,"requestObject":${requestObject}` : ''}${responseObject ? `,"responseObject":${responseObject}` : ''}}`;
}

function userInfo({ name, uid, groups, extra }: User): UserInfo {
  const hasExtra = Object.keys(extra ?? {}).length > 0;
  return {
    username: name || undefined,
    uid: uid || undefined,
    groups: groups.length > 0 ? groups : undefined,
    extra: hasExtra ? extra : undefined,
  };
}

/** The addresses that proxies claim, and last the one that really connected. */
function sourceAddresses(exchange: Exchange): string[] {
  const forwarded = (exchange.header('x-forwarded-for') ?? '')
    .split(',')
    .map((address) => address.trim())
    .filter(isIP);
  const real = exchange.header('x-real-ip') ?? '';
  if (isIP(real) && !forwarded.includes(real)) forwarded.push(real);
  return forwarded.at(-1) === exchange.remoteAddress ? forwarded : [...forwarded, exchange.remoteAddress];
}

const shortened = (userAgent: string | undefined): string | undefined =>
  userAgent && userAgent.length > MAX_USER_AGENT_LENGTH ? `${userAgent.slice(0, MAX_USER_AGENT_LENGTH)}...TRUNCATED` : userAgent;

function withoutManagedFields(object: unknown): unknown {
  if (!isObject(object)) return object;
  const { metadata, items } = object;
  return {
    ...object,
    ...(isObject(metadata) && { metadata: { ...metadata, managedFields: undefined } }),
    ...(Array.isArray(items) && { items: items.map(withoutManagedFields) }),
  };
}

/** Gathers the facts of one request as it goes, and makes the event of each stage. */
export class Trail {
  readonly #exchange: Exchange;
  readonly #verdict: Verdict;
  readonly #user: User;
  readonly #sourceIPs: string[];
  #identity: Partial<ApiObject['metadata']> = {};
  #requestObject: string | undefined;
  #responseObject: string | undefined;
  #longResponse: LongResponse | undefined;
  #status: Status | undefined;

  constructor(exchange: Exchange, verdict: Verdict) {
    this.#exchange = exchange;
    this.#verdict = verdict;
    this.#user = exchange.user;
    this.#sourceIPs = sourceAddresses(exchange);
  }

  get wantsRequest(): boolean {
    return this.#verdict.level !== 'Metadata';
  }

  get wantsResponse(): boolean {
    return this.#verdict.level === 'RequestResponse';
  }

  request(object: unknown): void {
    const isPatch = this.#exchange.info.verb === 'patch';
    if (!isPatch) {
      const { name, namespace, uid, resourceVersion } = (object as Partial<ApiObject>).metadata ?? {};
      this.#identity = { name, namespace, uid, resourceVersion };
    }
    if (this.wantsRequest) this.#requestObject = isPatch ? stringifyJson(object) : this.#encode(object);
  }

  response(object: unknown): void {
    if ((object as JsonObject).kind === 'Status') this.#status = object as Status;
    if (this.wantsResponse) this.#responseObject = this.#encode(object);
    this.#longResponse = undefined;
  }

  responseList(list: RecordedList): void {
    if (list.storedBytes <= MAX_WHOLE_LIST_BYTES) this.#responseObject = [...this.#piecesOf(list)].join('');
    else this.#longResponse = { bytes: list.storedBytes, pieces: () => this.#piecesOf(list) };
  }

  *#piecesOf({ frame, member, length, item, json }: RecordedList): Generator<string> {
    const isAsServed = json && !this.#verdict.omitManagedFields;
    let piece = `${stringifyJson(frame).slice(0, -1)},"${member}":[`;
    for (let position = 0; position < length; position++) {
      piece += `${position > 0 ? ',' : ''}${isAsServed ? json(position).toString() : this.#encode(item(position))}`;
      if (piece.length < PIECE_BYTES) continue;
      yield piece;
      piece = '';
    }
    yield `${piece}]}`;
  }

  eventAt(stage: Stage, now: number): AuditEvent {
    const exchange = this.#exchange;
    const { error, annotations } = exchange;
    if (error && exchange.status === error.code) this.response(statusOf(this.#mayQuoteBody(error) ? withheld(error) : error));
    return {
      level: this.#verdict.level,
      auditID: exchange.auditId,
      stage,
      requestURI: exchange.target,
      verb: exchange.info.verb,
      user: userInfo(this.#user),
      impersonatedUser: exchange.user === this.#user ? undefined : userInfo(exchange.user),
      authenticationMetadata: exchange.user.constraint ? { impersonationConstraint: exchange.user.constraint } : undefined,
      sourceIPs: this.#sourceIPs,
      userAgent: shortened(exchange.header('user-agent')),
      objectRef: this.#objectRef(),
      responseStatus: stage === 'RequestReceived' ? undefined : this.#responseStatus(),
      requestObject: this.#requestObject,
      responseObject: this.#responseObject,
      longResponse: this.#longResponse,
      requestReceivedTimestamp: formatMicroTime(exchange.receivedAt),
      stageTimestamp: formatMicroTime(now),
      annotations: annotations?.size ? Object.fromEntries(annotations) : undefined,
    };
  }

  /** An event without the body must not get parts of it by way of an error. A parser's errors quote whatever they stop at. */
  #mayQuoteBody({ code }: ApiError): boolean {
    const { isBodyRead, isConfidential, info } = this.#exchange;
    return isBodyRead && !this.wantsRequest && (isConfidential || info.resource === 'configmaps' || code === 400);
  }

  #encode(object: unknown): string {
    return stringifyJson(this.#verdict.omitManagedFields ? withoutManagedFields(object) : object);
  }

  #objectRef(): AuditEvent['objectRef'] {
    const { info } = this.#exchange;
    if (!info.isResource) return undefined;
    return {
      resource: info.resource,
      namespace: info.namespace || this.#identity.namespace,
      name: info.name || this.#identity.name,
      uid: this.#identity.uid,
      apiGroup: info.group || undefined,
      apiVersion: info.version,
      resourceVersion: this.#identity.resourceVersion,
      subresource: info.subresource || undefined,
    };
  }

  #responseStatus(): Partial<Status> {
    const { status: code } = this.#exchange;
    if (code === 0)
      return { metadata: {}, status: 'Failure', message: 'The client left before the reply', reason: 'Timeout', code: 504 };
    const { status, message, reason, details } = this.#status ?? {};
    return { metadata: {}, status, message, reason, details, code };
  }
}
