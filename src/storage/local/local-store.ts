import type { Clock } from '../../base/runtime/clock.ts';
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
import { Batch } from './batch.ts';
import { CompactionSchedule, planCompaction, weighHistory } from './compaction.ts';
import { Expiry } from './expiry.ts';
import { type Journal, type JournalRecord, storedValueOf } from './journal.ts';
import { KeyIndex } from './key-index.ts';
import { PastReader } from './past.ts';

/** Bounds the time that delivering one flush can hold the event loop. */
const MAX_COMMITS_PER_FLUSH = 500;
/** A flush takes large commits only up to this size, and small ones may pass those that are left. So none waits long for the disk. */
const MAX_LARGE_BYTES_PER_FLUSH = 4 << 20;
const LARGE_COMMIT_BYTES = 16 << 10;

export interface LocalStoreOptions {
  readonly clock: Clock;
  /** 0 keeps all history. */
  readonly compactionIntervalMs: number;
}

interface Waiter<T> {
  resolve(result: T): void;
  reject(error: unknown): void;
}

interface Commit extends Waiter<CommitResult> {
  readonly writes: readonly Write[];
}

/** A store that only this process writes to. It flushes one batch at a time, and the next batch gathers meanwhile. */
export class LocalStore implements Store {
  readonly isShared = false;
  readonly peek: Store['peek'];
  readonly #journal: Journal;
  readonly #past: PastReader;
  readonly #onClosed: (() => Promise<void>) | undefined;
  readonly #clock: Clock;
  readonly #index = new KeyIndex();
  readonly #expiry: Expiry;
  readonly #schedule: CompactionSchedule;
  readonly #listeners = new Set<FeedListener>();
  #commits: Commit[] = [];
  /** In the order of arrival. The first is being worked on. */
  readonly #compactions: (Waiter<void> & { readonly target: number })[] = [];
  #revision: number;
  #compacted: number;
  #flushing: Promise<void> | undefined;
  #closing: Promise<void> | undefined;
  #isClosed = false;

  constructor(journal: Journal, { clock, compactionIntervalMs }: LocalStoreOptions, onClosed?: () => Promise<void>) {
    this.#journal = journal;
    this.#past = new PastReader(journal);
    this.peek = journal.isOnDisk ? (key, revision) => this.#peek(key, revision) : undefined;
    this.#onClosed = onClosed;
    this.#clock = clock;
    this.#revision = journal.bounds.revision;
    this.#compacted = journal.bounds.compacted;
    this.#expiry = new Expiry(clock, (key) =>
      this.commit([{ key, value: undefined, expectedRevision: this.#index.get(key)?.revision ?? 0 }]),
    );
    journal.replay((record) => this.#remember(record));
    this.#schedule = new CompactionSchedule(clock, compactionIntervalMs, this.#revision, (revision) => {
      // The journal reports its own failures, and the next period takes up the work.
      this.compact(revision).catch(() => {});
    });
  }

  commit(writes: readonly Write[]): Promise<CommitResult> {
    return new Promise((resolve, reject) => {
      this.#requireOpen();
      this.#commits.push({ writes, resolve, reject });
      this.#flushing ??= this.#flushAll();
    });
  }

  compact(revision: number): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#requireOpen();
      this.#compactions.push({ target: Math.min(revision, this.#revision), resolve, reject });
      this.#flushing ??= this.#flushAll();
    });
  }

  async range(prefix: string, options: RangeOptions = {}): Promise<Range> {
    const { revision = this.#revision, from = prefix, limit, maxBytes = Infinity, mayAbridge } = options;
    this.#requireReadable(revision);
    let bytes = 0;
    const values: StoredValue[] = [];
    for (const head of this.#index.scan(prefix, from)) {
      let record = this.#journal.read(head.position, mayAbridge);
      while (record && record.revision > revision) record = this.#journal.read(record.previous);
      if (!record?.value) continue;
      if ((limit && values.length === limit) || bytes >= maxBytes) return { revision, values, hasMore: true };
      bytes += record.value.length;
      values.push(storedValueOf(record));
    }
    return { revision, values, hasMore: false };
  }

  async history(prefix: string, after: number, upTo: number): Promise<Past> {
    this.#requireReadable(upTo);
    return this.#past.read(prefix, after, upTo, () => this.#requireReadable(after));
  }

  #peek(key: string, revision: number): Buffer {
    if (this.#isClosed) throw closedError();
    let record = this.#journal.read(this.#index.get(key)?.position ?? 0);
    while (record && record.revision > revision) record = this.#journal.read(record.previous);
    if (record?.value && record.revision === revision) return record.value;
    throw new StoreError('unavailable', `The store no longer has ${key} at revision ${revision}`);
  }

  follow(after: number, listener: FeedListener): () => void {
    this.#requireOpen();
    if (after < this.#compacted) {
      queueMicrotask(() => listener.onLost(new CompactedError(`Revision ${after} has been compacted`)));
      return () => {};
    }
    const missed: JournalRecord[] = [];
    for (let position = after + 1; position <= this.#revision; position++) {
      missed.push(this.#journal.read(position) as JournalRecord);
    }
    if (missed.length > 0) listener.onChanges(missed, this.#revision);
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  catchUp(): undefined {
    return undefined;
  }

  async sizeBytes(): Promise<number> {
    return this.#journal.sizeBytes();
  }

  async checkHealth(): Promise<void> {
    this.#requireOpen();
    await this.#journal.checkHealth();
  }

  close(): Promise<void> {
    this.#closing ??= this.#finish();
    return this.#closing;
  }

  async #finish(): Promise<void> {
    // The rest of a compaction can wait for the next start.
    for (const { reject } of this.#compactions.splice(0)) reject(closedError());
    await this.#flushing;
    this.#schedule.stop();
    this.#expiry.stop();
    this.#isClosed = true;
    await this.#journal.close();
    await this.#onClosed?.();
  }

  #requireOpen(): void {
    if (this.#closing) throw closedError();
  }

  #requireReadable(revision: number): void {
    this.#requireOpen();
    if (revision < this.#compacted) throw new CompactedError(`Revision ${revision} has been compacted`);
    if (revision > this.#revision) throw new StoreError('unavailable', `Revision ${revision} is in the future`);
  }

  #remember(record: JournalRecord): void {
    this.#index.add(record);
    this.#expiry.track(record);
  }

  async #flushAll(): Promise<void> {
    // Lets the commits of this tick join the first batch.
    await undefined;
    while (this.#commits.length > 0 || this.#compactions.length > 0) await this.#flush();
    this.#flushing = undefined;
  }

  #takeCommits(): Commit[] {
    const taken: Commit[] = [];
    const left: Commit[] = [];
    let largeBytes = 0;
    for (const commit of this.#commits) {
      let bytes = 0;
      for (const { value } of commit.writes) bytes += value?.length ?? 0;
      const isLarge = bytes > LARGE_COMMIT_BYTES;
      const mustWait = taken.length === MAX_COMMITS_PER_FLUSH || (isLarge && largeBytes >= MAX_LARGE_BYTES_PER_FLUSH);
      (mustWait ? left : taken).push(commit);
      if (isLarge) largeBytes += bytes;
    }
    this.#commits = left;
    return taken;
  }

  /** Writes the waiting commits and a piece of compaction together. Nothing is visible until they are durable. */
  async #flush(): Promise<void> {
    const commits = this.#takeCommits();
    const batch = new Batch(this.#index, this.#revision, this.#clock.now());
    const results = commits.map(({ writes }) => batch.add(writes));
    const compactedBefore = this.#compacted;
    let historyBytes: number;
    try {
      historyBytes = weighHistory(this.#journal, batch.records);
      const { compacted, removed, deletions } = planCompaction(this.#journal, compactedBefore, this.#compactions[0]?.target ?? 0);
      this.#compacted = compacted;
      if (batch.records.length > 0 || compacted > compactedBefore) {
        await this.#journal.apply({ added: batch.records, ended: batch.ended, removed, compacted });
      }
      for (const deletion of deletions) this.#index.forget(deletion);
      if (compacted > compactedBefore) this.#past.forgetUpTo(compacted);
    } catch (error) {
      this.#compacted = compactedBefore;
      for (const { reject } of [...commits, ...this.#compactions.splice(0)]) reject(error);
      return;
    }
    this.#publish(batch, historyBytes);
    for (const [at, { resolve }] of commits.entries()) resolve(results[at] as CommitResult);
    while (this.#compactions[0] && this.#compactions[0].target <= this.#compacted) this.#compactions.shift()?.resolve();
  }

  #publish({ records, revision }: Batch, historyBytes: number): void {
    if (records.length === 0) return;
    this.#revision = revision;
    for (const record of records) this.#remember(record);
    this.#schedule.count(revision, historyBytes);
    for (const listener of [...this.#listeners]) listener.onChanges(records, revision);
  }
}

const closedError = (): StoreError => new StoreError('unavailable', 'The store is closed');
