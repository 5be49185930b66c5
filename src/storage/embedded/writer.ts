// Commits to a store's file through LMDB: the records in their frames, and a new seal after them.
import { statfsSync } from 'node:fs';
import { constants } from 'node:os';
import { dirname } from 'node:path';
import type { JournalUpdate } from '../local/journal.ts';
import { StoreError } from '../store.ts';
import {
  addToDigest,
  checksumOf,
  ECHO_DISTANCE,
  encodeSeal,
  frameRecord,
  HEADER,
  HEADER_POSITION,
  positionOf,
  type Seal,
  saltOf,
} from './format.ts';
import { type Database, openDatabase } from './lmdb.ts';

/** The pages that LMDB has mapped count as resident memory until the file is closed, so it is closed after this much traffic. */
const REOPEN_BYTES = 4 << 20;
/** A removal out of sequence makes the kernel map about this much around it. */
const SEEK_BYTES = 64 << 10;
const NEARBY_POSITIONS = 100;

const { ENOSPC, EDQUOT, EFBIG, EIO } = constants.errno;
const NEARLY_FULL_BYTES = 1 << 20;

export class StoreWriter {
  /** Of the last commit. Its revision is 0 in a file that has had none. */
  seal: Seal;
  /** Of the record at the seal's revision, or 0. */
  lastChecksum = 0;
  readonly #path: string;
  readonly #salt: number;
  /** The `previous` of the latest records, by position modulo the distance. */
  #previous = new Array<number>(ECHO_DISTANCE).fill(0);
  #database: Database | undefined;
  #trafficBytes = 0;

  constructor(path: string, seal: Seal) {
    this.#path = path;
    this.seal = seal;
    this.#salt = saltOf(seal.storeId);
  }

  /** Takes note of a record that the file holds already, for the echoes of the next ones. */
  recall(position: number, previous: number): void {
    if (position > this.seal.revision - ECHO_DISTANCE) this.#previous[position % ECHO_DISTANCE] = previous;
  }

  get isDueForRest(): boolean {
    return this.#trafficBytes > REOPEN_BYTES;
  }

  /** Opens the file if need be, before it returns. Rejects with a `StoreError`. */
  async write({ added, removed, ended, compacted }: JournalUpdate): Promise<void> {
    const before = this.seal;
    const previous = this.#previous.slice();
    let { keys, digest } = before;
    const frames = added.map((record) => {
      const slot = record.position % ECHO_DISTANCE;
      const framed = frameRecord(record, previous[slot] as number, this.#salt);
      previous[slot] = record.previous;
      if (record.value) {
        keys++;
        digest = addToDigest(digest, record.position);
      }
      return framed;
    });
    keys -= ended.length;
    digest = ended.reduce(addToDigest, digest);
    const revision = Math.max(added.at(-1)?.position ?? before.revision, compacted);
    const seal = { storeId: before.storeId, revision, compacted, keys, digest };
    try {
      this.#database ??= openDatabase(this.#path);
      const database = this.#database;
      await database.batch(() => {
        if (before.revision === 0) void database.put(HEADER_POSITION, HEADER);
        // Nearly always the first record takes the old seal's place.
        else if (added[0]?.position !== before.revision + 1) void database.remove(before.revision + 1);
        for (const position of removed) void database.remove(position);
        for (const framed of frames) void database.put(positionOf(framed), framed);
        void database.put(revision + 1, encodeSeal(seal, this.#salt));
      });
    } catch (error) {
      // The library tells the reason through a second promise.
      const { commitError = Promise.reject(error) } = error as { commitError?: Promise<never> };
      throw await commitError.catch((cause: Error) => this.#explain(cause));
    }
    this.seal = seal;
    this.#previous = previous;
    if (revision !== before.revision)
      this.lastChecksum = added.at(-1)?.position === revision ? checksumOf(frames.at(-1) as Buffer) : 0;
    this.#countTraffic(frames, removed);
  }

  #countTraffic(frames: readonly Buffer[], removed: readonly number[]): void {
    for (const { length } of frames) this.#trafficBytes += length;
    let last = 0;
    for (const position of removed.toSorted((left, right) => left - right)) {
      if (position - last > NEARBY_POSITIONS) this.#trafficBytes += SEEK_BYTES;
      last = position;
    }
  }

  #explain(cause: Error & { code?: number; errno?: number }): StoreError {
    const code = cause.errno ? -cause.errno : (cause.code ?? 0);
    // LMDB reports a write that only partly fitted as EIO.
    const isFull = code === EIO ? this.#isNearlyFull() : [ENOSPC, EDQUOT, EFBIG].includes(code);
    if (isFull)
      return new StoreError('full', 'The disk of the store is full: free some space, and writes will work again', { cause });
    return new StoreError('unknown', `The store could not write to its disk: ${cause.message}`, { cause });
  }

  #isNearlyFull(): boolean {
    const { bavail, bsize } = statfsSync(dirname(this.#path));
    return bavail * bsize < NEARLY_FULL_BYTES;
  }

  /** Closes the file. A later write opens it again. */
  async rest(): Promise<void> {
    const database = this.#database;
    this.#database = undefined;
    this.#trafficBytes = 0;
    await database?.close();
  }
}
