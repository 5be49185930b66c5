// Reads the object in a request's body.

import { type ApiError, badRequest, unsupportedMediaType } from '../../base/errors.ts';
import { isObject, type Json } from '../../base/json.ts';
import { NO_TYPE } from '../../base/phrases/verbs.ts';
import { isOverdue, nextTurn, runInTurns } from '../../base/runtime/scheduler.ts';
import { JSON_TYPE, PROTOBUF_TYPE, parseMediaType, YAML_TYPE } from '../../http/accept.ts';
import type { Exchange } from '../../http/exchange.ts';
import { conform, DecodeError, decodeJson, decodeJsonInSteps } from '../../model/codec/decode.ts';
import { MAX_TYPED_OBJECTS } from '../../model/codec/decode-error.ts';
import { unwrap } from '../../model/codec/envelope.ts';
import { parseJson, parseJsonInSteps } from '../../model/codec/json.ts';
import { decodeProtobuf } from '../../model/codec/protobuf.ts';
import type { ApiObject, TypeName } from '../../model/object.ts';
import { type BodyType, withDefaults } from './job.ts';

const MAX_FINDINGS = 100;
const NO_KIND = "Object 'Kind' is missing";

/** Collects unknown and duplicate fields, for `?fieldValidation` to decide on. */
export class Findings {
  readonly report: ((problem: string) => void) | undefined;
  readonly #mode: string;
  #problems: string[] = [];

  constructor(mode = 'Warn') {
    this.#mode = mode;
    const report = (problem: string): void => {
      if (this.#problems.length < MAX_FINDINGS) this.#problems.push(problem);
    };
    this.report = mode === 'Ignore' ? undefined : report;
  }

  /** Warns of them, or throws `refusal` in strict mode. */
  conclude(exchange: Exchange, refusal: (message: string) => ApiError): void {
    if (this.#problems.length === 0) return;
    if (this.#mode === 'Strict') throw refusal(`strict decoding error: ${this.#problems.join(', ')}`);
    for (const problem of this.#problems) exchange.warn(problem);
  }
}

export function contentTypeOf(exchange: Exchange): string {
  const header = exchange.header('content-type') || JSON_TYPE;
  return header === JSON_TYPE || header === PROTOBUF_TYPE ? header : parseMediaType(header).type;
}

/** The media type of the body. Throws 415 for one that this type cannot be read from. */
export function bodyFormatOf(exchange: Exchange, type: BodyType): string {
  const contentType = contentTypeOf(exchange);
  const known = type.custom ? [JSON_TYPE, YAML_TYPE] : [JSON_TYPE, YAML_TYPE, PROTOBUF_TYPE];
  if (known.includes(contentType)) return contentType;
  throw unsupportedMediaType(
    `the body of the request was in an unknown format - accepted media types include: ${known.join(', ')}`,
  );
}

let yaml: Promise<typeof import('../../model/codec/yaml.ts')> | undefined;

export async function parseYamlBody(exchange: Exchange | undefined, bytes: Buffer, findings: Findings): Promise<Json> {
  // Each `import()` resolves its path anew.
  yaml ??= import('../../model/codec/yaml.ts');
  const { parseYamlInSteps } = await yaml;
  if (isOverdue(exchange)) await nextTurn(exchange);
  return runInTurns(parseYamlInSteps(bytes, findings.report), exchange);
}

/** A custom kind's own validation reports a wrong kind, as the real server does. */
function checkType(type: BodyType, { apiVersion, kind }: Partial<TypeName>): void {
  if (apiVersion && apiVersion.split('/').length > 2)
    throw new DecodeError('apiVersion: give a version, or a group and a version');
  if (type.custom && !kind) throw new DecodeError(NO_KIND);
  if (kind && kind !== type.kind && !type.custom) throw new DecodeError(`its kind is ${JSON.stringify(kind)}`);
  if (apiVersion ? apiVersion !== type.apiVersion && apiVersion !== type.formerApiVersion : type.custom) {
    throw badRequest(
      `the API version in the data (${apiVersion ?? ''}) does not match the expected API version (${type.apiVersion})`,
    );
  }
}

/** The body as it was sent, with no defaults yet. Throws `DecodeError`. */
export async function parseBody(
  bytes: Buffer,
  format: string,
  type: BodyType,
  findings: Findings,
  exchange?: Exchange,
): Promise<ApiObject> {
  if (isOverdue(exchange)) await nextTurn(exchange);
  if (format === PROTOBUF_TYPE) {
    const { apiVersion, kind, message } = unwrap(bytes);
    return Object.assign(decodeProtobuf<ApiObject>(type.schema, message, MAX_TYPED_OBJECTS), { apiVersion, kind });
  }
  if (format === JSON_TYPE && !type.custom) {
    if (!exchange?.isBulky) return decodeJson<ApiObject>(type.schema, bytes, findings.report);
    return runInTurns(decodeJsonInSteps<ApiObject>(type.schema, bytes, findings.report), exchange);
  }
  const value =
    format === YAML_TYPE
      ? await parseYamlBody(exchange, bytes, findings)
      : exchange?.isBulky
        ? await runInTurns(parseJsonInSteps(bytes, findings.report), exchange)
        : parseJson(bytes, findings.report);
  if (isOverdue(exchange)) await nextTurn(exchange);
  if (!type.custom) return conform<ApiObject>(type.schema, value, findings.report);
  if (!isObject(value)) throw new DecodeError('it is not an object');
  return type.custom.decode(value, findings.report);
}

function describeRefusal({ apiVersion, kind }: TypeName, why: string): string {
  const unrecognized = `the object provided is unrecognized (must be of type ${kind})`;
  if (/^(kind: |apiVersion: |unexpected end of JSON|invalid character)/.test(why)) return `${unrecognized}: ${NO_TYPE}: ${why}`;
  if (why === NO_KIND) return `${unrecognized}: ${why}`;
  return `${kind} in version "${apiVersion.split('/').at(-1)}" cannot be handled as a ${kind}: ${why}`;
}

/** The object of a create or update, with its defaults. */
export async function decodeBody(
  exchange: Exchange,
  bytes: Buffer,
  type: BodyType,
  fieldValidation?: string,
): Promise<ApiObject> {
  const refusal = (why: string): ApiError => badRequest(describeRefusal(type, why));
  const findings = new Findings(fieldValidation);
  try {
    const object = await parseBody(bytes, bodyFormatOf(exchange, type), type, findings, exchange);
    if (isOverdue(exchange)) await nextTurn(exchange);
    checkType(type, object);
    findings.conclude(exchange, refusal);
    return withDefaults(type, object);
  } catch (error) {
    throw error instanceof DecodeError ? refusal(error.message) : error;
  }
}
