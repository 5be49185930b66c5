import type { Cancellable } from '../../base/caller.ts';
import type { Logger } from '../../base/log/logger.ts';
import { unlessGivenUp } from '../../http/grpc/giving-up.ts';
import { type FeedListener, StoreError } from '../store.ts';
import type { EtcdClient } from './client.ts';
import type { KeyPrefix } from './keys.ts';
import { revisionOf } from './protocol.ts';
import { Watch } from './watch.ts';

/** Events usually arrive by themselves within this time. After it etcd is asked for progress, ever less often. */
const FIRST_NUDGE_MS = 2;
const LAST_NUDGE_MS = 100;

interface Waiter {
  readonly revision: number;
  /** Whether an event will bring the revision, so that there is no need to ask for progress. */
  readonly hasEvent: boolean;
  resolve(): void;
  reject(error: Error): void;
}

/** The followers' watches, and the waits for them to reach a revision. */
export class Feed {
  readonly #client: EtcdClient;
  readonly #prefix: KeyPrefix;
  readonly #log: Logger;
  readonly #watches = new Set<Watch>();
  #waiters: Waiter[] = [];
  /** From the loss of a watch to the next `follow`, its follower is out of date. */
  #isLost = false;
  #nudgeTimer: NodeJS.Timeout | undefined;
  #probe: Promise<unknown> = Promise.resolve();
  #nextCatchUp: Promise<void> | undefined;

  constructor(client: EtcdClient, prefix: KeyPrefix, log: Logger) {
    this.#client = client;
    this.#prefix = prefix;
    this.#log = log;
  }

  follow(after: number, listener: FeedListener): () => void {
    const watch = new Watch(this.#client, this.#prefix, this.#log, after, {
      onChanges: (changes, revision) => {
        listener.onChanges(changes, revision);
        this.#release();
      },
      onLost: (error) => {
        this.#watches.delete(watch);
        this.#isLost = true;
        listener.onLost(error);
      },
    });
    this.#watches.add(watch);
    this.#isLost = false;
    this.#release();
    return () => {
      watch.stop();
      this.#watches.delete(watch);
      this.#release();
    };
  }

  /** Resolves once every follower has been given `revision`. Undefined when they already have. */
  reach(revision: number, hasEvent = false): Promise<void> | undefined {
    if (revision <= this.#delivered()) return undefined;
    if (this.#client.closed.aborted) return Promise.reject(new StoreError('unavailable', 'The store is closed'));
    if (!hasEvent && !this.#nudgeTimer) this.#nudgeAfter(FIRST_NUDGE_MS, revision);
    return new Promise((resolve, reject) => this.#waiters.push({ revision, hasEvent, resolve, reject }));
  }

  /** All who ask while one probe is out share the next, since only a probe that begins after them proves anything. */
  catchUp(caller?: Cancellable): Promise<void> {
    this.#nextCatchUp ??= this.#probe.then(() => this.#catchUpNow());
    return unlessGivenUp(this.#nextCatchUp, caller, () => this.#lateness());
  }

  #lateness(): StoreError {
    const ended = [...this.#watches].find(({ problem }) => problem)?.problem;
    const reason = this.#client.problem ?? (ended && `its watch has ended: ${ended}`);
    return new StoreError('unavailable', `etcd did not answer in time${reason ? `: ${reason}` : ''}`);
  }

  close(): void {
    clearTimeout(this.#nudgeTimer);
    for (const watch of this.#watches) watch.stop();
    for (const { reject } of this.#waiters.splice(0)) reject(new StoreError('unavailable', 'The store is closed'));
  }

  async #catchUpNow(): Promise<void> {
    this.#nextCatchUp = undefined;
    const probe = this.#client.probe({ signal: this.#client.closed });
    this.#probe = probe.catch(() => {});
    await this.reach(revisionOf(await probe));
  }

  #delivered(): number {
    let lowest = this.#isLost ? 0 : Number.POSITIVE_INFINITY;
    for (const { provenRevision } of this.#watches) lowest = Math.min(lowest, provenRevision);
    return lowest;
  }

  #release(): void {
    if (this.#waiters.length === 0) return;
    const delivered = this.#delivered();
    for (const waiter of this.#waiters) if (waiter.revision <= delivered) waiter.resolve();
    this.#waiters = this.#waiters.filter(({ revision }) => revision > delivered);
  }

  #nudgeAfter(delayMs: number, awaited: number): void {
    this.#nudgeTimer = setTimeout(() => {
      this.#nudgeTimer = undefined;
      const oldest = this.#waiters.find(({ hasEvent }) => !hasEvent);
      if (!oldest) return;
      const isStuck = awaited > this.#delivered();
      if (isStuck) for (const watch of this.#watches) watch.requestProgress();
      this.#nudgeAfter(isStuck ? Math.min(delayMs * 4, LAST_NUDGE_MS) : FIRST_NUDGE_MS, oldest.revision);
    }, delayMs);
  }
}
