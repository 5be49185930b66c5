// Removes what an applier no longer states, when the managers of an object wrote different versions of it.
import type { JsonObject } from '../../base/json.ts';
import type { ManagedFieldsEntry } from '../schema/types/meta-v1.ts';
import { type Entries, fieldsOfEntry } from './entries.ts';
import { difference, type FieldSet, intersection, union } from './field-set.ts';
import { fieldsOf, objectWithout, withHolders } from './fields-of.ts';
import type { Tracking, Version } from './tracking.ts';

function versionOf(apiVersion: string, tracking: Tracking): Version | undefined {
  const isOwn = apiVersion === tracking.apiVersion;
  const version = tracking.inVersion?.(apiVersion);
  const schema = isOwn ? tracking.schema : version?.schema;
  return (
    schema && { schema, convert: (object) => (version && object.apiVersion !== apiVersion ? version.convert(object) : object) }
  );
}

/** The fields of `whole` that `part` lacks. */
function missingFields({ schema, convert }: Version, whole: JsonObject, part: JsonObject): FieldSet {
  const [all, present] = [whole, part].map((object) => withHolders(schema, fieldsOf(schema, convert(object))));
  return difference(all, present);
}

/** Each set of fields is about the object in its own version. */
export function pruneAcrossVersions(
  merged: JsonObject,
  previous: ManagedFieldsEntry,
  owners: Entries,
  tracking: Tracking,
): JsonObject {
  const lastVersion = versionOf(previous.apiVersion ?? '', tracking);
  if (!lastVersion) return merged;
  const lastApplied = withHolders(lastVersion.schema, fieldsOfEntry(previous));
  const ownedByVersion = new Map<string, FieldSet>([[previous.apiVersion ?? '', undefined]]);
  for (const entry of owners) {
    const apiVersion = entry.apiVersion ?? '';
    ownedByVersion.set(apiVersion, union(ownedByVersion.get(apiVersion), fieldsOfEntry(entry)));
  }

  // Take out all that was applied last time, and put back what anyone owns now.
  let pruned = objectWithout(lastVersion.schema, lastVersion.convert(merged), lastApplied);
  for (const [apiVersion, owned] of ownedByVersion) {
    const version = versionOf(apiVersion, tracking);
    if (!version) continue;
    const unowned = difference(missingFields(version, merged, pruned), withHolders(version.schema, owned));
    pruned = objectWithout(version.schema, version.convert(merged), unowned);
  }
  // That also took out fields that nobody owns, such as defaults. Only the applier's own may go.
  const dropped = intersection(missingFields(lastVersion, merged, pruned), lastApplied);
  const result = objectWithout(lastVersion.schema, lastVersion.convert(merged), dropped);
  return versionOf(tracking.apiVersion, tracking)?.convert(result) ?? result;
}
