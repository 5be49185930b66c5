import type { Caller } from '../../base/caller.ts';
import { timedOut } from '../../base/errors.ts';
import { countWait } from '../../base/time-spent.ts';
import type { Cache } from '../../storage/cache/cache.ts';
import { parseRevision } from '../options.ts';

const FUTURE_PATIENCE_MS = 3000;

/** Adds the time until `work` settles to what the caller has spent on storage. */
export const waitForStorage = <T>(caller: Caller, work: Promise<T>): Promise<T> => countWait(caller.spent, 'storage', work);

/** Waits until the cache has everything that was committed before now. Undefined when it has already. */
export function catchUp(cache: Cache, caller: Caller): Promise<void> | undefined {
  const waiting = cache.store.catchUp(caller);
  return waiting && waitForStorage(caller, waiting);
}

async function awaitRevision(cache: Cache, revision: number, caller: Caller): Promise<void> {
  // Asking a shared store for its progress is quicker than waiting for its next change.
  cache.store.catchUp(caller)?.catch(() => {});
  if (await waitForStorage(caller, cache.reach(revision, FUTURE_PATIENCE_MS))) return;
  const causes = [{ reason: 'ResourceVersionTooLarge', message: 'Too large resource version' }];
  throw timedOut(`Too large resource version: ${revision}, current: ${cache.revision}`, { causes, retryAfterSeconds: 1 });
}

/** Waits until the cache is as fresh as a read asks: current without a resourceVersion, else not older than it. */
export function ensureFreshness(cache: Cache, resourceVersion: string | null, caller: Caller): Promise<void> | undefined {
  if (!resourceVersion) return catchUp(cache, caller);
  const revision = parseRevision(resourceVersion);
  return revision > cache.revision ? awaitRevision(cache, revision, caller) : undefined;
}
