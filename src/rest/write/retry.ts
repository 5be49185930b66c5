import { ApiError } from '../../base/errors.ts';
import { type Entry, idOf } from '../../storage/cache/entry.ts';
import { catchUp } from '../read/freshness.ts';
import type { Job } from './job.ts';
import { awaitTurn, endTurn } from './turns.ts';

/**
 * Runs `attempt` on the cached entry until it gives a result. The commit itself proves that the entry was current,
 * so only a refusal has to ask a shared store whether it was.
 */
export async function withCurrentEntry<T>(job: Job, attempt: (entry: Entry | undefined) => Promise<T | undefined>): Promise<T> {
  const { caller, isDryRun } = job;
  const { collection, cache } = job.resource;
  const id = idOf(job.namespace, job.name);
  if (isDryRun) await catchUp(cache, caller);
  try {
    for (let isProvedCurrent = isDryRun || !cache.store.isShared; ; isProvedCurrent = true) {
      const turn = isDryRun ? undefined : awaitTurn(collection, id, caller);
      if (turn) {
        await turn;
        caller.throwIfAborted();
      }
      const entry = collection.get(id);
      if (entry && !isDryRun) entry.writer = caller;
      try {
        const result = await attempt(entry);
        if (result !== undefined) return result;
      } catch (error) {
        if (isProvedCurrent || !(error instanceof ApiError) || error.code >= 500) throw error;
        await catchUp(cache, caller);
        if (collection.get(id) === entry) throw error;
      } finally {
        if (entry?.writer === caller) entry.writer = undefined;
      }
      caller.throwIfAborted();
    }
  } finally {
    if (!isDryRun) endTurn(collection, id, caller);
  }
}
