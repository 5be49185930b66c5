// Reads a whole store, of either format, and proves that nothing in it is wrong or missing. It changes no file, and a
// server may be writing meanwhile.
import type { JournalRecord } from '../local/journal.ts';
import {
  addToDigest,
  checksumOf,
  Damage,
  decodeRecord,
  decodeSeal,
  FORMAT,
  FRAME_BYTES,
  HEADER,
  HEADER_POSITION,
  isIntact,
  isWrite,
  previousOf,
  type Seal,
  saltOf,
  valueStartOf,
} from './format.ts';
import { PageLedger } from './free-pages.ts';
import { type Meta, PageFile } from './pages.ts';
import { Cursor, type Entry, readChunk, readChunks, undisturbed } from './tree.ts';

/** A running server compacted past the revision that was being read. Nothing is damaged: read again. */
export class Overtaken extends Error {
  constructor() {
    super('the server compacts the store faster than it can be read: raise --etcd-compaction-interval, or try at a quieter time');
  }
}

export class UnknownFormat extends Error {}

export interface Summary {
  readonly revision: number;
  readonly compacted: number;
  /** Format 1 has none. */
  readonly seal: Seal | undefined;
}

export interface Found extends Entry {
  /** Whether it is its key's newest record, which may be a deletion. */
  readonly isNewest: boolean;
}

/** What the header of a store in format 1 says. Undefined for any other header, unless it names a later format. */
export function compactedOfFormat1(header: Buffer | undefined): number | undefined {
  const [, format, compacted] = /^\{"format":(\d+)(?:,"compacted":(\d+)\}$)?/.exec(header?.toString('latin1') ?? '') ?? [];
  if (Number(format) > FORMAT) {
    throw new UnknownFormat(`its store has format ${format}, and this release reads up to format ${FORMAT}: use a newer Pinnace`);
  }
  return format === '1' && compacted ? Number(compacted) : undefined;
}

function summarize(file: PageFile, meta: Meta): Summary {
  const { entries, holes } = readChunk(file, meta, Number.MAX_SAFE_INTEGER, 1);
  const [last] = entries;
  if (holes[0] || !last) throw new Damage(holes[0]?.reason ?? 'it holds no records');
  const seal = decodeSeal(last.position, last.bytes);
  if (seal) return { revision: seal.revision, compacted: seal.compacted, seal };
  const compacted = compactedOfFormat1(new Cursor(file, meta).get(HEADER_POSITION));
  if (compacted === undefined) throw new Damage('its first or last record is damaged');
  // The last record may be a deletion that has been compacted away.
  return { revision: Math.max(last.position, compacted), compacted, seal: undefined };
}

/** Every method throws a `Damage` at the first thing that is wrong. */
export class StoreReader {
  readonly file: PageFile;
  /** The state that is read: the store's at opening. */
  readonly summary: Summary;
  /** Where a record begins in the bytes of an entry. */
  readonly recordStart: number;
  /** After `records`: what is wrong with LMDB's own bookkeeping, though every record is sound. */
  flaw: string | undefined;
  readonly #salt: number;

  constructor(path: string) {
    this.file = new PageFile(path);
    try {
      this.summary = this.#look((meta) => summarize(this.file, meta));
    } catch (error) {
      this.file.close();
      throw error;
    }
    this.recordStart = this.summary.seal ? FRAME_BYTES : 0;
    this.#salt = saltOf(this.summary.seal?.storeId ?? '');
  }

  /** Reads until no writer has disturbed it. Only then does a `Damage` count. */
  #look<T>(read: (meta: Meta) => T): T {
    for (;;) {
      const outcome = undisturbed(this.file, (meta) => {
        try {
          return { value: read(meta) };
        } catch (error) {
          return { error };
        }
      });
      if (outcome && 'error' in outcome) throw outcome.error;
      if (outcome) return outcome.value;
    }
  }

  /** The checksum that the record at a position bears, or 0 if it is gone. */
  checksumAt(position: number): number {
    return this.#look((meta) => {
      const bytes = new Cursor(this.file, meta).get(position);
      return bytes ? checksumOf(this.#checked(position, bytes)) : 0;
    });
  }

  #checked(position: number, bytes: Buffer): Buffer {
    const isSound = this.summary.seal ? isIntact(bytes, position, this.#salt) : valueStartOf(bytes) !== undefined;
    if (!isSound) throw new Damage(`record ${position} is damaged`);
    return bytes;
  }

  decode({ position, bytes }: Entry): JournalRecord {
    return decodeRecord(position, this.#checked(position, bytes), this.recordStart);
  }

  /**
   * Every record, in groups, from the last to the first. A group's bytes last until the next is asked for.
   * That none is missing is known only at the end.
   */
  *records(): Generator<Found[]> {
    const { file, recordStart } = this;
    const { revision, compacted, seal } = this.summary;
    const [meta, older] = file.metas();
    const ledger = new PageLedger(file, meta);
    const replaced = new Set<number>();
    let [expected, keys, digest, entryCount, hasHeader] = [revision, 0, 0, seal ? 1 : 0, false];
    // Reads the page of the seal too, for the ledger.
    for (const { entries, holes } of readChunks(file, revision + 1)) {
      if (holes[0]) throw new Damage(holes[0].reason);
      const group: Found[] = [];
      for (const { position, bytes } of entries) {
        if (position > revision) continue;
        entryCount++;
        if (position < expected && expected > compacted) this.#requireCompacted(expected);
        expected = position - 1;
        if (position === HEADER_POSITION) {
          hasHeader = !seal || bytes.equals(HEADER);
          continue;
        }
        const previous = previousOf(this.#checked(position, bytes), recordStart);
        if (previous !== 0) replaced.add(previous);
        const isNewest = !replaced.delete(position);
        if (isNewest && isWrite(bytes, recordStart)) {
          keys++;
          digest = addToDigest(digest, position);
        }
        group.push({ position, bytes, isNewest });
      }
      yield group;
    }
    if (!hasHeader) throw new Damage('its first record is damaged');
    const isComplete = seal?.keys === keys && seal.digest === digest;
    if (!isComplete && this.#compactedNow() > revision) throw new Overtaken();
    if (seal && !isComplete) throw new Damage(`it should hold ${seal.keys} keys, and its ${keys} are not those`);
    this.#checkBookkeeping(meta, older, ledger, entryCount);
  }

  #compactedNow(): number {
    return this.#look((meta) => summarize(this.file, meta)).compacted;
  }

  #requireCompacted(missing: number): void {
    if (missing > this.#compactedNow()) throw new Damage(`record ${missing} is missing`);
  }

  /** It can be judged only in a file that has stood still. */
  #checkBookkeeping(meta: Meta, older: Meta, ledger: PageLedger, entryCount: number): void {
    const { file, summary } = this;
    const hasStoodStill = (): boolean =>
      this.#look((now) => summarize(file, now).revision === summary.revision && now.transaction === meta.transaction);
    let flaw: Damage | undefined;
    try {
      if (entryCount !== meta.main.entries) throw new Damage(`it counts ${meta.main.entries} records, and has ${entryCount}`);
      // Were this the newest meta page, with a damaged number, the last commit would be lost unseen.
      if (!summary.seal && older.main.root !== undefined) file.page(older, older.main.root);
      if (summary.seal) ledger.check();
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
      flaw = error;
    } finally {
      file.onRead = undefined;
    }
    if (!flaw || !hasStoodStill()) return;
    // Without checksums and a seal, these are the only signs of lost records.
    if (!summary.seal) throw flaw;
    this.flaw = flaw.message;
  }
}
