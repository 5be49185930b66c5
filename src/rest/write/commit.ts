// The last step of a write: from an object to bytes in the store.

import { type ApiError, unavailable, unclassified } from '../../base/errors.ts';
import { withMember } from '../../base/json.ts';
import { TOO_LARGE_TO_STORE } from '../../base/phrases/verbs.ts';
import { IN_STEP } from '../../base/runtime/cohort.ts';
import { isOverdue, nextTurn } from '../../base/runtime/scheduler.ts';
import type { ApiObject } from '../../model/object.ts';
import { Entry } from '../../storage/cache/entry.ts';
import { type CommitResult, StoreError } from '../../storage/store.ts';
import { waitForStorage } from '../read/freshness.ts';
import type { Job } from './job.ts';
import { withLaterFields } from './later-fields.ts';

/** etcd's default limit. The other stores keep to it, so that their data can always move to etcd. */
const MAX_STORED_BYTES = 1.5 * 1024 * 1024;

/** A request whose own time has run out got its 504 before this. As on the real server, what the store refuses is a 500. */
export const errorOfStore = ({ kind, message }: StoreError): ApiError =>
  kind === 'unavailable' ? unavailable(message) : unclassified(message);

/** The stored bytes have no resourceVersion or selfLink. */
export async function encodeForStore(job: Job, object: ApiObject): Promise<Buffer> {
  const { form, cache } = job.resource;
  const metadata = { ...object.metadata };
  if (metadata.resourceVersion !== undefined) metadata.resourceVersion = undefined;
  if (metadata.selfLink !== undefined && !job.isDryRun) metadata.selfLink = undefined;
  await IN_STEP;
  if (isOverdue(job.caller)) await nextTurn(job.caller);
  let bytes = await form.encode(withMember(object, 'metadata', metadata), job.caller);
  if (bytes.length <= MAX_STORED_BYTES || cache.store.isShared) return bytes;
  await IN_STEP;
  if (isOverdue(job.caller)) await nextTurn(job.caller);
  // As on the real server, an object that fits only without its managedFields loses them.
  bytes = await form.encode({ ...object, metadata: { ...metadata, managedFields: undefined } }, job.caller);
  if (bytes.length <= MAX_STORED_BYTES) return bytes;
  throw unclassified(
    `${TOO_LARGE_TO_STORE}: the object takes ${bytes.length} bytes, and the store holds ${MAX_STORED_BYTES} at most`,
  );
}

/** Stores an object in place of `previous`. Resolves to undefined when another write got there first. */
export async function put(
  job: Job,
  id: string,
  object: ApiObject,
  bytes: Buffer,
  previous: Entry | undefined,
): Promise<Entry | undefined> {
  const { resource, caller, core } = job;
  const { collection, cache, form, kind } = resource;
  const expectedRevision = previous?.revision ?? 0;
  const value = previous ? withLaterFields(job, previous, bytes) : bytes;
  if (job.isDryRun) return new Entry(id, bytes, expectedRevision);
  caller.throwIfAborted();

  const ttlSeconds = (kind.storage?.expires && Math.ceil(core.flags['event-ttl'] / 1000)) || undefined;
  const write = { key: collection.prefix + id, value, expectedRevision, ttlSeconds };
  let result: CommitResult;
  try {
    result = await waitForStorage(
      caller,
      cache.commitKnown(write, form.memoFor(object, bytes, job.subresource !== 'scale'), caller),
    );
  } catch (error) {
    // Only etcd knows its own limit.
    if (!(error instanceof StoreError && error.kind === 'too-large' && object.metadata.managedFields)) throw error;
    const lean = { ...object, metadata: { ...object.metadata, managedFields: undefined } };
    return put(job, id, lean, await encodeForStore(job, lean), previous);
  }
  if (result.outcome === 'conflict') return undefined;
  const cached = collection.get(id);
  return cached?.revision === result.revision ? cached : new Entry(id, bytes, result.revision);
}

export function erase({ resource, caller, isDryRun }: Job, entry: Entry): Promise<CommitResult> | CommitResult {
  if (isDryRun) return { outcome: 'committed', revision: entry.revision };
  caller.throwIfAborted();
  const write = { key: resource.collection.prefix + entry.id, value: undefined, expectedRevision: entry.revision };
  return waitForStorage(caller, resource.cache.commit([write], caller));
}

/** Whether a failed write is known not to have been applied, so that what it reserved can go back. */
export const isKnownToHaveFailed = (error: unknown): boolean => !(error instanceof StoreError && error.kind === 'unknown');
