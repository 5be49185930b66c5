// Update and patch are one loop: read, propose, check, and commit unless another write came between.

import { alreadyExists, badRequest, conflict, invalid, notFound } from '../../base/errors.ts';
import type { JsonObject } from '../../base/json.ts';
import { MODIFIED, OTHER_OBJECT } from '../../base/phrases/verbs.ts';
import { IN_STEP } from '../../base/runtime/cohort.ts';
import { isOverdue, nextTurn } from '../../base/runtime/scheduler.ts';
import { differsOnlyInManagerTimes } from '../../model/apply/index.ts';
import type { ApiObject, MaybePromise } from '../../model/object.ts';
import type { Scale } from '../../model/schema/types/autoscaling-v1.ts';
import { Entry } from '../../storage/cache/entry.ts';
import { parseRevision } from '../options.ts';
import { catchUp } from '../read/freshness.ts';
import { scaleOf, withScale } from '../scale.ts';
import { encodeForStore, isKnownToHaveFailed, put } from './commit.ts';
import { insert } from './create.ts';
import { isFreeToGo, removeEntry } from './delete.ts';
import { admissionRequestOf, admit, ensureNamespace, type Job, mutate, writeOf } from './job.ts';
import { withCurrentEntry } from './retry.ts';
import { applyRules } from './rules.ts';

export interface Proposal {
  /** A fresh object to put in place of `current`, which it must not change. Undefined writes nothing. */
  make(current: ApiObject | undefined): MaybePromise<ApiObject | undefined>;
  /** The uid that the stored object must have. */
  readonly uid?: string;
  /** Set when a missing object is to be created. It throws unless the caller may do that. */
  authorizeCreate?(): MaybePromise<void>;
}

export interface Updated {
  readonly entry: Entry;
  readonly isCreated: boolean;
}

export function checkIdentity(job: Job, object: ApiObject): void {
  ensureNamespace(job, object);
  const { name = '' } = object.metadata;
  if (name !== job.name) throw badRequest(`the name of the object (${name}) does not match the name on the URL (${job.name})`);
}

function checkUid({ resource, name }: Job, wanted: string | undefined, actual = ''): void {
  if (!wanted || wanted === actual) return;
  throw conflict(
    resource,
    name,
    `${OTHER_OBJECT}: Precondition failed: UID in precondition: ${wanted}, UID in object meta: ${actual}`,
  );
}

function checkRevision({ resource, name }: Job, { metadata }: ApiObject, entry: Entry): void {
  const revision = parseRevision(metadata.resourceVersion);
  if (revision === 0 && resource.kind.needsResourceVersion) {
    const explanation = 'must be specified for an update';
    const problem = { reason: 'FieldValueInvalid', field: 'metadata.resourceVersion', value: 0, explanation } as const;
    throw invalid({ group: resource.group, kind: resource.resource }, name, [problem]);
  }
  if (revision !== 0 && revision !== entry.revision) {
    throw conflict(resource, name, MODIFIED);
  }
  metadata.resourceVersion = String(entry.revision);
}

async function tryCreate(job: Job, proposal: Proposal): Promise<Entry | undefined> {
  const { resource, name } = job;
  if (!proposal.authorizeCreate) throw notFound(resource, name);
  checkUid(job, proposal.uid);
  const proposed = (await proposal.make(undefined)) as ApiObject;
  await proposal.authorizeCreate();

  proposed.metadata.resourceVersion = undefined;
  const object = await mutate(job, proposed, undefined);
  const entry = await insert(job, object);
  // Another attempt would not find the object that has taken a name of a webhook's choosing.
  if (!entry && object.metadata.name !== name) throw alreadyExists(resource, object.metadata.name ?? '');
  return entry;
}

/** Commits a valid object, or removes it when it has lost the last thing that held up its deletion. */
async function store(job: Job, entry: Entry, object: ApiObject, old: ApiObject): Promise<Entry | undefined> {
  if (isOverdue(job.caller)) await nextTurn(job.caller);
  if (differsOnlyInManagerTimes(object as unknown as JsonObject, old as unknown as JsonObject)) {
    object.metadata.managedFields = old.metadata.managedFields;
  }
  const bytes = await encodeForStore(job, object);
  if (isFreeToGo(job, object, old)) return (await removeEntry(job, entry, object)) && new Entry(entry.id, bytes, entry.revision);
  const { cache, collection } = job.resource;
  if (!bytes.equals(entry.bytes) || cache.store.isStale?.(collection.prefix + entry.id))
    return put(job, entry.id, object, bytes, entry);
  // Nothing is written, so nothing but a read can tell whether `entry` was current.
  await catchUp(cache, job.caller);
  return entry.isCurrent ? entry : undefined;
}

async function tryUpdate(job: Job, entry: Entry, proposal: Proposal): Promise<Entry | undefined> {
  const { resource, core } = job;
  const converting = resource.form.prefetch([entry]);
  if (converting) await converting;
  await IN_STEP;
  if (isOverdue(job.caller)) await nextTurn(job.caller);
  const reading = resource.form.readInTurns(entry, job.caller);
  const old = reading instanceof Promise ? await reading : reading;
  await IN_STEP;
  if (isOverdue(job.caller)) await nextTurn(job.caller);
  checkUid(job, proposal.uid, old.metadata.uid);

  const isScale = job.subresource === 'scale';
  const shownOld = isScale ? scaleOf(resource, old, true) : old;
  const proposed = await proposal.make(shownOld);
  if (!proposed) return entry;
  const shown = await mutate(job, proposed, shownOld);
  const object = isScale ? withScale(resource, old, shown as Scale, core.features) : shown;
  const write = writeOf(job, old);
  if (resource.kind.authorize && !job.part) await resource.kind.authorize(object, write);
  checkRevision(job, object, entry);

  let settle = job.part ? undefined : await resource.kind.reserve?.(object, write);
  let stored: Entry | undefined;
  try {
    await applyRules(job, object, write);
    const [next, previous] = isScale ? [scaleOf(resource, object, false), scaleOf(resource, old, false)] : [object, old];
    if (isOverdue(job.caller)) await nextTurn(job.caller);
    await admit(job, 'validate', admissionRequestOf(job, 'UPDATE', next, previous));
    stored = await store(job, entry, object, old);
    return stored;
  } catch (error) {
    if (!isKnownToHaveFailed(error)) settle = undefined;
    throw error;
  } finally {
    if (settle) await settle(stored !== undefined);
  }
}

export function updateObject(job: Job, proposal: Proposal): Promise<Updated> {
  return withCurrentEntry(job, async (current) => {
    job.caller.trail?.beginAttempt(job, current);
    const entry = await (current ? tryUpdate(job, current, proposal) : tryCreate(job, proposal));
    return entry && { entry, isCreated: !current };
  });
}
