// What updates and applies share: how a write looks to each manager, in the API version that the manager last wrote.
import { type Json, type JsonObject, withMember } from '../../base/json.ts';
import { zeroMaker } from '../codec/zero.ts';
import type { ObjectSchema } from '../schema/schema.ts';
import type { ManagedFieldsEntry } from '../schema/types/meta-v1.ts';
import { compare, type Difference } from './compare.ts';
import { type Entries, entryWith, fieldsOfEntry, withoutRepeats } from './entries.ts';
import { difference, type FieldSet, readFieldSet, without } from './field-set.ts';
import { fitToSchema } from './fields-of.ts';

type Paths = readonly (readonly string[])[];

export interface Version {
  readonly schema: ObjectSchema;
  /** Takes the object in any served version. */
  convert(object: JsonObject): JsonObject;
}

export interface Tracking {
  readonly schema: ObjectSchema;
  readonly apiVersion: string;
  readonly manager: string;
  /** Empty for the main resource. */
  readonly subresource: string;
  /** RFC 3339. */
  readonly now: string;
  /** The paths that this endpoint resets, such as `[['status']]`. */
  readonly ignored?: Paths;
  /** Whether the object may have so many fields that the work on them should pause. */
  readonly isBulky?: boolean | undefined;
  /** For managers that wrote another version. Those of a version that no longer exists lose their entries. */
  readonly inVersion?: (apiVersion: string) => Version | undefined;
}

const UNOWNED_METADATA = [
  'name',
  'namespace',
  'creationTimestamp',
  'selfLink',
  'uid',
  'generation',
  'resourceVersion',
  'managedFields',
];
const UNOWNED = readFieldSet({
  'f:apiVersion': {},
  'f:kind': {},
  'f:metadata': { '.': {}, ...Object.fromEntries(UNOWNED_METADATA.map((name) => [`f:${name}`, {}])) },
});

const emptyObjects = new WeakMap<ObjectSchema, JsonObject>();

/** What a create is compared with. So the creator does not own the fields that every object of a built-in kind has. */
export function emptyObject(schema: ObjectSchema): JsonObject {
  let empty = emptyObjects.get(schema);
  if (!empty) {
    empty = zeroMaker(schema)() as JsonObject;
    emptyObjects.set(schema, empty);
  }
  return empty;
}

/** A shallow copy with other entries, or none. */
export function withEntries(object: JsonObject, entries: Entries | undefined): JsonObject {
  return withMember(
    object,
    'metadata',
    withMember(object.metadata as JsonObject, 'managedFields', entries as Json[] | undefined),
  );
}

export function identityOf({ manager, apiVersion, subresource }: Tracking, operation: string): ManagedFieldsEntry {
  return { manager: manager || 'unknown', operation, apiVersion, subresource };
}

/** The part of a set that a write to this endpoint can affect. */
export function inReach(set: FieldSet, { ignored }: Tracking): FieldSet {
  return ignored ? ignored.reduce<FieldSet>((rest, path) => without(rest, path), set) : set;
}

/** Nobody owns what identifies an object. */
export const ownable = (set: FieldSet): FieldSet => difference(set, UNOWNED);

/** Only a custom kind's schema changes while its objects are stored. */
export function fitEntries(stored: Entries, tracking: Tracking): Entries {
  const entries = withoutRepeats(stored);
  if (tracking.schema.name) return entries;
  return entries.map((entry) => {
    const schema =
      entry.apiVersion === tracking.apiVersion ? tracking.schema : tracking.inVersion?.(entry.apiVersion ?? '')?.schema;
    const fields = fitToSchema(schema, fieldsOfEntry(entry));
    return fields === entry.fieldsV1 ? entry : entryWith(entry, fields, entry.time);
  });
}

/** One write. Neither object holds its managedFields. */
export class Change {
  readonly own: Difference;
  readonly #before: JsonObject;
  readonly #after: JsonObject;
  readonly #tracking: Tracking;
  #inOtherVersions: Map<string, Difference | undefined> | undefined;

  /** `found` is what `compare` gives, if that is known. */
  constructor(before: JsonObject, after: JsonObject, tracking: Tracking, found?: Difference) {
    this.#before = before;
    this.#after = after;
    this.#tracking = tracking;
    this.own = this.#compare(tracking.schema, before, after, found);
  }

  /** Undefined when the manager's version no longer exists. */
  seenBy({ apiVersion = '' }: ManagedFieldsEntry): Difference | undefined {
    if (apiVersion === this.#tracking.apiVersion) return this.own;
    this.#inOtherVersions ??= new Map();
    if (!this.#inOtherVersions.has(apiVersion)) {
      const version = this.#tracking.inVersion?.(apiVersion);
      // Of a custom kind, the real server knows what an endpoint resets only in the version that is written.
      const changesOf = version?.schema.name ? this.#compare.bind(this) : compare;
      const seen = version && changesOf(version.schema, version.convert(this.#before), version.convert(this.#after));
      this.#inOtherVersions.set(apiVersion, seen);
    }
    return this.#inOtherVersions.get(apiVersion);
  }

  /** The entry less the fields that this write takes or removes. */
  leaves(entry: ManagedFieldsEntry): ManagedFieldsEntry {
    const seen = this.seenBy(entry);
    const fields = seen && difference(fieldsOfEntry(entry), seen.touched);
    return fields === entry.fieldsV1 ? entry : entryWith(entry, fields, entry.time);
  }

  #compare(schema: ObjectSchema, before: JsonObject, after: JsonObject, found?: Difference): Difference {
    const { changed, touched } = found ?? compare(schema, before, after);
    const reached = inReach(changed, this.#tracking);
    return { changed: reached, touched: touched === changed ? reached : inReach(touched, this.#tracking) };
  }
}
