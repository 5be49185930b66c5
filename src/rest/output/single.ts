// Replies that hold one object.
import { notAcceptable } from '../../base/errors.ts';
import { isOverdue, nextTurn } from '../../base/runtime/scheduler.ts';
import { JSON_TYPE, PROTOBUF_TYPE } from '../../http/accept.ts';
import { allocateBriefly } from '../../http/blocks.ts';
import type { Exchange } from '../../http/exchange.ts';
import { sendAs, sendBytes, wantsPrettyJson } from '../../http/reply.ts';
import type { ApiObject, MaybePromise } from '../../model/object.ts';
import type { Entry } from '../../storage/cache/entry.ts';
import type { Resource } from '../resource.ts';
import { envelopeStart, Splice } from '../splice.ts';
import type { Format } from './format.ts';
import { partialOf, type Tabulated, Tabulator } from './table.ts';

const NOTHING = Buffer.alloc(0);
const NEWLINE = Buffer.from('\n');

const typeBytes = new WeakMap<Resource, { json: Buffer; protobuf: Buffer }>();

/** The kind and apiVersion, which list items lack, as the bytes that begin an object. */
function typeBytesOf(resource: Resource): { json: Buffer; protobuf: Buffer } {
  let bytes = typeBytes.get(resource);
  if (!bytes) {
    const { kind, apiVersion, custom } = resource.kind;
    const json = Buffer.from(custom ? '{' : `{"kind":"${kind}","apiVersion":"${apiVersion}",`);
    bytes = { json, protobuf: envelopeStart(resource.kind) };
    typeBytes.set(resource, bytes);
  }
  return bytes;
}

export function typed(resource: Resource, object: ApiObject): ApiObject {
  return { kind: resource.kind.kind, apiVersion: resource.apiVersion, ...object };
}

export function wholeJson(resource: Resource, entry: Entry, isWorthKeeping: boolean, before = NOTHING, after = NEWLINE): Buffer {
  const type = typeBytesOf(resource).json;
  const json = resource.form.json(entry, isWorthKeeping);
  const bytes = allocateBriefly(before.length + type.length + json.length - 1 + after.length);
  // The type's bytes overwrite the opening brace.
  bytes.set(json, before.length + type.length - 1);
  bytes.set(type, before.length);
  bytes.set(before);
  bytes.set(after, bytes.length - after.length);
  return bytes;
}

export function wholeProtobuf(resource: Resource, entry: Entry): Buffer {
  return new Splice(resource.form.protobuf(entry), entry.revision, false).enveloped(typeBytesOf(resource).protobuf);
}

/** Sends an object that is at hand, as the kind `type`. */
export function sendObjectAs(
  exchange: Exchange,
  format: Format,
  status: number,
  type: Tabulated,
  object: ApiObject,
): MaybePromise<void> {
  if (format.as === 'PartialObjectMetadataList') throw notAcceptable('this reply is not a list: ask for PartialObjectMetadata');
  let shown: object = { kind: type.kind, apiVersion: type.apiVersion, ...object };
  if (format.as === 'Table') shown = new Tabulator(type, format.metaVersion, exchange.query).tableOf(object, exchange.receivedAt);
  else if (format.as) shown = partialOf(type, object, format.metaVersion);
  exchange.recorder?.response(shown);
  return sendAs(exchange, status, format.type, shown);
}

/** Sends a stored object, from its bytes where the format allows. */
export function sendEntry(
  exchange: Exchange,
  format: Format,
  status: number,
  resource: Resource,
  entry: Entry,
): MaybePromise<void> {
  const converting = resource.form.prefetch([entry]);
  if (converting) return converting.then(() => sendEntry(exchange, format, status, resource, entry));
  if (isOverdue(exchange)) return nextTurn(exchange).then(() => sendEntryNow(exchange, format, status, resource, entry));
  return sendEntryNow(exchange, format, status, resource, entry);
}

function sendEntryNow(exchange: Exchange, format: Format, status: number, resource: Resource, entry: Entry): MaybePromise<void> {
  if (!format.as && !exchange.recorder?.wantsResponse) {
    if (format.type === PROTOBUF_TYPE) return sendBytes(exchange, status, PROTOBUF_TYPE, wholeProtobuf(resource, entry));
    if (format.type === JSON_TYPE && !wantsPrettyJson(exchange)) {
      return sendBytes(exchange, status, JSON_TYPE, wholeJson(resource, entry, exchange.method === 'GET'));
    }
  }
  return sendObjectAs(exchange, format, status, resource.kind, resource.form.read(entry));
}
