import { fstatSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import type { Logger } from '../../base/log/logger.ts';
import type { Clock } from '../../base/runtime/clock.ts';
import type { Journal, JournalBounds, JournalRecord, JournalUpdate } from '../local/journal.ts';
import { StallMonitor } from '../stall-monitor.ts';
import { HELD_BYTES, SMALL_VALUE_BYTES, StoreError } from '../store.ts';
import { Damage, decodeRecord, FRAME_BYTES, HEADER_POSITION, previousOf, type Seal, STORE_FILE, valueStartOf } from './format.ts';
import { type Marker, OpenMarker } from './marker.ts';
import { StoreReader } from './reader.ts';
import { Cursor } from './tree.ts';
import { StoreWriter } from './writer.ts';

const BLOCK_BYTES = 256 << 10;
/** Enough of a value to tell its encoding by. */
const ABRIDGED_BYTES = 16;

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

/** The journal in a folder's store. It writes only while the file is where it was, and as it was left. */
export class DiskJournal implements Journal {
  readonly bounds: JournalBounds;
  readonly isOnDisk = true;
  readonly #path: string;
  readonly #log: Logger;
  readonly #stalls: StallMonitor;
  readonly #reader: StoreReader;
  readonly #writer: StoreWriter;
  readonly #marker: OpenMarker;
  /** Each key's newest record at opening, until its first read: the cache then fills without seeking all over the file. */
  readonly #preloaded = new Map<number, JournalRecord>();
  /** LMDB's number for the last commit. */
  #transaction: number;
  /** Reads the last commit, whose pages LMDB leaves alone while it writes the next. */
  #cursor: Cursor | undefined;
  /** The file as the last commit left it. */
  #left: Stats;
  #isWriting = false;
  /** Records up to here may be gone. It moves before a commit, which a read can see before it is confirmed. */
  #compacted: number;
  /** Once set, nothing more is written. */
  #damage: StoreError | undefined;
  #lastFailure: StoreError | undefined;

  /** Checks the whole store, which must have a seal, and takes the reader over. Throws a `Damage`. */
  constructor(directory: string, reader: StoreReader, clock: Clock, log: Logger) {
    this.#path = join(directory, STORE_FILE);
    this.#log = log;
    this.#stalls = new StallMonitor(clock, log, this.#path);
    this.#reader = reader;
    this.bounds = reader.summary;
    this.#compacted = reader.summary.compacted;
    this.#writer = new StoreWriter(this.#path, reader.summary.seal as Seal);
    this.#writer.lastChecksum = reader.checksumAt(reader.summary.revision);
    this.#left = fstatSync(reader.file.descriptor);
    this.#transaction = reader.file.metas()[0].transaction;
    // Values that last equally long share blocks: a block is freed only when all of its values are.
    const [keepSmall, keepLarge, keepStart] = [blockCopier(), blockCopier(), blockCopier()];
    let room = HELD_BYTES;
    for (const group of reader.records()) {
      for (const { position, bytes, isNewest } of group) {
        this.#writer.recall(position, previousOf(bytes, FRAME_BYTES));
        if (!isNewest) continue;
        const valueStart = valueStartOf(bytes, FRAME_BYTES) ?? bytes.length;
        const size = bytes.length - valueStart;
        if (size > SMALL_VALUE_BYTES) room -= size;
        const keep = size > SMALL_VALUE_BYTES ? keepLarge : keepSmall;
        const isWhole = size <= SMALL_VALUE_BYTES || room >= 0;
        const record = decodeRecord(
          position,
          isWhole ? keep(bytes) : keepStart(bytes.subarray(0, valueStart + ABRIDGED_BYTES)),
          FRAME_BYTES,
        );
        this.#preloaded.set(position, isWhole ? record : Object.assign(record, { size }));
      }
    }
    this.#marker = new OpenMarker(directory);
    this.#updateMarker();
  }

  replay(visit: (record: JournalRecord) => void): void {
    for (const record of this.#preloaded.values()) visit(record);
  }

  read(position: number, mayAbridge = false): JournalRecord | undefined {
    if (position === HEADER_POSITION || position > this.#writer.seal.revision) return undefined;
    const preloaded = this.#preloaded.get(position);
    if (this.#preloaded.delete(position) && (mayAbridge || preloaded?.size === undefined)) return preloaded;
    try {
      this.#cursor ??= new Cursor(this.#reader.file, this.#reader.file.metas()[0]);
      const bytes = this.#cursor.get(position);
      if (!bytes && position > this.#compacted) throw new Damage(`record ${position} is missing`);
      return bytes && this.#reader.decode({ position, bytes: Buffer.from(bytes) });
    } catch (error) {
      throw error instanceof Damage ? this.#condemn(error.message) : error;
    }
  }

  async apply(update: JournalUpdate): Promise<void> {
    this.#stalls.asked();
    try {
      if (this.#writer.isDueForRest) await this.#writer.rest();
      if (this.#isTouched()) this.#requireUnchanged();
      this.#isWriting = true;
      this.#compacted = update.compacted;
      await this.#writer.write(update);
      this.#confirm();
      for (const position of update.removed) this.#preloaded.delete(position);
      this.#noteOutcome(undefined);
    } catch (error) {
      // A commit that failed has touched the file too.
      if (this.#isWriting) this.#left = fstatSync(this.#reader.file.descriptor);
      if (error instanceof StoreError) this.#noteOutcome(error);
      throw error;
    } finally {
      this.#isWriting = false;
      this.#stalls.answered();
    }
  }

  /** Runs when a commit has been flushed, and before it is acknowledged. */
  #confirm(): void {
    const { file } = this.#reader;
    const now = fstatSync(file.descriptor);
    if (now.size < this.#left.size || !file.hasMetaOf(this.#transaction)) throw this.#condemn('another program wrote to it');
    this.#transaction++;
    this.#left = now;
    this.#cursor = undefined;
    this.#updateMarker();
  }

  get #progress(): Marker {
    const { seal, lastChecksum } = this.#writer;
    return { storeId: seal.storeId, revision: seal.revision, record: lastChecksum };
  }

  #updateMarker(): void {
    try {
      this.#marker.update(this.#progress);
    } catch {
      // The commit stands, and a marker may lag. `#mendMarker` reports what is wrong with it.
    }
  }

  #mendMarker(): void {
    try {
      this.#marker.mend(this.#progress);
    } catch (error) {
      this.#log.error("The data folder's marker cannot be written", { path: this.#path, err: messageOf(error) });
    }
  }

  /** Whether another program may have written to the file. Throws if it is known to be damaged, or is not in its place. */
  #isTouched(): boolean {
    if (this.#damage) throw this.#damage;
    const now = statSync(this.#path, { throwIfNoEntry: false });
    if (now?.ino !== this.#left.ino || now.dev !== this.#left.dev) {
      throw new StoreError(
        'unavailable',
        `${this.#path} was ${now ? 'replaced' : 'moved or removed'} under the running server, so writes are refused. ` +
          'Put it back and they work again. If it is gone for good, restore a snapshot',
      );
    }
    return !this.#isWriting && (now.mtimeMs !== this.#left.mtimeMs || now.size !== this.#left.size);
  }

  /** A new time of modification may be only a backup tool's doing, so the contents decide. */
  #requireUnchanged(): void {
    const left = fstatSync(this.#reader.file.descriptor);
    let reader: StoreReader | undefined;
    try {
      reader = new StoreReader(this.#path);
      for (const _ of reader.records());
      const isSame = JSON.stringify(reader.summary.seal) === JSON.stringify(this.#writer.seal);
      if (reader.flaw || !isSame || reader.file.metas()[0].transaction !== this.#transaction) {
        throw new Damage(reader.flaw ?? 'another program wrote to it');
      }
      this.#left = left;
    } catch (error) {
      throw this.#condemn(messageOf(error));
    } finally {
      reader?.file.close();
    }
  }

  #condemn(reason: string): StoreError {
    this.#damage ??= new StoreError(
      'unavailable',
      `${this.#path} was damaged under the running server (${reason}), so writes are refused. ` +
        'Stop the server, and run "pinnace verify" on its folder',
    );
    this.#noteOutcome(this.#damage);
    return this.#damage;
  }

  #noteOutcome(failure: StoreError | undefined): void {
    if (failure?.message === this.#lastFailure?.message) return;
    if (failure) this.#log.error('The store refuses writes', { path: this.#path, err: failure.message });
    else this.#log.info('The store accepts writes again', { path: this.#path });
    this.#lastFailure = failure;
  }

  sizeBytes(): number {
    return this.#left.size;
  }

  /** A full disk is no failure here: reads still work, and a restart would not help. */
  async checkHealth(): Promise<void> {
    if (this.#stalls.isStalled) throw new StoreError('unavailable', 'The disk of the store has stalled');
    try {
      if (this.#isTouched()) this.#requireUnchanged();
    } catch (error) {
      if (error instanceof StoreError) this.#noteOutcome(error);
      throw error;
    }
    if (!this.#isWriting) this.#mendMarker();
    if (this.#lastFailure?.kind === 'unknown') throw this.#lastFailure;
  }

  async close(): Promise<void> {
    this.#preloaded.clear();
    this.#stalls.stop();
    await this.#writer.rest();
    // Only a folder that still holds this store gets its marker back.
    if (statSync(this.#path, { throwIfNoEntry: false })?.ino === this.#left.ino) this.#mendMarker();
    this.#marker.close();
    this.#reader.file.close();
  }
}
