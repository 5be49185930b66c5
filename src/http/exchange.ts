import { randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Duplex, Readable, Writable } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import type { Caller, User } from '../base/caller.ts';
import { ApiError, tooLarge } from '../base/errors.ts';
import { joinCohort } from '../base/runtime/cohort.ts';
import type { Share } from '../base/runtime/share.ts';
import type { TimeSpent } from '../base/time-spent.ts';
import type { Trail } from '../base/trail.ts';
import type { MaybePromise } from '../model/object.ts';
import { Gathering } from './gathering.ts';
import { type RequestInfo, requestInfoOf } from './request-info.ts';
import { readTarget } from './target.ts';
import { warningHeaders } from './warnings.ts';

const MAX_BODY_BYTES = 3 * 1024 * 1024;
/** This much of a body is taken without asking for room. */
const UNGATED_BODY_BYTES = 64 * 1024;
export const MAX_HEADER_BYTES = 1024 * 1024;

const NOBODY: User = { name: '', groups: [] };
const ENDED = new ApiError(504, 'Timeout', 'the request has ended');

/** A step that every request takes. It throws an `ApiError` to refuse, or answers, or lets the request go on. */
export type Filter = (exchange: Exchange) => MaybePromise<void>;

export interface Upgrade {
  readonly socket: Duplex;
  readonly head: Buffer;
}

export interface BodyReceiver {
  /** After it has given a promise, the client is kept from sending more until that resolves. */
  onData(chunk: Buffer): Promise<unknown> | undefined;
  /** Not called for a body that is broken off. */
  onEnd(): void;
}

/** A list whose items can be made at any time, and again. */
export interface RecordedList {
  /** The list without the member that holds its items. */
  readonly frame: object;
  readonly member: string;
  readonly length: number;
  /** What its objects take in the store. */
  readonly storedBytes: number;
  item(position: number): object;
  /** The same as JSON, where that is quicker. To be copied at once. */
  readonly json: ((position: number) => Buffer) | undefined;
}

export interface Recorder {
  readonly wantsRequest: boolean;
  readonly wantsResponse: boolean;
  request(object: unknown): void;
  response(object: unknown): void;
  responseList(list: RecordedList): void;
}

/** What differs between the versions of HTTP. */
export interface Transport {
  readonly isHttp2: boolean;
  readonly socket: TLSSocket;
  readonly hasBody: boolean;
  /** The body as a stream, in place of `receive`. */
  readonly input: Readable;
  /** Names and values in turn, as they were sent. */
  readonly rawHeaders: readonly string[];
  readonly upgrade?: Upgrade;
  receive(receiver: BodyReceiver): void;
  /** Sends a whole reply. */
  send(status: number, headers: OutgoingHttpHeaders, body: Buffer | string): void;
  /** Sends the headers, and gives the stream for the body. */
  respond(status: number, headers: OutgoingHttpHeaders): Writable;
  /** As `Exchange.writeAtOnce`. */
  writeAtOnce?(bytes: Buffer): boolean;
  /** Breaks off a reply, so that the client cannot take it for a whole one. */
  reset(): void;
  /** Asks the client to use a new connection, once its requests on this one are done. */
  closeConnection(headers: OutgoingHttpHeaders): void;
}

/**
 * One request and its reply, the same over HTTP/2 and HTTP/1.1.
 *
 * The method and target are read once, into `info`. Authorization and routing both use that, and nothing reads the path
 * again, so what is authorized is what is served. The body is not taken until a handler asks for it, and can be taken once.
 *
 * It is answered at most once: by `send`, `open` or `takeSocket`. It ends exactly once, when the reply is complete or the
 * client has gone, which may be before it is answered. Then `signal` aborts and the `onEnd` listeners run, so whatever
 * is held for a request is given back there. An end does not undo a write that was already handed to the store.
 */
export class Exchange implements Caller {
  readonly method: string;
  /** The path and query as they were sent. */
  readonly target: string;
  readonly path: string;
  readonly query: URLSearchParams;
  readonly unreadableParameters: readonly string[];
  readonly hasMalformedTarget: boolean;
  readonly headers: IncomingHttpHeaders;
  readonly info: RequestInfo;
  readonly auditId: string;
  /** By the server's clock. */
  readonly receivedAt: number;
  /** By `performance.now()`. */
  readonly startedAt = performance.now();
  readonly spent: TimeSpent = { queue: 0, admission: 0, storage: 0 };
  /** That of its priority level. These three are as in `Tenant`. */
  share: Share | undefined;
  loopMs = 0;
  isBulky = false;
  user: User = NOBODY;
  isAuthorized = false;
  /** From when the body is asked for, an error may quote it. */
  isBodyRead = false;
  trail: Trail | undefined;
  /** The audit annotations. Undefined while nothing records them, and `annotate` then does nothing. */
  annotations: Map<string, string> | undefined;
  /** Set by the audit filter, to be shown the objects that come in and go out. */
  recorder: Recorder | undefined;
  /** 0 until the reply's headers have gone out. */
  status = 0;
  error: ApiError | undefined;
  bytesSent = 0;
  isEnded = false;

  readonly #transport: Transport;
  readonly #replyHeaders: OutgoingHttpHeaders;
  readonly #endListeners: (() => void)[] = [];
  #answerListeners: (() => void)[] | undefined;
  #valuesByName: Map<string, string[]> | undefined;
  #warnings: Set<string> | undefined;
  #abort: AbortController | undefined;
  #abortReason: ApiError | undefined;

  constructor(transport: Transport, method: string, target: string, headers: IncomingHttpHeaders, receivedAt: number) {
    const { text, path, query, unreadable, isMalformed } = readTarget(target);
    this.#transport = transport;
    this.method = method;
    this.target = text;
    this.path = path;
    this.query = query;
    this.unreadableParameters = unreadable;
    this.hasMalformedTarget = isMalformed;
    this.headers = headers;
    this.receivedAt = receivedAt;
    this.info = requestInfoOf(method, this.path, this.query);
    this.auditId = this.header('audit-id') || randomUUID();
    this.#replyHeaders = { 'audit-id': this.auditId, 'cache-control': 'no-cache, private' };
  }

  get isHttp2(): boolean {
    return this.#transport.isHttp2;
  }

  /** The same object for every request of a connection. */
  get socket(): TLSSocket {
    return this.#transport.socket;
  }

  get remoteAddress(): string {
    return (this.socket.remoteAddress ?? '').replace(/^::ffff:(?=\d+\.)/, '');
  }

  get hasBody(): boolean {
    return this.#transport.hasBody;
  }

  get input(): Readable {
    return this.#transport.input;
  }

  /** Set for an HTTP/1.1 request that asks to change protocols, and has no body. */
  get upgrade(): Upgrade | undefined {
    return this.#transport.upgrade;
  }

  get isConfidential(): boolean {
    const { resource, subresource } = this.info;
    return resource === 'secrets' || resource === 'tokenreviews' || subresource === 'token';
  }

  get isBodyAudited(): boolean {
    return this.recorder?.wantsRequest ?? false;
  }

  get isAnswered(): boolean {
    return this.status !== 0;
  }

  get signal(): AbortSignal {
    this.#abort ??= new AbortController();
    if (this.#abortReason || this.isEnded) this.#abort.abort(this.#abortReason ?? ENDED);
    return this.#abort.signal;
  }

  throwIfAborted(): void {
    if (this.#abortReason || this.isEnded) throw this.#abortReason ?? ENDED;
  }

  /** Cancels the work that is being done for this request. */
  abort(reason: ApiError): void {
    this.#abortReason ??= reason;
    this.#abort?.abort(this.#abortReason);
  }

  header(name: string): string | undefined {
    const value = this.headers[name];
    return Array.isArray(value) ? value[0] : value;
  }

  /** Each occurrence of a header on its own, where `header` would join them with commas. */
  headerValues(name: string): string[] {
    if (!this.#valuesByName) {
      const raw = this.#transport.rawHeaders;
      this.#valuesByName = new Map();
      for (let at = 0; at < raw.length; at += 2) {
        const [key, value] = [(raw[at] as string).toLowerCase(), raw[at + 1] as string];
        if (!this.#valuesByName.get(key)?.push(value)) this.#valuesByName.set(key, [value]);
      }
    }
    return this.#valuesByName.get(name) ?? [];
  }

  warn(text: string): void {
    this.#warnings ??= new Set();
    this.#warnings.add(text);
  }

  annotate(key: string, value: string): void {
    if (this.annotations?.has(key) === false) this.annotations.set(key, value);
  }

  /** Rejects with 413 as soon as the body is past the limit. A long body waits for `gate`, which is told how long it may be. */
  readBody(gate?: (exchange: Exchange, bytes: number) => Promise<unknown>): Promise<Buffer> {
    this.isBodyRead = true;
    return new Promise((resolve, reject) => {
      let body: Gathering | undefined = new Gathering();
      let length = 0;
      let admitted: Promise<unknown> | undefined;
      let refusal: unknown;
      this.#transport.receive({
        onData: (chunk) => {
          body?.add(chunk);
          length += chunk.length;
          if (length <= UNGATED_BODY_BYTES) return undefined;
          if (length > MAX_BODY_BYTES && (body || refusal)) {
            body = refusal = undefined;
            reject(tooLarge(`limit is ${MAX_BODY_BYTES}`));
          }
          if (admitted || !body) return undefined;
          admitted = gate?.(this, Math.min(Number(this.header('content-length')) || MAX_BODY_BYTES, MAX_BODY_BYTES)).catch(
            (error) => {
              // The rest is read and dropped first: some clients never finish a request that is answered while they are held back.
              if (body && !this.isEnded) refusal = error;
              else reject(error);
              body = undefined;
            },
          );
          return admitted;
        },
        onEnd: () => {
          if (refusal) reject(refusal);
          // A request that has been answered meanwhile, as after its time ran out, must not go on.
          if (!body || this.isAnswered) return;
          const bytes = body.joined();
          body = undefined;
          void (admitted?.then(joinCohort) ?? joinCohort()).then(() => resolve(bytes));
        },
      });
      if (body) this.onEnd(() => (body || refusal) && reject(this.signal.reason));
    });
  }

  setHeader(name: string, value: string | string[]): void {
    this.#replyHeaders[name] = value;
  }

  /** Sends a whole reply, unless one has begun. */
  send(status: number, contentType: string | undefined, body: Buffer | string, headers?: OutgoingHttpHeaders): void {
    if (this.isAnswered || this.isEnded) return;
    this.bytesSent = Buffer.byteLength(body);
    if (contentType) this.#replyHeaders['content-type'] = contentType;
    if (status !== 204 && status !== 304) this.#replyHeaders['content-length'] = this.bytesSent;
    this.#transport.send(status, this.#allHeaders(headers), body);
    this.#answered(status);
  }

  /** Sends the headers of a reply, and gives the stream for its body. Throws when it is too late for one. */
  open(status: number, headers?: OutgoingHttpHeaders): Writable {
    if (this.isAnswered || this.isEnded) throw this.signal.reason ?? new Error('the request has been answered already');
    const output = this.#transport.respond(status, this.#allHeaders(headers));
    this.#answered(status);
    return output;
  }

  /** Adds a little to the body that `open` began, without the cost of its stream. False means that the stream must take it. */
  writeAtOnce(bytes: Buffer): boolean {
    return this.#transport.writeAtOnce?.(bytes) ?? false;
  }

  /** Hands over the connection of an upgrade request. The taker writes the 101 itself. */
  takeSocket(): Upgrade {
    const { upgrade } = this;
    if (!upgrade) throw new Error('the request did not ask for an upgrade');
    this.#answered(101);
    return upgrade;
  }

  reset(): void {
    this.#transport.reset();
  }

  closeConnection(): void {
    this.#transport.closeConnection(this.#replyHeaders);
  }

  onAnswer(listener: () => void): void {
    this.#answerListeners ??= [];
    this.#answerListeners.push(listener);
  }

  /** Calls back once, when the reply is complete or the client has gone. */
  onEnd(listener: () => void): void {
    if (this.isEnded) listener();
    else this.#endListeners.push(listener);
  }

  /** For the listener to call. One callback that throws must not keep the next from giving back a seat. */
  end(onFault: (error: unknown) => void): void {
    if (this.isEnded) return;
    this.isEnded = true;
    this.#abort?.abort(ENDED);
    for (const listener of this.#endListeners) {
      try {
        listener();
      } catch (error) {
        onFault(error);
      }
    }
  }

  #allHeaders(more?: OutgoingHttpHeaders): OutgoingHttpHeaders {
    if (more) Object.assign(this.#replyHeaders, more);
    if (this.#warnings) this.setHeader('warning', warningHeaders(this.#warnings));
    return this.#replyHeaders;
  }

  #answered(status: number): void {
    this.status = status;
    if (this.#answerListeners) for (const listener of this.#answerListeners) listener();
  }
}
