// Whole replies: an object or an error, in the media type that the client prefers.
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { ApiError } from '../base/errors.ts';
import { encodeEnveloped } from '../model/codec/envelope.ts';
import { stringifyJson } from '../model/codec/json.ts';
import type { MaybePromise, TypeName } from '../model/object.ts';
import { builtinSchema } from '../model/schema/builtin.ts';
import type { Status } from '../model/schema/types/meta-v1.ts';
import { covers, JSON_TYPE, PROTOBUF_TYPE, parseAccept, YAML_TYPE } from './accept.ts';
import type { Exchange } from './exchange.ts';

export const COMPRESS_FROM_BYTES = 128 * 1024;
export const GZIP_OPTIONS = { level: 1 };
export const GZIP_HEADERS = { 'content-encoding': 'gzip', vary: 'Accept-Encoding' };
export const ALL_TYPES: readonly string[] = [JSON_TYPE, YAML_TYPE, PROTOBUF_TYPE];

const META_KINDS = new Set(['Status', 'APIVersions', 'APIGroupList', 'APIGroup', 'APIResourceList', 'PartialObjectMetadata']);

export function wantsPrettyJson(exchange: Exchange): boolean {
  const asked = exchange.query.get('pretty');
  return asked ? /^(1|t|true)$/i.test(asked) : /^(curl|Wget|Mozilla)/.test(exchange.header('user-agent') ?? '');
}

const neverCompressed = new WeakSet<Exchange>();

/** A filter, for a server that is not to compress its replies. */
export const refuseCompression = (exchange: Exchange): void => void neverCompressed.add(exchange);

export const takesGzip = (exchange: Exchange): boolean =>
  /(^|,)\s*gzip\s*(,|$)/.test(exchange.header('accept-encoding') ?? '') && !neverCompressed.has(exchange);

/** Compresses a large reply, off the event loop, for a client that asks. */
export function sendBytes(exchange: Exchange, status: number, contentType: string, bytes: Buffer | string): MaybePromise<void> {
  if (bytes.length <= COMPRESS_FROM_BYTES || !takesGzip(exchange)) return exchange.send(status, contentType, bytes);
  return promisify(gzip)(bytes, GZIP_OPTIONS).then((compressed) => exchange.send(status, contentType, compressed, GZIP_HEADERS));
}

/** Sends an object, which has its kind and apiVersion, as one of `ALL_TYPES`. Only a built-in kind has protobuf. */
export function sendAs(exchange: Exchange, status: number, contentType: string, object: object): MaybePromise<void> {
  if (contentType === YAML_TYPE) {
    return import('../model/codec/yaml.ts').then(({ stringifyYaml }) =>
      sendBytes(exchange, status, YAML_TYPE, stringifyYaml(object)),
    );
  }
  if (contentType === PROTOBUF_TYPE) {
    const { apiVersion = 'v1', kind } = object as Partial<TypeName> & { kind: string };
    const schema = builtinSchema(META_KINDS.has(kind) ? 'meta.k8s.io/v1' : apiVersion, kind);
    return sendBytes(exchange, status, PROTOBUF_TYPE, encodeEnveloped(apiVersion, kind, schema, object));
  }
  const isPretty = wantsPrettyJson(exchange);
  return sendBytes(exchange, status, JSON_TYPE, stringifyJson(object, isPretty) + (isPretty ? '' : '\n'));
}

function preferredType(exchange: Exchange): string | undefined {
  for (const offer of parseAccept(exchange.header('accept'))) {
    const type = offer.parameters.as ? undefined : ALL_TYPES.find((candidate) => covers(offer, candidate));
    if (type) return type;
  }
  return undefined;
}

export function unacceptable(types: readonly string[], details?: Record<string, never>): ApiError {
  return new ApiError(406, 'NotAcceptable', `only the following media types are accepted: ${types.join(', ')}`, details);
}

/** A built-in path needs one offer that is the full wildcard or spells out one of its types. `application/*` is neither. */
export function requireExactOffer(exchange: Exchange, types: readonly string[]): void {
  const offers = (exchange.header('accept') || '*/*').split(',').map((offer) => offer.split(';', 1).join().trim());
  if (!offers.some((offer) => offer === '*/*' || types.includes(offer))) throw unacceptable(types, {});
}

/** Sends an object of a built-in kind as JSON, YAML or protobuf. */
export function sendObject(exchange: Exchange, status: number, object: object): MaybePromise<void> {
  const type = preferredType(exchange);
  if (!type) throw unacceptable(ALL_TYPES);
  if (!exchange.info.isResource) exchange.recorder?.response(object);
  return sendAs(exchange, status, type, object);
}

export function statusOf({ code, reason, message, details, metadata }: ApiError): Status {
  return {
    kind: 'Status',
    apiVersion: 'v1',
    metadata,
    status: 'Failure',
    message,
    reason: reason || undefined,
    details,
    code,
  };
}

/** Answers with a Status, or breaks off a reply that has begun. */
export function sendError(exchange: Exchange, error: ApiError): MaybePromise<void> {
  exchange.error ??= error;
  if (exchange.isAnswered) return exchange.reset();
  if (error.details?.retryAfterSeconds) exchange.setHeader('retry-after', String(error.details.retryAfterSeconds));
  return sendAs(exchange, error.code, preferredType(exchange) ?? JSON_TYPE, statusOf(error));
}
