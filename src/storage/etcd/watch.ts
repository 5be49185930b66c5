import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../base/errors.ts';
import type { Logger } from '../../base/log/logger.ts';
import type { Connection, Stream } from '../../http/grpc/connection.ts';
import { type Change, CompactedError, type FeedListener } from '../store.ts';
import { DEFAULT_TIMEOUT_MS, type EtcdClient } from './client.ts';
import type { KeyPrefix } from './keys.ts';
import { Landmarks } from './landmarks.ts';
import {
  ALL_KEYS,
  CallError,
  keysUnder,
  PROGRESS_REQUEST,
  readWatchResponse,
  revisionOf,
  STATUS,
  serverVersion,
  WATCH,
  type WatchResponse,
  watchRequest,
} from './protocol.ts';

const RETRY_MS = 100;

/** Before 3.4.31 and 3.5.13, the answer to a progress request could overtake events, or never come. */
export function hasReliableProgress(version: string): boolean {
  const [major = 0, minor = 0, patch = 0] = version.split('.').map((part) => Number.parseInt(part, 10));
  if (major !== 3) return major > 3;
  return minor > 5 || (minor === 5 && patch >= 13) || (minor === 4 && patch >= 31);
}

export async function reportsProgress(connection: Connection): Promise<boolean> {
  try {
    const status = await connection.call(STATUS, {}, { signal: AbortSignal.timeout(DEFAULT_TIMEOUT_MS) });
    // Only an old kine names no version. It has no watch on all keys, so there is nothing else to go by.
    return serverVersion(status) === '' || hasReliableProgress(serverVersion(status));
  } catch (error) {
    if (!(error instanceof CallError) || (error.isPassing && !error.isDenied)) throw error;
    // The releases that keep their status for administrators are all later than those.
    return error.isDenied;
  }
}

/** One follower's watch. It resumes where it left off, on whichever member the client has moved to. */
export class Watch {
  /** Everything up to here has been delivered. */
  revision: number;
  /** Why it last ended, until it delivers again. */
  problem = '';
  readonly #client: EtcdClient;
  readonly #prefix: KeyPrefix;
  readonly #log: Logger;
  readonly #listener: FeedListener;
  readonly #stopped = new AbortController();
  #stream: Stream | undefined;
  #trustsProgress = false;
  readonly #landmarks = new Landmarks();
  /** No key of ours changed after this, up to `revision`. */
  #lastChange: number;
  /** Whether it is open on an etcd that has the history which was delivered. */
  #isOpen = false;
  #hasBeenOpen = false;

  constructor(client: EtcdClient, prefix: KeyPrefix, log: Logger, after: number, listener: FeedListener) {
    this.#client = client;
    this.#prefix = prefix;
    this.#log = log;
    this.revision = this.#lastChange = after;
    this.#listener = listener;
    void this.#run();
  }

  /** How far it is known to agree with etcd. Between two connections, etcd may have been restored. */
  get provenRevision(): number {
    return this.#isOpen ? this.revision : 0;
  }

  stop(): void {
    this.#stopped.abort();
    this.#stream?.cancel();
  }

  /** Ends the watch, and tells its follower to read everything again. */
  #lose(error: Error): void {
    if (this.#stopped.signal.aborted) return;
    this.stop();
    this.#listener.onLost(error);
  }

  /** Asks etcd how far it has come, for when its last commits were to keys that are not ours. */
  requestProgress(): void {
    if (this.#trustsProgress) this.#stream?.send(PROGRESS_REQUEST);
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopped;
    while (!signal.aborted) {
      const problem = await this.#client
        .connection(signal)
        .then((connection) => this.#watchOn(connection))
        .catch(messageOf);
      if (signal.aborted) return;
      if (problem !== this.problem) this.#log.info('The watch on etcd has ended, and will resume', { reason: problem });
      this.problem = problem;
      await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
    }
  }

  /** Resolves with the reason why it ended. */
  async #watchOn(connection: Connection): Promise<string> {
    const [trustsProgress, probe] = await Promise.all([reportsProgress(connection), this.#client.probe()]);
    if (revisionOf(probe) < this.revision) {
      this.#lose(new Error(`etcd went back from revision ${this.revision} to ${revisionOf(probe)}, as after a restore`));
    } else if (this.#hasBeenOpen) {
      const doubt = await this.#landmarks.doubt(connection, this.revision);
      if (doubt) this.#lose(doubt);
    }
    this.#stopped.signal.throwIfAborted();
    // Every revision changes some key. So a watch on all keys needs no progress reports to prove that it is current.
    const keys = trustsProgress ? keysUnder(this.#prefix.root) : ALL_KEYS;
    return new Promise((resolve) => {
      const end = (reason: string): void => {
        this.#stream?.cancel();
        this.#stream = undefined;
        this.#trustsProgress = this.#isOpen = false;
        resolve(reason);
      };
      this.#stream = connection.stream(WATCH, {
        onEnd: (error) => end(error?.message ?? 'etcd closed it'),
        onMessage: (message) => {
          const response = readWatchResponse(message);
          if (response.isCompacted) this.#lose(new CompactedError(`etcd has compacted revision ${this.revision}`));
          if (response.isCompacted || response.isCancelled) end(response.cancelReason);
          else if (response.isCreated) this.#begin(trustsProgress);
          else this.#deliver(response);
        },
      });
      // It starts early: compacting at a revision can erase that revision's deletions without an error, and a restored etcd
      // may have changes where there were none.
      this.#stream.send(watchRequest(keys, this.#lastChange));
    });
  }

  #begin(trustsProgress: boolean): void {
    this.#trustsProgress = trustsProgress;
    this.#isOpen = this.#hasBeenOpen = true;
    this.#listener.onChanges([], this.revision);
  }

  #deliver({ events, revision: progress }: WatchResponse): void {
    this.problem = '';
    const ours = events.filter(({ key, revision }) => revision > this.#lastChange && key.startsWith(this.#prefix.root));
    if (ours[0] && ours[0].revision <= this.revision) {
      this.#lose(new Error(`etcd has a change at revision ${ours[0].revision} that it did not have before, as after a restore`));
      return;
    }
    // While a watch catches up, the revision of a response with events is the store's, and says nothing of the watch.
    const revision = events.at(-1)?.revision ?? (this.#trustsProgress ? progress : 0);
    if (revision <= this.revision) return;
    const changes: Change[] = [];
    for (const event of ours) {
      this.#landmarks.note(event);
      this.#lastChange = event.revision;
      changes.push({ key: this.#prefix.fromEtcd(event.key), value: event.value, revision: event.revision });
    }
    this.revision = revision;
    this.#listener.onChanges(changes, revision);
  }
}
