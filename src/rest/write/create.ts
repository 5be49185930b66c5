import { randomUUID } from 'node:crypto';
import { ApiError, alreadyExists, unclassified } from '../../base/errors.ts';
import { generateName } from '../../base/generate-name.ts';
import { isOverdue, nextTurn } from '../../base/runtime/scheduler.ts';
import { formatTime } from '../../model/codec/time.ts';
import type { ApiObject } from '../../model/object.ts';
import { type Entry, idOf } from '../../storage/cache/entry.ts';
import { catchUp } from '../read/freshness.ts';
import { encodeForStore, isKnownToHaveFailed, put } from './commit.ts';
import { admissionRequestOf, admit, ensureNamespace, type Job, mutate, writeOf } from './job.ts';
import { applyRules } from './rules.ts';
import { trackCreate } from './tracking.ts';

const NAMING_ATTEMPTS = 8;

function unusedName({ core, resource, namespace }: Job, prefix: string): string {
  if (!core.features.has('RetryGenerateName')) return generateName(prefix);
  for (let attempt = 1; ; attempt++) {
    const name = generateName(prefix);
    const id = idOf(namespace, name);
    if (attempt === NAMING_ATTEMPTS || (!resource.collection.get(id) && !resource.claimedIds.has(id))) return name;
  }
}

/** Clears what only the server may set. */
export function clearSystemFields({ metadata }: ApiObject): void {
  if (metadata.uid) metadata.uid = undefined;
  if (metadata.creationTimestamp) metadata.creationTimestamp = undefined;
  if (metadata.deletionTimestamp !== undefined) metadata.deletionTimestamp = undefined;
  if (metadata.deletionGracePeriodSeconds !== undefined) metadata.deletionGracePeriodSeconds = undefined;
  if (metadata.selfLink) metadata.selfLink = undefined;
}

/** Stores an object that has been through mutating admission. Resolves to undefined when its name is taken. */
export async function insert(job: Job, object: ApiObject): Promise<Entry | undefined> {
  const { resource, core } = job;
  const { metadata } = object;
  ensureNamespace(job, object);
  metadata.uid = randomUUID();
  metadata.creationTimestamp = formatTime(core.clock.now());
  const isGenerated = !metadata.name && Boolean(metadata.generateName);
  if (isGenerated) metadata.name = unusedName(job, metadata.generateName ?? '');
  const id = idOf(job.namespace, metadata.name ?? '');
  if (isGenerated) resource.claimedIds.add(id);

  const write = writeOf(job, undefined);
  let settle: ((isCommitted: boolean) => unknown) | undefined;
  let entry: Entry | undefined;
  try {
    if (resource.kind.authorize) await resource.kind.authorize(object, write);
    if (resource.kind.reserve) settle = await resource.kind.reserve(object, write);
    await applyRules(job, object, write);
    if (isOverdue(job.caller)) await nextTurn(job.caller);
    await admit(job, 'validate', admissionRequestOf(job, 'CREATE', object, undefined));
    if (job.isDryRun) await catchUp(resource.cache, job.caller);
    else if (Number(metadata.resourceVersion) > 0)
      throw unclassified('resourceVersion should not be set on objects to be created');
    if (!job.isDryRun || !resource.collection.get(id))
      entry = await put(job, id, object, await encodeForStore(job, object), undefined);
    return entry;
  } catch (error) {
    // What an uncertain write reserved stays taken, until the repair loop sees what came of it.
    if (!isKnownToHaveFailed(error)) settle = undefined;
    throw error;
  } finally {
    if (isGenerated) resource.claimedIds.delete(id);
    if (settle) await settle(entry !== undefined);
  }
}

/** Creates an object that has been decoded and defaulted. */
export async function createObject(job: Job, decoded: ApiObject): Promise<Entry> {
  const { resource } = job;
  if (isOverdue(job.caller)) await nextTurn(job.caller);
  clearSystemFields(decoded);
  ensureNamespace(job, decoded);
  const tracked = trackCreate(job, decoded);
  const object = await mutate(job, tracked instanceof Promise ? await tracked : tracked, undefined);
  const entry = await insert(job, object);
  if (entry) return entry;

  const name = object.metadata.name ?? '';
  const existing = resource.collection.get(idOf(job.namespace, name));
  const isBeingDeleted = existing !== undefined && Boolean(resource.form.readMetadata(existing).deletionTimestamp);
  const error = alreadyExists(resource, name, isBeingDeleted ? 'object is being deleted: ' : '');
  if (!object.metadata.generateName) throw error;
  const message = `${error.message}, the server was not able to generate a unique name for the object`;
  throw new ApiError(409, error.reason, message, { ...error.details, retryAfterSeconds: 1 });
}
