// The entries of `metadata.managedFields`: reading those that a client sent, their order and their number.
import { compareText, isEqual, type JsonObject } from '../../base/json.ts';
import type { Problem } from '../../base/problems.ts';
import type { ManagedFieldsEntry } from '../schema/types/meta-v1.ts';
import { type FieldSet, isEmpty, readFieldSet, union } from './field-set.ts';

const MAX_UPDATERS = 10;
const MAX_MANAGER_BYTES = 128;
const MAX_SUBRESOURCE_BYTES = 256;
const UNPRINTABLE = /[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/u;

export type Entries = readonly ManagedFieldsEntry[];

export function entriesOf(object: JsonObject | undefined): Entries | undefined {
  return (object?.metadata as { managedFields?: Entries } | undefined)?.managedFields ?? undefined;
}

export function fieldsOfEntry({ fieldsV1 }: ManagedFieldsEntry): FieldSet {
  return fieldsV1 && !isEmpty(fieldsV1) ? (fieldsV1 as FieldSet) : undefined;
}

/** An entry for the same manager with other fields. An entry without fields is dropped when the list is finished. */
export function entryWith(entry: ManagedFieldsEntry, fields: FieldSet, time: string | undefined): ManagedFieldsEntry {
  const { manager, operation, apiVersion, subresource } = entry;
  const made: ManagedFieldsEntry = manager ? { manager, operation, apiVersion } : { operation, apiVersion };
  if (time) made.time = time;
  made.fieldsType = 'FieldsV1';
  made.fieldsV1 = fields;
  if (subresource) made.subresource = subresource;
  return made;
}

/** An updater has an entry for each API version that it writes, and an applier has one in all. */
export function isSameManager(left: ManagedFieldsEntry, right: ManagedFieldsEntry): boolean {
  return (
    left.manager === right.manager &&
    left.operation === right.operation &&
    (left.subresource ?? '') === (right.subresource ?? '') &&
    (left.operation === 'Apply' || left.apiVersion === right.apiVersion)
  );
}

/** A write to `scale` can leave a manager with a second entry, which has no time. The last one counts. */
export function withoutRepeats(entries: Entries): Entries {
  if (entries.every(({ time }) => time)) return entries;
  const isRepeated = (entry: ManagedFieldsEntry, index: number): boolean =>
    entries.slice(index + 1, index + MAX_UPDATERS + 2).some((later) => isSameManager(entry, later));
  return entries.filter((entry, index) => entry.time || !isRepeated(entry, index));
}

const isOperation = (operation: string | undefined): boolean => operation === 'Apply' || operation === 'Update';

/** A client's entries in the form that we write, or undefined if any is malformed. Of two for one manager the last counts. */
export function readEntries(entries: Entries): Entries | undefined {
  const byManager = new Map<string, ManagedFieldsEntry>();
  for (const entry of entries) {
    const { manager, operation, apiVersion, subresource } = entry;
    if (!isOperation(operation) || !apiVersion || entry.fieldsType !== 'FieldsV1') return undefined;
    const identity = JSON.stringify([manager, operation, subresource, operation === 'Update' && apiVersion]);
    try {
      byManager.set(identity, entryWith(entry, readFieldSet(entry.fieldsV1), entry.time));
    } catch (error) {
      if (error instanceof SyntaxError) return undefined;
      throw error;
    }
  }
  return [...byManager.values()];
}

const ORDERED_BY = ['operation', 'time', 'manager', 'apiVersion', 'subresource'] as const;

function compareEntries(left: ManagedFieldsEntry, right: ManagedFieldsEntry): number {
  for (const key of ORDERED_BY) if (left[key] !== right[key]) return compareText(left[key] ?? '', right[key] ?? '');
  return 0;
}

/** The entries that own something, in order. */
export function finishEntries(entries: Entries): ManagedFieldsEntry[] | undefined {
  const kept = entries.filter((entry) => fieldsOfEntry(entry) !== undefined);
  return kept.length > 0 ? kept.sort(compareEntries) : undefined;
}

/** Merges the oldest updaters of each API version into one, until few enough are left. */
export function capUpdaters(entries: Entries): Entries {
  if (entries.length <= MAX_UPDATERS) return entries;
  const kept = new Set(finishEntries(entries));
  const updaters = [...kept].filter((entry) => entry.operation === 'Update');
  const oldest = new Map<string | undefined, ManagedFieldsEntry>();
  const isAncient = (entry: ManagedFieldsEntry): boolean => entry.manager === 'ancient-changes' && !entry.subresource;
  let excess = updaters.length - MAX_UPDATERS;
  for (const entry of updaters.filter(isAncient)) oldest.set(entry.apiVersion, entry);
  for (const entry of updaters.filter((updater) => !isAncient(updater))) {
    if (excess <= 0) break;
    const { apiVersion } = entry;
    const earlier = oldest.get(apiVersion);
    oldest.set(apiVersion, entry);
    if (!earlier) continue;
    const fields = union(fieldsOfEntry(earlier), fieldsOfEntry(entry));
    const merged = entryWith({ manager: 'ancient-changes', operation: 'Update', apiVersion }, fields, entry.time);
    oldest.set(apiVersion, merged);
    kept.delete(earlier);
    kept.delete(entry);
    kept.add(merged);
    excess--;
  }
  return [...kept];
}

/** Whether a write would change nothing but the times of managers, and so need not be made. */
export function differsOnlyInManagerTimes(next: JsonObject, live: JsonObject): boolean {
  const nextEntries = entriesOf(next) ?? [];
  const liveEntries = entriesOf(live) ?? [];
  // Most writes are told apart by these, with no copying.
  if (nextEntries.length !== liveEntries.length || !isEqual(next.status, live.status) || !isEqual(next.spec, live.spec))
    return false;
  const timeless = nextEntries.map((entry, index) => ({ ...entry, time: liveEntries[index]?.time }));
  const metadata = { ...(next.metadata as JsonObject), managedFields: timeless.length > 0 ? timeless : entriesOf(live) };
  return isEqual({ ...next, metadata, spec: live.spec, status: live.status }, live);
}

export function problemsOfManagedFields(entries: Entries | undefined): Problem[] {
  const problems: Problem[] = [];
  for (const [index, { manager = '', operation, fieldsType, subresource = '' }] of (entries ?? []).entries()) {
    const report = (reason: Problem['reason'], name: string, explanation: string, value?: string): void => {
      problems.push({ reason, field: `metadata.managedFields[${index}].${name}`, explanation, value });
    };
    if (!isOperation(operation)) report('FieldValueInvalid', 'operation', 'must be Apply or Update', operation ?? '');
    if (fieldsType && fieldsType !== 'FieldsV1') report('FieldValueInvalid', 'fieldsType', 'must be FieldsV1', fieldsType);
    if (UNPRINTABLE.test(manager)) report('FieldValueInvalid', 'manager', 'must have only printable characters', manager);
    if (Buffer.byteLength(manager) > MAX_MANAGER_BYTES) {
      report('FieldValueTooLong', 'manager', `may not be more than ${MAX_MANAGER_BYTES} bytes`);
    }
    if (Buffer.byteLength(subresource) > MAX_SUBRESOURCE_BYTES) {
      report('FieldValueTooLong', 'subresource', `may not be more than ${MAX_SUBRESOURCE_BYTES} bytes`);
    }
  }
  return problems;
}
