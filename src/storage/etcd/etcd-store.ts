import type { Cancellable } from '../../base/caller.ts';
import { messageOf } from '../../base/errors.ts';
import type { Clock } from '../../base/runtime/clock.ts';
import { unlessGivenUp } from '../../http/grpc/giving-up.ts';
import type { Fields } from '../../http/grpc/wire.ts';
import type { Int64 } from '../../model/schema/schema.ts';
import {
  type CommitResult,
  CompactedError,
  type FeedListener,
  type Past,
  type Range,
  type RangeOptions,
  type Store,
  type StoredValue,
  StoreError,
  type Write,
} from '../store.ts';
import { type ClientOptions, EtcdClient } from './client.ts';
import { compact, startCompacting } from './compactor.ts';
import { Feed } from './feed.ts';
import { KeyPrefix } from './keys.ts';
import { Leases } from './leases.ts';
import { readPast } from './past.ts';
import {
  CallError,
  countOperation,
  databaseBytes,
  deleteOperation,
  getRequest,
  hasRevision,
  hasSucceeded,
  type KeyValue,
  keysUnder,
  putOperation,
  RANGE,
  rangeRequest,
  readRange,
  revisionOf,
  STATUS,
  TXN,
  txnRequest,
} from './protocol.ts';

/** etcd builds a whole response in memory, and no value is much over 1.5 MiB. */
const MAX_PAGE_KEYS = 1000;
/** How long `close` waits for commits in flight, which a stalled etcd would never finish. */
const CLOSE_GRACE_MS = 1000;

export interface EtcdStoreOptions extends ClientOptions {
  readonly clock: Clock;
  readonly prefix: string;
  /** 0 leaves compaction to others. */
  readonly compactionIntervalMs: number;
  readonly leaseReuseSeconds: number;
}

/** It connects in the background, and calls wait for that. */
export function openEtcdStore(options: EtcdStoreOptions): Store {
  return new EtcdStore(options);
}

class EtcdStore implements Store {
  readonly isShared = true;
  readonly #clock: Clock;
  readonly #prefix: KeyPrefix;
  readonly #client: EtcdClient;
  readonly #feed: Feed;
  readonly #leases: Leases;
  readonly #stopCompacting: (() => void) | undefined;
  readonly #commits = new Set<Promise<unknown>>();

  constructor(options: EtcdStoreOptions) {
    const { clock, log, compactionIntervalMs } = options;
    this.#clock = clock;
    this.#prefix = new KeyPrefix(options.prefix);
    this.#client = new EtcdClient(options, `${this.#prefix.root}health`);
    this.#feed = new Feed(this.#client, this.#prefix, log);
    this.#leases = new Leases(this.#client, options.leaseReuseSeconds);
    this.#stopCompacting = compactionIntervalMs > 0 ? startCompacting(this.#client, clock, log, compactionIntervalMs) : undefined;
  }

  async commit(writes: readonly Write[], caller?: Cancellable): Promise<CommitResult> {
    const committing = this.#commit(writes, caller);
    this.#commits.add(committing);
    try {
      return await committing;
    } finally {
      this.#commits.delete(committing);
    }
  }

  async #commit(writes: readonly Write[], caller: Cancellable | undefined): Promise<CommitResult> {
    const { revision, isDone } = await this.#attempt(writes, caller);
    const delivery = this.#feed.reach(revision, isDone && writes.some(changesKey));
    if (delivery) {
      const late = (): StoreError => new StoreError('unknown', 'etcd took the write, but did not report it back in time');
      await unlessGivenUp(delivery, caller, late).catch(() => Promise.reject(late()));
    }
    return isDone ? { outcome: 'committed', revision } : { outcome: 'conflict' };
  }

  async #attempt(writes: readonly Write[], caller: Cancellable | undefined): Promise<{ revision: number; isDone: boolean }> {
    const [first] = writes;
    // To delete a key that must not exist changes nothing. kine would read the revision 0 as "whatever is there".
    if (first && writes.length === 1 && !first.value && first.expectedRevision === 0) {
      const request = getRequest(this.#prefix.toEtcd(first.key), 0);
      const found = await this.#client.read(RANGE, request, caller).catch((error) => Promise.reject(readFailure(error)));
      return { revision: revisionOf(found), isDone: readRange(found).values.length === 0 };
    }
    const response = await this.#transact(writes, caller);
    return { revision: revisionOf(response), isDone: hasSucceeded(response) };
  }

  async #transact(writes: readonly Write[], caller: Cancellable | undefined, mayRetry = true): Promise<Fields> {
    const conditions = [];
    const operations = [];
    for (const { key, value, expectedRevision, ttlSeconds } of writes) {
      const etcdKey = this.#prefix.toEtcd(key);
      const lease = value && ttlSeconds ? await this.#lease(ttlSeconds, caller) : undefined;
      conditions.push(hasRevision(etcdKey, expectedRevision));
      operations.push(value ? putOperation(etcdKey, value, lease) : deleteOperation(etcdKey));
    }
    // kine knows an update or a deletion only in kube-apiserver's shape, which reads the key when it fails.
    const [first] = writes;
    const otherwise = first?.expectedRevision ? [countOperation(this.#prefix.toEtcd(first.key))] : undefined;
    try {
      return await this.#client.write(TXN, txnRequest(conditions, operations, otherwise), caller);
    } catch (error) {
      if (!(error instanceof CallError && error.isLeaseMissing && mayRetry)) throw writeFailure(error);
      this.#leases.forget();
      return this.#transact(writes, caller, false);
    }
  }

  #lease(ttlSeconds: number, caller: Cancellable | undefined): Promise<Int64> {
    const lease = this.#leases.take(ttlSeconds).catch((error) => Promise.reject(readFailure(error)));
    return unlessGivenUp(lease, caller, () => new StoreError('unavailable', 'etcd did not grant a lease in time'));
  }

  async range(prefix: string, options: RangeOptions = {}): Promise<Range> {
    const wanted = options.limit || Number.POSITIVE_INFINITY;
    const etcdPrefix = this.#prefix.toEtcd(prefix);
    let from = this.#prefix.toEtcd(options.from || prefix);
    let { revision } = options;
    const found: KeyValue[] = [];
    const caller = options.signal && { signal: options.signal };
    try {
      // On a page that has more after it, kine gives a later revision than the one that it has read.
      revision ??= revisionOf(await this.#client.probe(caller));
      for (;;) {
        const request = rangeRequest(keysUnder(etcdPrefix, from), Math.min(wanted - found.length, MAX_PAGE_KEYS), revision);
        const response = await this.#client.read(RANGE, request, caller);
        const { values, hasMore } = readRange(response);
        found.push(...values);
        // Older releases of kine list only what lies beneath a slash.
        if (found.length === 0 && from === etcdPrefix && !prefix.endsWith('/'))
          found.push(...readRange(await this.#client.read(RANGE, getRequest(from, revision), caller)).values);
        if (!hasMore || found.length >= wanted) return { revision, hasMore, values: await this.#toStored(found, options) };
        from = `${found.at(-1)?.key}\0`;
      }
    } catch (error) {
      throw readFailure(error);
    }
  }

  async #toStored(found: readonly KeyValue[], { withExpiry }: RangeOptions): Promise<StoredValue[]> {
    const deadlines = new Map<Int64, number>();
    for (const { lease } of withExpiry ? found : []) {
      if (lease === 0 || deadlines.has(lease)) continue;
      deadlines.set(lease, this.#clock.now() + (await this.#leases.secondsLeft(lease)) * 1000);
    }
    return found.map(({ key, value, revision, lease }) => {
      const stored = { key: this.#prefix.fromEtcd(key), value, revision };
      return deadlines.has(lease) ? { ...stored, expiresAt: deadlines.get(lease) } : stored;
    });
  }

  async history(prefix: string, after: number, upTo: number): Promise<Past> {
    try {
      await this.#client.read(RANGE, getRequest(this.#prefix.toEtcd(prefix), after));
      if (after === upTo) return { changes: [], revision: upTo };
      return await readPast(this.#client, { keys: this.#prefix, prefix, after, upTo });
    } catch (error) {
      throw readFailure(error);
    }
  }

  follow(after: number, listener: FeedListener): () => void {
    return this.#feed.follow(after, listener);
  }

  catchUp(caller?: Cancellable): Promise<void> {
    return this.#feed.catchUp(caller);
  }

  compact(revision: number): Promise<void> {
    return compact(this.#client, revision).catch((error) => Promise.reject(readFailure(error)));
  }

  async sizeBytes(caller?: Cancellable): Promise<number> {
    return databaseBytes(await this.#client.read(STATUS, {}, caller));
  }

  /** Healthy means that there is a quorum and that the feed keeps up with it. */
  checkHealth(caller?: Cancellable): Promise<void> {
    return this.#feed.catchUp(caller);
  }

  async close(): Promise<void> {
    this.#stopCompacting?.();
    const finished = Promise.allSettled(this.#commits);
    await unlessGivenUp(finished, { signal: AbortSignal.timeout(CLOSE_GRACE_MS) }, () => new Error('late')).catch(() => {});
    this.#client.close();
    this.#feed.close();
  }
}

const changesKey = ({ value, expectedRevision }: Write): boolean => value !== undefined || expectedRevision !== 0;

function readFailure(error: unknown): unknown {
  if (!(error instanceof CallError)) return error;
  if (error.isCompacted) return new CompactedError(error.message);
  return new StoreError(error.isOutOfSpace ? 'full' : 'unavailable', error.message, { cause: error });
}

function writeFailure(error: unknown): unknown {
  if (!(error instanceof CallError)) return error;
  if (error.isUnsupported)
    return new StoreError('unavailable', 'this store, which seems to be kine, cannot write several keys at once');
  if (error.isTooLarge) return new StoreError('too-large', 'etcdserver: request is too large', { cause: error });
  // Even "database space exceeded" can be the answer to a write that etcd has applied.
  return new StoreError('unknown', messageOf(error), { cause: error });
}
