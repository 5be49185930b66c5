// The bytes of watch events, in the format that a watcher asked for.
import { type ApiError, notAcceptable } from '../../base/errors.ts';
import type { Clock } from '../../base/runtime/clock.ts';
import { PROTOBUF_TYPE, YAML_TYPE } from '../../http/accept.ts';
import { statusOf } from '../../http/reply.ts';
import { conform } from '../../model/codec/decode.ts';
import { encodeEnveloped } from '../../model/codec/envelope.ts';
import { stringifyJson } from '../../model/codec/json.ts';
import type { ApiObject, TypeName } from '../../model/object.ts';
import { builtinSchema } from '../../model/schema/builtin.ts';
import type { Entry } from '../../storage/cache/entry.ts';
import type { Format } from '../output/format.ts';
import { typed, wholeJson, wholeProtobuf } from '../output/single.ts';
import { partialOf, Tabulator } from '../output/table.ts';
import type { Resource } from '../resource.ts';
import { FIELD_1, FIELD_2, field, fieldLength, writeFieldStart } from '../splice.ts';

export type EventType = 'ADDED' | 'MODIFIED' | 'DELETED';

export const LENGTH_PREFIX_BYTES = 4;
const JSON_END = Buffer.from('}\n');

function protobufFrame(type: string, enveloped: Buffer): Buffer {
  const typeField = field(FIELD_1, Buffer.from(type));
  const objectLength = fieldLength(enveloped.length);
  const frame = Buffer.allocUnsafe(LENGTH_PREFIX_BYTES + typeField.length + fieldLength(objectLength));
  frame.set(typeField, frame.writeUInt32BE(frame.length - LENGTH_PREFIX_BYTES));
  const objectStart = writeFieldStart(frame, LENGTH_PREFIX_BYTES + typeField.length, FIELD_2, objectLength);
  frame.set(enveloped, writeFieldStart(frame, objectStart, FIELD_1, enveloped.length));
  return frame;
}

type SharingKeys = Readonly<Record<EventType, string>>;

/** There are only a few formats. Making a key anew for each watcher and event would cost more than the rest of its turn. */
const knownKeys = new Map<string, SharingKeys>();

function sharingKeysOf(format: string): SharingKeys {
  const keys = knownKeys.get(format) ?? { ADDED: `${format}+`, MODIFIED: `${format}=`, DELETED: `${format}-` };
  knownKeys.set(format, keys);
  return keys;
}

export class Framer {
  /** Watchers with the same key get the same bytes for an event. Undefined when they are this watcher's own. */
  readonly sharingKeys: SharingKeys | undefined;
  readonly isBinary: boolean;
  readonly #resource: Resource;
  readonly #format: Format;
  readonly #clock: Clock;
  readonly #tabulator: Tabulator | undefined;
  #hasSentColumns = false;

  constructor(resource: Resource, format: Format, query: URLSearchParams, clock: Clock) {
    if (format.type === YAML_TYPE) throw notAcceptable('a watch is served as JSON or protobuf, not as YAML');
    if (format.as === 'PartialObjectMetadataList')
      throw notAcceptable('a watch carries single objects: ask for PartialObjectMetadata');
    this.#resource = resource;
    this.#format = format;
    this.#clock = clock;
    this.#tabulator = format.as === 'Table' ? new Tabulator(resource.kind, format.metaVersion, query) : undefined;
    this.isBinary = format.type === PROTOBUF_TYPE;
    this.sharingKeys = this.#tabulator ? undefined : sharingKeysOf(format.type + format.metaVersion);
  }

  event(type: EventType, entry: Entry, isWorthKeeping = false): Buffer {
    const resource = this.#resource;
    if (this.#format.as) return this.#frame(type, this.#transformed(resource.form.read(entry)));
    if (this.isBinary) return protobufFrame(type, wholeProtobuf(resource, entry));
    return wholeJson(resource, entry, isWorthKeeping, Buffer.from(`{"type":"${type}","object":`), JSON_END);
  }

  bookmark(revision: number, endsInitialEvents: boolean): Buffer {
    const resource = this.#resource;
    const annotations = endsInitialEvents ? { 'k8s.io/initial-events-end': 'true' } : undefined;
    const metadata = { resourceVersion: String(revision), ...(annotations && { annotations }) };
    const object = resource.kind.custom ? { metadata } : conform<ApiObject>(resource.schema, { metadata });
    return this.#frame('BOOKMARK', this.#format.as ? this.#transformed(object) : typed(resource, object));
  }

  error(error: ApiError): Buffer {
    return this.#frame('ERROR', statusOf(error));
  }

  #transformed(object: ApiObject): object {
    if (!this.#tabulator) return partialOf(this.#resource.kind, object, this.#format.metaVersion);
    const table = this.#tabulator.tableOf(object, this.#clock.now(), !this.#hasSentColumns);
    this.#hasSentColumns = true;
    return table;
  }

  #frame(type: string, object: object): Buffer {
    if (!this.isBinary) return Buffer.from(`${stringifyJson({ type, object })}\n`);
    const { apiVersion, kind } = object as TypeName;
    const schema = kind === this.#resource.kind.kind ? this.#resource.schema : builtinSchema('meta.k8s.io/v1', kind);
    return protobufFrame(type, encodeEnveloped(apiVersion, kind, schema, object));
  }
}
