// Server-side apply: merge the configuration in, remove what its manager no longer states, and refuse to overrule others.

import { badRequest, unclassified } from '../../base/errors.ts';
import { isEqual, isObject, type Json, type JsonObject } from '../../base/json.ts';
import { MISFIT, UNDECLARED } from '../../base/phrases/verbs.ts';
import { findMisfit } from './check.ts';
import { type Conflict, conflictError } from './conflicts.ts';
import { type Entries, entriesOf, entryWith, fieldsOfEntry, finishEntries, isSameManager } from './entries.ts';
import { difference, type FieldSet, intersection, isSameSet, isSubset } from './field-set.ts';
import { fieldsOf } from './fields-of.ts';
import { clientSideFields, recordLastApplied } from './last-applied.ts';
import { compareInSteps, fieldsOfInSteps } from './long.ts';
import { merge } from './merge.ts';
import { prune } from './prune.ts';
import { Change, emptyObject, fitEntries, identityOf, inReach, ownable, type Tracking, withEntries } from './tracking.ts';
import { recordUpdate } from './update.ts';

function checkConfiguration(configuration: Json, { schema, apiVersion }: Tracking): asserts configuration is JsonObject {
  if (!isObject(configuration)) throw badRequest('error decoding YAML: an applied configuration must be an object');
  if (configuration.apiVersion !== apiVersion) {
    throw badRequest(`Incorrect version specified in apply patch: this endpoint takes apiVersion ${apiVersion}`);
  }
  const entries = entriesOf(configuration);
  if (Array.isArray(entries) && entries.every(isObject))
    throw badRequest('metadata.managedFields must be nil: the server keeps it');
  const misfit = findMisfit(schema, configuration);
  if (misfit) throw unclassified(`${MISFIT} (${apiVersion}, Kind=${configuration.kind}): ${misfit}`);
}

/** The fields of an object that nobody tracked are not the first applier's to overrule. */
function ownersOf(live: JsonObject | undefined, before: JsonObject, tracking: Tracking): Entries {
  const stored = entriesOf(live) ?? [];
  if (!live || stored.length > 0) return fitEntries(stored, tracking);
  return recordUpdate([], emptyObject(tracking.schema), before, { ...tracking, manager: 'before-first-apply' });
}

/** As on the real server, a custom object must fit the schema of every version that one of its managers wrote. */
function checkOtherVersions(owners: Entries, objects: readonly JsonObject[], tracking: Tracking): void {
  for (const apiVersion of new Set(owners.map((owner) => owner.apiVersion ?? ''))) {
    const version = apiVersion === tracking.apiVersion ? undefined : tracking.inVersion?.(apiVersion);
    for (const object of objects) {
      const misfit = version && findMisfit(version.schema, version.convert(object));
      if (misfit?.endsWith(UNDECLARED))
        throw unclassified(
          `${misfit} of ${apiVersion}, which a manager wrote: declare it there, or remove that entry of managedFields`,
        );
    }
  }
}

function findConflicts(others: Entries, change: Change, exempt: FieldSet): Conflict[] {
  return others.flatMap((owner) => {
    const fields = difference(intersection(change.seenBy(owner)?.changed, fieldsOfEntry(owner)), exempt);
    return fields ? [{ owner, fields }] : [];
  });
}

/**
 * Makes the merged object with its managedFields, before it is decoded and defaulted. `live` is undefined on a create.
 * It pauses between its passes, so that other requests can be served while a large object is applied.
 */
export function* applyConfiguration(
  live: JsonObject | undefined,
  configuration: Json,
  tracking: Tracking,
  force: boolean,
): Generator<void, JsonObject> {
  checkConfiguration(configuration, tracking);
  yield;
  const { schema, apiVersion } = tracking;
  const before = live ? withEntries(live, undefined) : emptyObject(schema);
  const identity = identityOf(tracking, 'Apply');
  const owners = ownersOf(live, before, tracking);
  const previous = owners.find((entry) => isSameManager(entry, identity));
  const others = owners.filter((entry) => entry !== previous);

  const stated = inReach(
    tracking.isBulky ? yield* fieldsOfInSteps(schema, configuration) : fieldsOf(schema, configuration),
    tracking,
  );
  yield;
  const previouslyStated = previous && fieldsOfEntry(previous);
  const owned = ownable(stated);
  const statesTheSame = isSameSet(owned, previouslyStated);
  const dropsNothing = previous?.apiVersion === apiVersion && (statesTheSame || isSubset(previouslyStated, stated));
  let after = merge(schema, before, configuration) as JsonObject;
  yield;
  if (previous && !schema.name) checkOtherVersions([previous], [after], tracking);
  if (previous && !dropsNothing) after = prune(after, previous, [...others, entryWith(identity, stated, undefined)], tracking);

  yield;
  if (!schema.name) checkOtherVersions(others, [before, after], tracking);
  const change = new Change(before, after, tracking, tracking.isBulky ? yield* compareInSteps(schema, before, after) : undefined);
  yield;
  const isKubectl = tracking.manager === 'kubectl';
  if (!force && findConflicts(others, change, undefined).length > 0) {
    const conflicts = findConflicts(others, change, isKubectl ? clientSideFields(before, tracking) : undefined);
    if (conflicts.length > 0) throw conflictError(conflicts);
  }

  const own = entryWith(
    identity,
    statesTheSame ? previouslyStated : owned,
    isEqual(before, after) ? previous?.time : tracking.now,
  );
  const applied = withEntries(after, finishEntries([own, ...others.map((entry) => change.leaves(entry))]));
  return isKubectl ? recordLastApplied(applied, configuration) : applied;
}
