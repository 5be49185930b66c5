// Everything in one store, as bytes in memory. Only the store's change feed updates it.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Cancellable } from '../../base/caller.ts';
import { internalError, messageOf } from '../../base/errors.ts';
import type { Logger } from '../../base/log/logger.ts';
import { type Clock, every } from '../../base/runtime/clock.ts';
import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import { owned } from '../../model/codec/own-copy.ts';
import { prefixOf, ROOT } from '../keys.ts';
import type { Change, CommitResult, Store, StoredValue, Write } from '../store.ts';
import { Collection } from './collection.ts';
import { Entry, type Memo } from './entry.ts';
import { Residence } from './residence.ts';

export { ROOT };

const PAGE_LENGTH = 2000;
const PAGE_BYTES = 8 << 20;
const TRIM_INTERVAL_MS = 60_000;
const RELOAD_PAUSE_MS = 1000;
/** How long a start waits for a shared store, as kube-apiserver does. */
const START_PATIENCE_MS = 20_000;
/** No request can delete it, so a store that has lost it has lost the cluster. */
const FOUNDATION = `${ROOT}namespaces/kube-system`;

export class Cache {
  readonly store: Store;
  /** Every change up to this revision has been applied. */
  revision = 0;
  /** No collection has history from before this revision. */
  #horizon = 0;
  /** As in `Collection`. */
  #floor = 0;
  /** Undefined when every value is held in memory. */
  readonly residence: Residence | undefined;
  readonly #clock: Clock;
  readonly log: Logger;
  readonly #collections = new Map<string, Collection>();
  readonly #awaitingProgress = new Set<() => void>();
  /** What writers already know about the bytes that they are committing, by key. */
  readonly #expected = new Map<string, { bytes: Buffer; memo: Memo }>();
  readonly #closing = new AbortController();
  #unfollow: (() => void) | undefined;

  private constructor(store: Store, clock: Clock, log: Logger) {
    this.store = store;
    this.residence = store.peek && new Residence(store.peek);
    this.#clock = clock;
    this.log = log;
  }

  static async open(store: Store, clock: Clock, log: Logger): Promise<Cache> {
    const cache = new Cache(store, clock, log);
    const answer = (): Promise<void> | undefined => store.catchUp({ signal: AbortSignal.timeout(START_PATIENCE_MS) });
    await answer();
    await cache.#load();
    // A feed that cannot be had must stop the start, and not make every write wait.
    await answer();
    const stopTrimming = every(clock, TRIM_INTERVAL_MS, () => {
      for (const collection of cache.#collections.values()) collection.trim(clock.now());
    });
    cache.#closing.signal.addEventListener('abort', stopTrimming);
    return cache;
  }

  collection(prefix: string): Collection {
    let collection = this.#collections.get(prefix);
    if (!collection) {
      collection = new Collection(prefix, this.store, this.residence, this.#horizon, this.#floor);
      this.#collections.set(prefix, collection);
    }
    return collection;
  }

  record(key: string): Entry | undefined {
    const prefix = prefixOf(key);
    return this.collection(prefix).get(key.slice(prefix.length));
  }

  /** The records under a prefix such as `/registry/masterleases/`. */
  records(prefix: string): Entry[] {
    return this.collection(prefix).range();
  }

  /** A resource that rests encrypted is written in plain text only when a configuration says so. */
  #refusePlainText({ key, value }: Write): void {
    const collection = this.collection(prefixOf(key));
    const locked = value && collection.unreadable.size > 0 && !this.store.isConfiguredFor?.(key) && collection.findLocked();
    if (!locked) return;
    throw internalError(
      `${collection.prefix}${locked} is stored encrypted, and this object would be stored in plain text: ` +
        'start the server with the --encryption-provider-config that names their resource',
    );
  }

  async commit(writes: readonly Write[], caller?: Cancellable): Promise<CommitResult> {
    for (const write of writes) this.#refusePlainText(write);
    return this.store.commit(writes, caller);
  }

  /** Commits one key, and has its entry start out with `memo`, which spares decoding what was just encoded. */
  async commitKnown(write: Write, memo: Memo, caller: Cancellable): Promise<CommitResult> {
    this.#refusePlainText(write);
    const known = { bytes: write.value as Buffer, memo };
    this.#expected.set(write.key, known);
    try {
      return await this.store.commit([write], caller);
    } finally {
      if (this.#expected.get(write.key) === known) this.#expected.delete(write.key);
    }
  }

  /** Resolves to whether the cache has got to `revision` within the time. */
  reach(revision: number, timeoutMs: number): Promise<boolean> {
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        this.#awaitingProgress.delete(check);
        resolve(this.revision >= revision);
      };
      const check = (): void => {
        if (this.revision >= revision) finish();
      };
      const timer = setTimeout(finish, timeoutMs).unref();
      this.#awaitingProgress.add(check);
      check();
    });
  }

  /** Forgets all history, and ends the watches that rely on it. New ones may start from `floor` on. */
  forgetHistory(floor = this.revision): void {
    this.#horizon = this.revision;
    this.#floor = floor;
    for (const collection of this.#collections.values()) collection.forgetHistory(this.revision, floor);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.store.close();
    this.#unfollow?.();
  }

  /** Visits every key, in pages that all show the revision that it gives. */
  async #readAll(mayAbridge: boolean, visit: (stored: StoredValue) => void): Promise<number> {
    const options = {
      limit: PAGE_LENGTH,
      maxBytes: PAGE_BYTES,
      mayAbridge: mayAbridge && !!this.residence,
      signal: this.#closing.signal,
    };
    for (let page = await this.store.range(ROOT, options); ; ) {
      const { revision, values } = page;
      for (const stored of values) visit(stored);
      if (!page.hasMore) return revision;
      if (shouldYield()) await nextTurn();
      page = await this.store.range(ROOT, { ...options, revision, from: `${values.at(-1)?.key}\0` });
    }
  }

  /** Reads the whole store, and follows it from there. */
  async #load(): Promise<void> {
    const isFirst = this.revision === 0;
    const values: StoredValue[] = [];
    const revision = await this.#readAll(isFirst, (stored) => {
      if (!isFirst) return void values.push(stored);
      const prefix = prefixOf(stored.key);
      const id = stored.key.slice(prefix.length);
      this.collection(prefix).replace(id, new Entry(id, stored.value, stored.revision, stored.problem, stored.size));
    });
    if (!isFirst) {
      if (this.record(FOUNDATION) && !values.some(({ key }) => key === FOUNDATION)) {
        throw new Error('it no longer holds this cluster. Restore its data, or restart the server to begin an empty cluster');
      }
      // Watches end first, as net changes are not the changes that they were promised.
      this.forgetHistory();
      for (const change of this.#differencesFrom(values, revision)) this.#apply(change);
    }
    // A store that was restored from a backup may have gone back.
    this.revision = revision;
    this.#advance(revision);
    // Watches resume across a restart, but not from before the cluster began.
    this.forgetHistory(isFirst && this.#collections.size > 0 ? 0 : revision);
    this.#unfollow = this.store.follow(revision, {
      onChanges: (changes, reached) => {
        for (const change of changes) this.#apply(change);
        this.#advance(reached);
      },
      onLost: (error) => void this.#reload(error),
    });
  }

  async #reload(cause: Error): Promise<void> {
    this.log.warn('The change feed was lost, so the store is read again', { err: cause.message });
    for (let reported = ''; !this.#closing.signal.aborted; ) {
      try {
        return await this.#load();
      } catch (error) {
        if (messageOf(error) !== reported)
          this.log.warn('Reading the store failed, and will be tried again', { err: messageOf(error) });
        reported = messageOf(error);
        await sleep(RELOAD_PAUSE_MS, undefined, { ref: false });
      }
    }
  }

  #differencesFrom(values: readonly StoredValue[], revision: number): Change[] {
    const keys = new Set(values.map(({ key }) => key));
    const deletions = [...this.#collections.values()]
      .flatMap((collection) => collection.range().map(({ id }) => collection.prefix + id))
      .filter((key) => !keys.has(key))
      .map((key) => ({ key, value: undefined, revision }));
    const isKnown = (value: StoredValue): boolean => {
      const entry = this.record(value.key);
      return entry?.revision === value.revision && entry.bytes.equals(value.value) && entry.problem === value.problem;
    };
    return [...values.filter((value) => !isKnown(value)), ...deletions];
  }

  #apply({ key, value, revision, problem }: Change): void {
    const prefix = prefixOf(key);
    const collection = this.collection(prefix);
    const spelled = key.slice(prefix.length);
    // All revisions of a key share one string.
    const id = collection.get(spelled)?.id ?? spelled;
    const known = this.#expected.get(key);
    // The feed of etcd or of an encrypted store brings a copy, and the memo holds the original.
    const current = value && new Entry(id, known?.bytes.equals(value) ? known.bytes : owned(value), revision, problem);
    if (known && current?.held === known.bytes) {
      current.memo = known.memo;
      this.#expected.delete(key);
    }
    const previous = collection.replace(id, current);
    if (!current && !previous) return;
    const event = { revision, current, previous };
    collection.history.add(event, this.#clock.now());
    for (const observer of collection.observers) {
      try {
        observer.onEvent(event);
      } catch (error) {
        this.log.error('An observer of the cache failed', { key, err: messageOf(error) });
      }
    }
  }

  #advance(revision: number): void {
    this.revision = Math.max(this.revision, revision);
    for (const check of this.#awaitingProgress) check();
  }
}
