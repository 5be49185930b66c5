import { onTestFinished } from 'vitest';
import { silentLogger } from '../../src/base/log/logger.ts';
import type { Change, Store } from '../../src/storage/store.ts';

export function closedAfterTest(store: Store) {
  onTestFinished(() => store.close());
  return store;
}

/** Commits one write that must succeed, and gives its revision. */
export async function put(store: Store, key: string, text: string | undefined, expectedRevision = 0, ttlSeconds?: number) {
  const value = text === undefined ? undefined : Buffer.from(text);
  const result = await store.commit([{ key, value, expectedRevision, ttlSeconds }]);
  if (result.outcome !== 'committed') throw new Error(`writing ${key} conflicted`);
  return result.revision;
}

export async function contents(store: Store, revision?: number) {
  const { values } = await store.range('/registry/', { revision });
  return Object.fromEntries(values.map(({ key, value }) => [key, value.toString()]));
}

/** Follows the store, and keeps what arrives. */
export function record(store: Store, after: number) {
  const seen = { changes: [] as Change[], revision: after, lost: undefined as Error | undefined, stop: () => {} };
  seen.stop = store.follow(after, {
    onChanges(changes, revision) {
      seen.changes.push(...changes);
      seen.revision = revision;
    },
    onLost(error) {
      seen.lost = error;
    },
  });
  return seen;
}

export const summarize = ({ key, value, revision }: Change) => `${key}=${value?.toString() ?? 'deleted'}@${revision}`;

export const revisionNow = async (store: Store) => (await store.range('/registry/', { limit: 1 })).revision;

export function recordingLogger() {
  const lines: string[] = [];
  const add = (message: string) => lines.push(message);
  return { ...silentLogger, info: add, warn: add, error: add, lines };
}
