// Deletion: at once, or by marking the object until its grace period and finalizers have run out.

import { conflict, notFound } from '../../base/errors.ts';
import { isEqual } from '../../base/json.ts';
import { RECREATED } from '../../base/phrases/verbs.ts';
import { isOverdue, nextTurn } from '../../base/runtime/scheduler.ts';
import { formatTime } from '../../model/codec/time.ts';
import type { ApiObject } from '../../model/object.ts';
import type { DeleteOptions, ObjectMeta } from '../../model/schema/types/meta-v1.ts';
import type { Entry } from '../../storage/cache/entry.ts';
import { encodeForStore, erase, put } from './commit.ts';
import { admissionRequestOf, admit, type Job } from './job.ts';
import { withCurrentEntry } from './retry.ts';

const ORPHAN = 'orphan';
const FOREGROUND = 'foregroundDeletion';
/** A later deadline than the year 9999 cannot be written down. */
const LAST_TIME_MS = Date.UTC(9999, 11, 31, 23, 59, 59);

export interface Deleted {
  /** The object as it is now, or as it last was. */
  readonly entry: Entry;
  readonly isGone: boolean;
  readonly uid: string | undefined;
}

const isHeld = ({ resource }: Job, object: ApiObject): boolean =>
  Boolean(object.metadata.finalizers?.length || resource.kind.deletion?.isHeld?.(object));

/** Whether an update takes away the last thing that kept a deleted object. */
export function isFreeToGo(job: Job, object: ApiObject, old: ApiObject): boolean {
  return Boolean(old.metadata.deletionTimestamp) && !old.metadata.deletionGracePeriodSeconds && !isHeld(job, object);
}

/** Resolves to the object at the revision of its removal, or to undefined when another write came first. */
export async function removeEntry(job: Job, entry: Entry, object: ApiObject): Promise<Entry | undefined> {
  const { form, kind } = job.resource;
  await form.prefetch([entry]);
  const result = await erase(job, entry);
  if (result.outcome === 'conflict') return undefined;
  if (!job.isDryRun) await kind.deletion?.after?.(object, job);
  return form.atRevision(entry, result.revision);
}

function checkPreconditions({ resource, name }: Job, metadata: ObjectMeta, { preconditions }: DeleteOptions): void {
  for (const [field, title] of [
    ['uid', 'UID'],
    ['resourceVersion', 'ResourceVersion'],
  ] as const) {
    const wanted = preconditions?.[field];
    if (wanted === undefined || wanted === metadata[field]) continue;
    const why = `the ${title} in the precondition (${wanted}) does not match the ${title} in record (${metadata[field]})`;
    throw conflict(
      { group: resource.group, resource: resource.kind.deletion?.terminate ? resource.resource : resource.kind.kind },
      name,
      `${why}. The object ${field === 'uid' ? RECREATED : 'might have been modified'}`,
    );
  }
}

/** The finalizer, if any, that has the garbage collector deal with the dependents first. */
function propagationFinalizer({ resource }: Job, finalizers: readonly string[], options: DeleteOptions): string | undefined {
  // Only for a Namespace does the real server take "not orphaned" to mean "in the foreground".
  if (options.orphanDependents === false) return resource.id === 'namespaces' ? FOREGROUND : undefined;
  if (options.orphanDependents) return ORPHAN;
  if (options.propagationPolicy) return { Orphan: ORPHAN, Foreground: FOREGROUND }[options.propagationPolicy];
  const present = finalizers.find((finalizer) => finalizer === ORPHAN || finalizer === FOREGROUND);
  return present ?? (resource.kind.deletion?.orphansByDefault ? ORPHAN : undefined);
}

function setPropagation(job: Job, metadata: ObjectMeta, options: DeleteOptions): void {
  if (job.resource.kind.deletion?.hasNoDependents || !job.core.flags['enable-garbage-collector']) return;
  const { finalizers = [] } = metadata;
  const wanted = propagationFinalizer(job, finalizers, options);
  const kept = finalizers.filter((finalizer) => finalizer === wanted || (finalizer !== ORPHAN && finalizer !== FOREGROUND));
  if (wanted && !kept.includes(wanted)) kept.push(wanted);
  metadata.finalizers = kept.length > 0 ? kept : undefined;
}

function setDeadline(metadata: ObjectMeta, deadlineMs: number, seconds: number): void {
  if (!metadata.deletionTimestamp && Number(metadata.generation) > 0) metadata.generation = Number(metadata.generation) + 1;
  metadata.deletionTimestamp = formatTime(Math.min(deadlineMs, LAST_TIME_MS));
  metadata.deletionGracePeriodSeconds = seconds;
}

/** Marks `object` as the delete asks. Says whether that is to be stored, skipped as the object goes at once, or is no change. */
function mark(job: Job, object: ApiObject, options: DeleteOptions): 'store' | 'remove' | 'leave' {
  const { deletion } = job.resource.kind;
  const { metadata } = object;
  const now = job.core.clock.now();
  const deadline = metadata.deletionTimestamp ? Date.parse(metadata.deletionTimestamp) : undefined;
  if (deletion?.terminate && deadline === undefined) {
    metadata.deletionTimestamp = formatTime(now);
    deletion.terminate(object, job);
    setPropagation(job, metadata, options);
    return 'store';
  }
  if (deletion?.isHeld?.(object)) return 'leave';

  const given = options.gracePeriodSeconds === undefined ? undefined : Number(options.gracePeriodSeconds);
  const asked = given !== undefined && given < 0 ? 1 : given;
  const running = Number(metadata.deletionGracePeriodSeconds ?? 0);
  setPropagation(job, metadata, options);
  if (deletion?.gracePeriod && deadline === undefined) {
    const seconds = deletion.gracePeriod(object, asked);
    setDeadline(metadata, now + seconds * 1000, seconds);
  } else if (deletion?.gracePeriod && deadline !== undefined && running > 0) {
    if (asked === undefined || asked >= running) return 'leave';
    const shortened = deadline - (running - asked) * 1000;
    setDeadline(metadata, Math.max(shortened, now), shortened < now ? Math.min(asked, 1) : asked);
  } else if (metadata.finalizers) {
    setDeadline(metadata, Math.min(deadline ?? now, now), 0);
  } else {
    return 'remove';
  }
  return 'store';
}

/** What the real server adds to the options before validating admission sees them. `marked` has been through `mark`. */
function settledOptions({ resource }: Job, options: DeleteOptions, { metadata }: ApiObject): DeleteOptions | undefined {
  const { deletion } = resource.kind;
  if (deletion?.terminate) return { preconditions: { ...options.preconditions, uid: metadata.uid } };
  const { gracePeriodSeconds = metadata.deletionGracePeriodSeconds } = options;
  return deletion?.gracePeriod && { gracePeriodSeconds };
}

async function tryDelete(job: Job, entry: Entry, options: DeleteOptions): Promise<Deleted | undefined> {
  const { form, kind } = job.resource;
  await form.prefetch([entry]);
  if (isOverdue(job.caller)) await nextTurn(job.caller);
  const old = await form.readInTurns(entry, job.caller);
  const { uid } = old.metadata;
  checkPreconditions(job, old.metadata, options);
  const request = admissionRequestOf(job, 'DELETE', undefined, old);
  await admit(job, 'mutate', request);
  if (isOverdue(job.caller)) await nextTurn(job.caller);
  // A custom object may take long to read, and marking it only sets members of its metadata.
  const object = kind.custom ? { ...old, metadata: { ...old.metadata } } : form.read(entry);
  const step = mark(job, object, options);
  if (step === 'leave') return { entry, isGone: false, uid };
  const settled = settledOptions(job, options, object);
  const reviewed = settled ? { ...job, options: { ...job.options, ...settled } } : job;
  await admit(job, 'validate', settled ? admissionRequestOf(reviewed, 'DELETE', undefined, old) : request);

  let current: Entry | undefined = entry;
  if (step === 'store') {
    if (!isEqual(object, old)) current = await put(job, entry.id, object, await encodeForStore(job, object), entry);
    const isOnlyMarked = job.resource.kind.deletion?.terminate !== undefined && !old.metadata.deletionTimestamp;
    if (!current || isOnlyMarked || !isFreeToGo(job, object, object)) return current && { entry: current, isGone: false, uid };
  }
  // The real server marks the object, or drops its finalizer, in a write of its own, and has the removal reviewed again.
  if (!job.isDryRun && !isEqual(object.metadata, old.metadata))
    await admit(
      job,
      'validate',
      admissionRequestOf(reviewed, 'DELETE', undefined, step === 'store' ? form.read(current) : object),
    );
  const removed = await removeEntry(job, current, object);
  // Whoever came between the marking and the removal found the object free to go, and has removed it.
  if (!removed && step === 'store' && !job.resource.collection.get(entry.id)) return { entry: current, isGone: true, uid };
  return removed && { entry: removed, isGone: true, uid };
}

export function deleteObject(job: Job, options: DeleteOptions): Promise<Deleted> {
  job.resource.kind.deletion?.check?.(job.name);
  return withCurrentEntry(job, async (entry) => {
    if (!entry) throw notFound(job.resource, job.name);
    return tryDelete(job, entry, options);
  });
}
