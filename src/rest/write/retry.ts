import { ApiError } from '../../base/errors.ts';
import { type Entry, idOf } from '../../storage/cache/entry.ts';
import { catchUp } from '../read/freshness.ts';
import type { Job } from './job.ts';

/**
 * Runs `attempt` on the cached entry until it gives a result. The commit itself proves that the entry was current,
 * so only a refusal has to ask a shared store whether it was.
 */
export async function withCurrentEntry<T>(job: Job, attempt: (entry: Entry | undefined) => Promise<T | undefined>): Promise<T> {
  const { collection, cache } = job.resource;
  const id = idOf(job.namespace, job.name);
  if (job.isDryRun) await catchUp(cache, job.caller);
  for (let isProvedCurrent = job.isDryRun || !cache.store.isShared; ; isProvedCurrent = true) {
    const entry = collection.get(id);
    try {
      const result = await attempt(entry);
      if (result !== undefined) return result;
    } catch (error) {
      if (isProvedCurrent || !(error instanceof ApiError) || error.code >= 500) throw error;
      await catchUp(cache, job.caller);
      if (collection.get(id) === entry) throw error;
    }
    job.caller.throwIfAborted();
  }
}
