// Reads a part of etcd's history, through a watch that is cancelled once it has come far enough.
import type { Connection } from '../../http/grpc/connection.ts';
import { CompactedError, PAST_PART_BYTES, type Past, type PastChange, StoreError, weighChange } from '../store.ts';
import { DEFAULT_TIMEOUT_MS, type EtcdClient } from './client.ts';
import type { KeyPrefix } from './keys.ts';
import { ALL_KEYS, type KeyValue, keysUnder, PROGRESS_REQUEST, pastRequest, readPastResponse, WATCH } from './protocol.ts';
import { reportsProgress } from './watch.ts';

/** etcd answers a request for progress only once the watch has caught up, so it is asked again and again. */
const NUDGE_MS = 50;

interface Span {
  readonly keys: KeyPrefix;
  readonly prefix: string;
  readonly after: number;
  readonly upTo: number;
}

function watchSpan(connection: Connection, { keys, prefix, after, upTo }: Span, trustsProgress: boolean): Promise<Past> {
  const etcdPrefix = keys.toEtcd(prefix);
  const changes: PastChange[] = [];
  let bytes = 0;
  return new Promise((resolve, reject) => {
    function finish(outcome: number | Error): void {
      clearInterval(nudging);
      clearTimeout(patience);
      stream.cancel();
      if (outcome instanceof Error) reject(outcome);
      else resolve({ changes, revision: outcome });
    }
    const compacted = (): void => finish(new CompactedError(`etcd has compacted revision ${after}`));
    const unavailable = (why: string): void => finish(new StoreError('unavailable', `etcd's history cannot be read: ${why}`));

    const stream = connection.stream(WATCH, {
      onEnd: (error) => unavailable(error?.message ?? 'etcd closed the watch'),
      onMessage(message): void {
        const response = readPastResponse(message);
        if (response.isCompacted) return void compacted();
        if (response.isCancelled) return void unavailable(response.cancelReason);
        for (const { key, revision, current, previous } of response.events) {
          const last = changes.at(-1)?.revision ?? after;
          if (revision > upTo) return void finish(upTo);
          if (revision > last && bytes >= PAST_PART_BYTES) return void finish(last);
          if (revision <= after || !key.startsWith(etcdPrefix)) continue;
          // etcd looks the earlier value up as it sends, and leaves it out if that has been compacted meanwhile.
          if (!previous && current?.version !== 1) return void compacted();
          const stored = (found: KeyValue | undefined): PastChange['current'] =>
            found && { key: keys.fromEtcd(key), value: found.value, revision: found.revision };
          const change = { key: keys.fromEtcd(key), revision, current: stored(current), previous: stored(previous) };
          changes.push(change);
          bytes += weighChange(change);
        }
        if (response.isCreated || response.isFragment) return;
        if ((response.events.at(-1)?.revision ?? (trustsProgress ? response.revision : 0)) >= upTo) finish(upTo);
      },
    });
    const nudging = setInterval(() => trustsProgress && stream.send(PROGRESS_REQUEST), NUDGE_MS);
    const patience = setTimeout(unavailable, DEFAULT_TIMEOUT_MS, 'it did not answer in time');
    // As for the feed: without reports of progress it takes every key to see how far the watch has come, and it starts
    // early because compacting at a revision can erase that revision's deletions without an error.
    stream.send(pastRequest(trustsProgress ? keysUnder(etcdPrefix) : ALL_KEYS, after));
  });
}

export async function readPast(client: EtcdClient, span: Span): Promise<Past> {
  const connection = await client.connection(AbortSignal.timeout(DEFAULT_TIMEOUT_MS));
  return watchSpan(connection, span, await reportsProgress(connection));
}
