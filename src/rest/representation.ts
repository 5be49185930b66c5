// Turns the stored bytes of a resource into what one version of it serves, and back.
import type { Caller } from '../base/caller.ts';
import { internalError, messageOf } from '../base/errors.ts';
import { isObject, type Json } from '../base/json.ts';
import { isOverdue, nextTurn, runInTurns, type Steps } from '../base/runtime/scheduler.ts';
import { decodeJson } from '../model/codec/decode.ts';
import { encodeEnveloped, unwrap } from '../model/codec/envelope.ts';
import { parseJson, parseJsonInSteps, stringifyJson } from '../model/codec/json.ts';
import { owned } from '../model/codec/own-copy.ts';
import { transcodeToJson } from '../model/codec/protobuf/transcoder.ts';
import { decodeProtobuf } from '../model/codec/protobuf.ts';
import { weigh } from '../model/codec/weight.ts';
import type { ApiObject, MaybePromise } from '../model/object.ts';
import { builtinSchema } from '../model/schema/builtin.ts';
import type { ObjectSchema, Schema } from '../model/schema/schema.ts';
import { schemaWithout } from '../model/schema/without.ts';
import type { Labels } from '../model/selectors.ts';
import { Entry, type Memo } from '../storage/cache/entry.ts';
import { StoreError } from '../storage/store.ts';
import type { JsonBudget, JsonHolder } from './json-budget.ts';
import type { Kind } from './kind.ts';
import type { Resource, Surroundings } from './resource.ts';
import { Splice } from './splice.ts';
import { encodeStoredJson, encodeStoredJsonInSteps, withResourceVersion } from './stored-json.ts';
import { type FieldValues, fieldAt, packFields, sharedLabels } from './summary.ts';

const OPEN_BRACE = 0x7b;
/** What one call of a conversion webhook is sent, unless one object is more. */
const CONVERSION_BYTES = 512 * 1024;
const CONVERSION_OBJECTS = 500;
const ENCRYPTED = 'k8s:enc:';

function metadataOnly(schema: ObjectSchema): ObjectSchema {
  const others = [...schema.fields.keys()].filter((name) => name !== 'metadata').map((name) => [name]);
  return [...others, ['metadata', 'managedFields']].reduce<Schema>(schemaWithout, schema) as ObjectSchema;
}

/** What one served version has worked out about an entry. */
export class Served implements Memo, JsonHolder {
  readonly owner: Representation;
  next: Memo | undefined;
  labels: Labels | undefined;
  /** The values of the kind's selectable fields, in their order. Undefined until they and the labels have been read. */
  fields: FieldValues | undefined;
  /** The entry's protobuf in this version, with its defaults. Nearly always that is the stored bytes, which `true` stands for. */
  protobuf: Buffer | true | undefined;
  /** Of its message in a list, or 0 until one has measured it. */
  messageLength = 0;
  json: Buffer | undefined;
  isJsonInUse = true;
  /** Whether a custom object is known to have nothing to prune or default. */
  isNormal = false;
  /** For the server's own readers. */
  object: ApiObject | undefined;
  handle: unknown;

  constructor(owner: Representation) {
    this.owner = owner;
  }

  retire(): void {
    this.object = undefined;
    this.owner.jsonBudget.release(this);
  }
}

export class Representation {
  readonly jsonBudget: JsonBudget;
  /** The names of the selectable fields, in the order of `Served.fields`. */
  readonly fieldNames: readonly string[];
  readonly #resource: Resource;
  readonly #kind: Kind;
  readonly #relatives: readonly Kind[];
  readonly #fieldReaders: readonly ((object: ApiObject) => string)[];
  readonly #indexedPosition: number;
  readonly #isStorageVersion: boolean;
  /** How the stored bytes of this very version begin. */
  #envelopeStart: Buffer | undefined;
  #metadataSchema: ObjectSchema | undefined;
  readonly #memory: Surroundings['memory'];
  /** The entries that are at the webhook. Whoever else needs one waits for that call. */
  readonly #converting = new Map<Entry, Promise<void>>();

  constructor(resource: Resource, { relatives, jsonBudget, memory }: Surroundings) {
    this.#memory = memory;
    this.#resource = resource;
    this.#kind = resource.kind;
    this.#relatives = relatives;
    this.jsonBudget = jsonBudget;
    this.fieldNames = Object.keys(resource.kind.selectable ?? {});
    this.#fieldReaders = Object.values(resource.kind.selectable ?? {});
    this.#indexedPosition = this.fieldNames.indexOf(resource.kind.indexedBy ?? '');
    this.#isStorageVersion = resource.storageApiVersion === resource.apiVersion;
  }

  /** Runs the conversions that need another server. Until then the other methods cannot read those entries. */
  prefetch(entries: readonly (Entry | undefined)[]): Promise<void> | undefined {
    if (!this.#kind.storage?.isRemote) return undefined;
    return entries.some((entry) => entry && !this.served(entry).json) ? this.#convertInBatches(entries) : undefined;
  }

  /** The same entry with nothing known of it, if a webhook converts it: a get asks the webhook anew, as on the real server. */
  afresh(entry: Entry | undefined): Entry | undefined {
    return entry && this.#kind.storage?.isRemote ? new Entry(entry.id, entry.bytes, entry.revision, entry.problem) : entry;
  }

  /** A fresh object, with its resourceVersion. Only a custom one has a kind and apiVersion. Fields that `wanted` lacks may be left out. */
  read(entry: Entry, wanted?: ObjectSchema): ApiObject {
    const converted = this.#kind.storage?.isRemote && this.served(entry).json;
    if (converted) return parseJson(converted) as unknown as ApiObject;
    const object = this.#kind.custom ? this.#readCustom(entry) : this.#readBuiltIn(entry, wanted);
    if (entry.revision !== 0) object.metadata.resourceVersion = String(entry.revision);
    return object;
  }

  /** As `read`, with pauses if the caller's work is bulky. */
  readInTurns(entry: Entry, caller: Caller): MaybePromise<ApiObject> {
    const isLong = caller.isBulky && this.#kind.custom && !this.#kind.storage?.isRemote;
    return isLong ? runInTurns(this.#readInSteps(entry), caller) : this.read(entry);
  }

  *#readInSteps(entry: Entry): Steps<ApiObject> {
    let value: Json | undefined;
    try {
      value = yield* parseJsonInSteps(entry.bytes);
    } catch (error) {
      throw this.#unreadable(entry, error);
    }
    const object = this.#readCustom(entry, value);
    object.metadata.resourceVersion = String(entry.revision);
    return object;
  }

  /** The object, parsed once and shared for as long as the entry is current. */
  readShared(entry: Entry): ApiObject {
    const served = this.served(entry);
    const object = served.object ?? this.read(entry);
    if (entry.isCurrent) served.object = object;
    return object;
  }

  /** Its metadata as stored, which needs no conversion. A built-in kind's may lack its managedFields. */
  readMetadata(entry: Entry): ApiObject['metadata'] {
    if (!this.#kind.custom) {
      this.#metadataSchema ??= this.#kind.storage?.fromStored ? this.#resource.schema : metadataOnly(this.#resource.schema);
      return this.read(entry, this.#metadataSchema).metadata;
    }
    return { ...this.#parse(entry).metadata, resourceVersion: String(entry.revision) };
  }

  /** The entry's labels and selectable fields. */
  summary(entry: Entry): Served {
    const served = this.served(entry);
    return served.fields !== undefined ? served : this.#summarize(served, served.object ?? this.read(entry));
  }

  /** `position` is one in `fieldNames`. */
  fieldValue(entry: Entry, position: number): string {
    return fieldAt(this.summary(entry).fields as FieldValues, position);
  }

  indexedValue(entry: Entry): string {
    return this.#indexedPosition < 0 ? '' : this.fieldValue(entry, this.#indexedPosition);
  }

  /** The JSON of a list item, to be copied at once. It is kept, within a budget, when it is likely to be read again. */
  json(entry: Entry, isWorthKeeping: boolean): Buffer {
    const served = this.served(entry);
    served.isJsonInUse = true;
    if (served.json) return served.json;
    const json = this.#printJson(entry);
    if (isWorthKeeping && entry.isCurrent) this.jsonBudget.offer(served, json);
    return json;
  }

  /** Enveloped protobuf whose resourceVersion is empty. */
  protobuf(entry: Entry): Buffer {
    const served = this.served(entry);
    if (!served.protobuf && this.#isServedAsStored(entry)) served.protobuf = true;
    if (served.protobuf) return served.protobuf === true ? entry.bytes : served.protobuf;
    const bytes = encodeEnveloped(this.#kind.apiVersion, this.#kind.kind, this.#resource.schema, this.#readBuiltIn(entry));
    served.protobuf = bytes.equals(entry.bytes) || bytes;
    return bytes;
  }

  /** The same object under another resourceVersion, as a deletion shows it. */
  atRevision(entry: Entry, revision: number): Entry {
    const moved = new Entry(entry.id, entry.bytes, revision);
    if (this.#kind.storage?.isRemote) this.#keepConverted(moved, this.read(entry));
    else if (this.served(entry).isNormal) this.served(moved).isNormal = true;
    return moved;
  }

  /** The bytes to store for an object that has no resourceVersion. */
  encode(object: ApiObject, caller: Caller): MaybePromise<Buffer> {
    const stored = this.#kind.storage?.toStored?.(object, caller) ?? object;
    return stored instanceof Promise
      ? stored.then((converted) => this.#encodeStored(converted, caller))
      : this.#encodeStored(stored, caller);
  }

  /** What is known of `bytes` without decoding them, since they were made from `object`, which may not have been decoded whole. */
  memoFor(object: ApiObject, bytes: Buffer, isDecoded: boolean): Served {
    const served = new Served(this);
    if (!this.#isStorageVersion) return served;
    if (!this.#kind.custom) served.protobuf = bytes[0] === OPEN_BRACE ? undefined : true;
    // A create drops the status, whose default a read brings back.
    else
      served.isNormal =
        isDecoded &&
        (this.#resource.schema.fields.get('status')?.default === undefined ||
          (object as { status?: unknown }).status !== undefined);
    return this.#summarize(served, object);
  }

  #printJson(entry: Entry): Buffer {
    const spliced = this.served(entry).isNormal && withResourceVersion(entry.bytes, this.#kind, entry.revision);
    if (spliced) return spliced;
    if (this.#kind.custom || this.#kind.storage?.fromStored) return Buffer.from(stringifyJson(this.read(entry)));
    const bytes = this.protobuf(entry);
    try {
      return transcodeToJson(this.#resource.schema, new Splice(bytes, entry.revision, false).message());
    } catch (error) {
      throw this.#unreadable(entry, error);
    }
  }

  #encodeStored(stored: ApiObject, caller: Caller): MaybePromise<Buffer> {
    const { storageApiVersion: apiVersion, kind } = this.#resource;
    if (kind.custom) {
      const typed = { ...stored, apiVersion, kind: kind.kind };
      return caller.isBulky ? runInTurns(encodeStoredJsonInSteps(typed), caller) : encodeStoredJson(typed);
    }
    if (kind.storage?.toEtcdJson && this.#resource.cache.store.isShared) return encodeStoredJson(kind.storage.toEtcdJson(stored));
    const schema = this.#isStorageVersion ? this.#resource.schema : builtinSchema(apiVersion, kind.kind, this.#resource.release);
    return encodeEnveloped(apiVersion, kind.kind, schema, stored);
  }

  served(entry: Entry): Served {
    for (let memo = entry.memo; memo; memo = memo.next) if (memo.owner === this) return memo as Served;
    const served = new Served(this);
    // Each change of a definition retires its versions, whose memos would otherwise pile up.
    let last: Memo = served;
    for (let memo = entry.memo; memo; memo = memo.next) {
      if ((memo as Served).owner.#resource.isRetired) continue;
      last.next = memo;
      last = memo;
    }
    last.next = undefined;
    entry.memo = served;
    return served;
  }

  #summarize(served: Served, object: ApiObject): Served {
    served.labels = sharedLabels(object.metadata.labels);
    served.fields = packFields(this.#fieldReaders.map((readField) => readField(object)));
    return served;
  }

  /** Another server on a shared store may be of another release, and so have left out defaults. */
  #isServedAsStored(entry: Entry): boolean {
    if (this.served(entry).protobuf === true) return true;
    if (!this.#isStorageVersion || this.#resource.cache.store.isShared) return false;
    if (!this.#envelopeStart) {
      const { apiVersion, kind } = this.#kind;
      const sample = encodeEnveloped(apiVersion, kind, this.#resource.schema, {});
      this.#envelopeStart = sample.subarray(0, sample.indexOf(kind) + kind.length);
    }
    return entry.bytes.subarray(0, this.#envelopeStart.length).equals(this.#envelopeStart);
  }

  #readBuiltIn(entry: Entry, wanted = this.#resource.schema): ApiObject {
    try {
      if (this.#isServedAsStored(entry)) {
        const object = decodeProtobuf<ApiObject>(wanted, unwrap(entry.bytes).message);
        return this.#isStorageVersion ? this.#fromStored(object) : object;
      }
      const { writer, object } = this.#decodeAnyVersion(entry);
      writer.defaults?.(object);
      if (writer === this.#kind) return object;
      // A built-in kind's conversions are synchronous.
      return this.#fromStored((writer.storage?.toStored?.(object) ?? object) as ApiObject);
    } catch (error) {
      throw this.#unreadable(entry, error);
    }
  }

  #fromStored(stored: ApiObject): ApiObject {
    return (this.#kind.storage?.fromStored?.([stored]) as ApiObject[] | undefined)?.[0] ?? stored;
  }

  #decodeAnyVersion(entry: Entry): { writer: Kind; object: ApiObject } {
    const envelope = entry.bytes[0] === OPEN_BRACE ? undefined : unwrap(entry.bytes);
    const { apiVersion } = envelope ?? this.#parse(entry);
    const writer = this.#relatives.find((relative) => relative.apiVersion === apiVersion);
    if (!writer) throw new Error(`it is stored as ${apiVersion}, which this server does not know`);
    const schema = builtinSchema(writer.apiVersion, writer.kind, this.#resource.release);
    if (envelope) return { writer, object: decodeProtobuf(schema, envelope.message) };
    const { kind: _kind, apiVersion: _apiVersion, ...object } = decodeJson<ApiObject>(schema, entry.bytes);
    return { writer, object };
  }

  #readCustom(entry: Entry, parsed?: Json): ApiObject {
    const stored = this.#parse(entry, parsed);
    const objects = this.#kind.storage?.fromStored?.([stored]) ?? [stored];
    if (!(objects instanceof Promise)) return Object.assign(objects[0] as ApiObject, { apiVersion: this.#kind.apiVersion });
    objects.catch(() => {});
    throw this.#unreadable(entry, 'it has yet to be converted by its webhook');
  }

  #parse(entry: Entry, parsed?: Json): ApiObject {
    try {
      const value = parsed ?? parseJson(entry.bytes);
      if (!isObject(value) || !isObject(value.metadata)) throw new Error('it is not an object with metadata');
      return value as unknown as ApiObject;
    } catch (error) {
      throw this.#unreadable(entry, error);
    }
  }

  async #convertInBatches(entries: readonly (Entry | undefined)[]): Promise<void> {
    for (let at = 0; at < entries.length; ) {
      const batch = new Set<Entry>();
      let underWay: Promise<void> | undefined;
      for (let bytes = 0; at < entries.length && bytes < CONVERSION_BYTES && batch.size < CONVERSION_OBJECTS; at++) {
        const entry = entries[at];
        if (!entry || this.served(entry).json) continue;
        underWay = this.#converting.get(entry);
        if (underWay) break;
        batch.add(entry);
        bytes += entry.size;
      }
      if (batch.size > 0) {
        underWay = this.#convertRemotely([...batch]).finally(() => {
          for (const entry of batch) this.#converting.delete(entry);
        });
        for (const entry of batch) this.#converting.set(entry, underWay);
      }
      await underWay;
    }
  }

  async #convertRemotely(entries: readonly Entry[]): Promise<void> {
    if (isOverdue()) await nextTurn();
    // A write that holds memory may need this conversion, so it cannot wait for more. Each object is there before and after.
    const room = this.#memory().objects.seize(2 * entries.reduce((sum, { bytes }) => sum + weigh(bytes), 0));
    try {
      const objects = (await this.#kind.storage?.fromStored?.(entries.map((entry) => this.#parse(entry)))) ?? [];
      if (isOverdue()) await nextTurn();
      for (const [position, entry] of entries.entries()) this.#keepConverted(entry, objects[position] as ApiObject);
    } finally {
      room.release();
    }
  }

  /** It is outside the budget, as it cannot be made again at once. */
  #keepConverted(entry: Entry, object: ApiObject): void {
    const metadata = { ...object.metadata, resourceVersion: entry.revision === 0 ? undefined : String(entry.revision) };
    this.served(entry).json = owned(Buffer.from(stringifyJson({ ...object, apiVersion: this.#kind.apiVersion, metadata })));
  }

  #unreadable(entry: Entry, cause: unknown): Error {
    if (cause instanceof StoreError) return cause;
    const isEncrypted = entry.bytes.toString('latin1', 0, ENCRYPTED.length) === ENCRYPTED;
    const why = entry.problem ?? (isEncrypted ? 'it is encrypted, so set --encryption-provider-config' : messageOf(cause));
    return internalError(`the value of the key ${this.#resource.collection.prefix}${entry.id} cannot be read: ${why}`);
  }
}
