import { statfsSync, statSync } from 'node:fs';
import { constants } from 'node:os';
import { dirname } from 'node:path';
import type { Clock } from '../../runtime/clock.ts';
import type { Logger } from '../../runtime/logger.ts';
import type { Journal, JournalBounds, JournalRecord, JournalUpdate } from '../local/journal.ts';
import { StallMonitor } from '../stall-monitor.ts';
import { StoreError } from '../store.ts';
import { syncFolder } from './folder.ts';
import { decodeRecord, encodeRecord, HEADER_POSITION, previousOf } from './format.ts';
import { type Database, encodeHeader, openDatabase, readHeader, readRevision } from './lmdb.ts';

/** Mapped pages count as resident memory until the file is closed, so it is reopened after this much traffic. */
const REOPEN_BYTES = 16 << 20;
/** A read or removal out of sequence makes the kernel map about this much around it. */
const SEEK_BYTES = 64 << 10;
const NEARBY_POSITIONS = 100;
const REPLAY_PAGE_RECORDS = 2000;

const { ENOSPC, EDQUOT, EFBIG, EIO } = constants.errno;
const NEARLY_FULL_BYTES = 1 << 20;

const BLOCK_BYTES = 256 << 10;

/** Copies buffers end to end into large blocks. Node's own pool would waste a quarter of its memory on values of a Pod's size. */
function blockCopier(): (bytes: Buffer) => Buffer {
  let block = Buffer.alloc(0);
  let used = 0;
  return (bytes) => {
    if (bytes.length > BLOCK_BYTES / 8) return Buffer.from(bytes);
    if (used + bytes.length > block.length) [block, used] = [Buffer.allocUnsafeSlow(BLOCK_BYTES), 0];
    block.set(bytes, used);
    used += bytes.length;
    return block.subarray(used - bytes.length, used);
  };
}

/** The journal in one LMDB file. */
export class DiskJournal implements Journal {
  readonly bounds: JournalBounds;
  readonly #path: string;
  readonly #log: Logger;
  readonly #stalls: StallMonitor;
  /** The live records that replay met, until their first read: the cache then fills without seeking all over the file. */
  readonly #preloaded = new Map<number, JournalRecord>();
  #open: Database | undefined;
  #compacted: number;
  #trafficBytes = 0;
  #lastVisited = 0;
  /** A handle that has written closes only after a wait, so only `apply` can reopen it to any effect. */
  #hasWritten = false;
  #reopening: Promise<void> | undefined;
  #lastFailure: StoreError | undefined;

  constructor(path: string, clock: Clock, log: Logger) {
    this.#path = path;
    this.#log = log;
    this.#stalls = new StallMonitor(clock, log, path);
    try {
      this.bounds = this.#readBounds();
    } catch (error) {
      void this.close();
      throw error;
    }
    this.#compacted = this.bounds.compacted;
  }

  get #database(): Database {
    this.#open ??= openDatabase(this.#path);
    return this.#open;
  }

  #readBounds(): JournalBounds {
    const header = readHeader(this.#database, this.#path);
    if (header) return { revision: readRevision(this.#database, header), compacted: header.compacted };
    this.#database.transactionSync(() => this.#database.putSync(HEADER_POSITION, encodeHeader(1)));
    syncFolder(dirname(this.#path));
    return { revision: 1, compacted: 1 };
  }

  /** Goes from the last record to the first, so that those that have been replaced are known, and never copied. */
  replay(visit: (record: JournalRecord) => void): void {
    const replaced = new Set<number>();
    const keep = blockCopier();
    for (let start = this.bounds.revision; start > HEADER_POSITION; ) {
      const page = [...this.#database.getKeys({ start, end: HEADER_POSITION, reverse: true, limit: REPLAY_PAGE_RECORDS })];
      for (const position of page) {
        const lent = this.#borrow(position) as Buffer;
        replaced.add(previousOf(lent));
        if (replaced.delete(position)) continue;
        const record = decodeRecord(position, keep(lent));
        if (record.value) this.#preloaded.set(position, record);
        visit(record);
      }
      start = (page.at(-1) ?? HEADER_POSITION) - 1;
    }
  }

  read(position: number): JournalRecord | undefined {
    if (position === HEADER_POSITION) return undefined;
    const preloaded = this.#preloaded.get(position);
    if (this.#preloaded.delete(position)) return preloaded;
    const lent = this.#borrow(position);
    return lent && decodeRecord(position, Buffer.from(lent));
  }

  /** The bytes last until the next read. */
  #borrow(position: number): Buffer | undefined {
    if (this.#trafficBytes > REOPEN_BYTES && !this.#hasWritten) this.#reopen();
    const lent = this.#database.getBinaryFast(position);
    if (!lent) return undefined;
    this.#countVisit(position, lent.length);
    // LMDB lends one long buffer, whose `length` it overrides.
    return Buffer.from(lent.buffer, lent.byteOffset, lent.length);
  }

  #countVisit(position: number, bytes: number): void {
    this.#trafficBytes += bytes + (Math.abs(position - this.#lastVisited) > NEARBY_POSITIONS ? SEEK_BYTES : 0);
    this.#lastVisited = position;
  }

  /** A read that comes before the old handle has closed opens the new one early, which is safe but frees nothing. */
  #reopen(): void {
    this.#trafficBytes = 0;
    this.#hasWritten = false;
    this.#reopening = this.#open?.close();
    this.#open = undefined;
  }

  async apply({ added, removed, compacted }: JournalUpdate): Promise<void> {
    if (this.#trafficBytes > REOPEN_BYTES) this.#reopen();
    await this.#reopening;
    this.#hasWritten = true;
    this.#stalls.asked();
    try {
      const database = this.#database;
      const records = added.map((record) => [record.position, encodeRecord(record)] as const);
      await database.batch(() => {
        for (const position of removed) void database.remove(position);
        for (const [position, bytes] of records) void database.put(position, bytes);
        if (compacted !== this.#compacted) void database.put(HEADER_POSITION, encodeHeader(compacted));
      });
      this.#compacted = compacted;
      for (const position of removed.toSorted((left, right) => left - right)) {
        this.#preloaded.delete(position);
        this.#countVisit(position, 0);
      }
      for (const [, bytes] of records) this.#trafficBytes += bytes.length;
      this.#noteOutcome(undefined);
    } catch (error) {
      // The library tells the reason through a second promise.
      const { commitError = Promise.reject(error) } = error as { commitError?: Promise<never> };
      const failure = await commitError.catch((cause: Error) => this.#explain(cause));
      this.#noteOutcome(failure);
      throw failure;
    } finally {
      this.#stalls.answered();
    }
  }

  #explain(cause: Error & { code?: number }): StoreError {
    // LMDB reports a write that only partly fitted as EIO.
    const isFull = cause.code === EIO ? this.#isNearlyFull() : [ENOSPC, EDQUOT, EFBIG].includes(cause.code ?? 0);
    if (isFull)
      return new StoreError('full', 'The disk of the store is full: free some space, and writes will work again', { cause });
    return new StoreError('unknown', `The store could not write to its disk: ${cause.message}`, { cause });
  }

  #isNearlyFull(): boolean {
    const { bavail, bsize } = statfsSync(this.#path);
    return bavail * bsize < NEARLY_FULL_BYTES;
  }

  #noteOutcome(failure: StoreError | undefined): void {
    if (failure?.kind === this.#lastFailure?.kind) return;
    if (failure) this.#log.error('The store refuses writes', { path: this.#path, err: failure.message });
    else this.#log.info('The store accepts writes again', { path: this.#path });
    this.#lastFailure = failure;
  }

  sizeBytes(): number {
    return statSync(this.#path).size;
  }

  /** A full disk is no failure here: reads still work, and a restart would not help. */
  async checkHealth(): Promise<void> {
    if (this.#stalls.isStalled) throw new StoreError('unavailable', 'The disk of the store has stalled');
    if (this.#lastFailure?.kind === 'unknown') throw this.#lastFailure;
  }

  async close(): Promise<void> {
    this.#preloaded.clear();
    this.#reopen();
    await this.#reopening;
  }
}
