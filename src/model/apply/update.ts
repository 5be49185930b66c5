// Who owns what after a create, an update or a patch: the writer takes every field that it changes.
import { isEqual, type JsonObject } from '../../base/json.ts';
import type { Steps } from '../../base/runtime/scheduler.ts';
import type { ManagedFieldsEntry } from '../schema/types/meta-v1.ts';
import type { Difference } from './compare.ts';
import {
  capUpdaters,
  type Entries,
  entriesOf,
  entryWith,
  fieldsOfEntry,
  finishEntries,
  isSameManager,
  readEntries,
} from './entries.ts';
import { difference, union } from './field-set.ts';
import { compareInSteps } from './long.ts';
import { Change, emptyObject, fitEntries, identityOf, ownable, type Tracking, withEntries } from './tracking.ts';

/** A client may rewrite the entries, or clear them with an empty list or one empty entry. Malformed ones are ignored. */
function startingEntries(stored: Entries, sent: Entries | undefined, isCustom: boolean): Entries {
  // The real server has dropped a custom object's empty list before it looks.
  if (isCustom && sent?.length === 0) return stored;
  if (sent === undefined || isEqual(sent, stored)) return stored;
  if (sent.length === 0 || isEqual(sent, [{}])) return [];
  return readEntries(sent) ?? stored;
}

/** Neither object holds its managedFields. */
export function recordUpdate(
  entries: Entries,
  before: JsonObject,
  after: JsonObject,
  tracking: Tracking,
  found?: Difference,
): Entries {
  const change = new Change(before, after, tracking, found);
  const taken = ownable(change.own.changed);
  if (taken === undefined) return entries.map((entry) => change.leaves(entry));
  const identity = identityOf(tracking, 'Update');
  const previous = entries.find((entry) => isSameManager(entry, identity));
  const { changed, touched } = change.own;
  const kept = previous && difference(fieldsOfEntry(previous), touched === changed ? undefined : difference(touched, changed));
  const others = entries.filter((entry) => entry !== previous).map((entry) => change.leaves(entry));
  others.push(entryWith(identity, union(kept, taken), tracking.now));
  return others;
}

/** The managedFields that `next` must get. `live` is undefined on a create. */
export function trackUpdate(
  live: JsonObject | undefined,
  next: JsonObject,
  tracking: Tracking,
  found?: Difference,
): ManagedFieldsEntry[] | undefined {
  const stored = entriesOf(live);
  const sent = entriesOf(next);
  const entries = startingEntries(stored ?? [], tracking.subresource ? undefined : sent, !tracking.schema.name);
  // An object whose entries were cleared stays untracked until it is applied.
  if (live && entries.length === 0) return undefined;
  const before = live ? withEntries(live, undefined) : emptyObject(tracking.schema);
  const after = sent ? withEntries(next, undefined) : next;
  return finishEntries(capUpdaters(recordUpdate(fitEntries(entries, tracking), before, after, tracking, found)));
}

export function* trackUpdateInSteps(
  live: JsonObject | undefined,
  next: JsonObject,
  tracking: Tracking,
): Steps<ManagedFieldsEntry[] | undefined> {
  // Nothing is compared for an object that is and stays untracked.
  if (live && !entriesOf(live) && !entriesOf(next)) return undefined;
  const before = live ? withEntries(live, undefined) : emptyObject(tracking.schema);
  const found = yield* compareInSteps(tracking.schema, before, entriesOf(next) ? withEntries(next, undefined) : next);
  yield;
  return trackUpdate(live, next, tracking, found);
}
