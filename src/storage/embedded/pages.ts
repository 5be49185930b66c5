// Reads the pages of an LMDB file with plain reads, and checks each. LMDB itself only writes the store: it maps the file,
// so that a damaged page ends the process by a signal, and its readers register in the lock file by process id.
// The layout is that of the `lmdb` package (data version 2) on a 64-bit little-endian machine.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { Damage, readUint64 } from './format.ts';

const [PAGE_NUMBER, PAGE_TRANSACTION, PAGE_FLAGS, LOWER, UPPER, RUN_LENGTH, PAGE_HEADER] = [0, 8, 18, 20, 22, 20, 24];
const [BRANCH, LEAF, OVERFLOW, META] = [1, 2, 4, 8];
const [MAGIC, VERSION, FREE_TREE, MAIN_TREE, LAST_PAGE, META_TRANSACTION, META_END] = [24, 28, 48, 96, 144, 152, 168];
const [TREE_FLAGS, TREE_DEPTH, TREE_ENTRIES, TREE_ROOT] = [4, 6, 32, 40];
const [NODE_FLAGS, NODE_KEY_BYTES, NODE_HEADER] = [4, 6, 8];
const KEY_BYTES = 8;
/** A node with this flag holds the first page, the transaction and the length of a run of pages that hold its value. */
const IS_IN_RUN = 1;
const RUN_REFERENCE_BYTES = 24;
/** Integer keys, in a file that has no folder of its own. */
const FREE_TREE_FLAGS = 0x4008;
const PAGE_SIZES = [4096, 8192, 16384, 32768, 65536];
export const FIRST_DATA_PAGE = 2;

interface Tree {
  /** Undefined for an empty tree. */
  readonly root: number | undefined;
  readonly depth: number;
  readonly entries: number;
}

/** The state of the file after one transaction. Pages 0 and 1 take turns to hold the newest. */
export interface Meta {
  readonly transaction: number;
  readonly lastPage: number;
  /** The records, by position. */
  readonly main: Tree;
  /** The pages that may be used again. */
  readonly free: Tree;
}

const short = (bytes: Buffer, at: number): number => (bytes[at] as number) | ((bytes[at + 1] as number) << 8);
const long = (bytes: Buffer, at: number): number => short(bytes, at) + short(bytes, at + 2) * 2 ** 16;
const readWord = (bytes: Buffer, at: number): number => long(bytes, at) + long(bytes, at + 4) * 2 ** 32;

function decodeTree(bytes: Buffer, at: number): Tree {
  const isEmpty = bytes.readInt32LE(at + TREE_ROOT) === -1 && bytes.readInt32LE(at + TREE_ROOT + 4) === -1;
  const root = isEmpty ? undefined : readWord(bytes, at + TREE_ROOT);
  return { root, depth: short(bytes, at + TREE_DEPTH), entries: readWord(bytes, at + TREE_ENTRIES) };
}

function decodeMeta(bytes: Buffer, at: number, pageSize: number): Meta | undefined {
  const isMeta =
    short(bytes, at + PAGE_FLAGS) === META &&
    long(bytes, at + MAGIC) === 0xbeefc0de &&
    long(bytes, at + VERSION) === 2 &&
    long(bytes, at + FREE_TREE) === pageSize &&
    short(bytes, at + FREE_TREE + TREE_FLAGS) === FREE_TREE_FLAGS &&
    short(bytes, at + MAIN_TREE + TREE_FLAGS) === 0;
  if (!isMeta) return undefined;
  const main = decodeTree(bytes, at + MAIN_TREE);
  const free = decodeTree(bytes, at + FREE_TREE);
  return { transaction: readWord(bytes, at + META_TRANSACTION), lastPage: readWord(bytes, at + LAST_PAGE), main, free };
}

/** A branch or a leaf whose nodes all lie inside it. */
export class Page {
  readonly number: number;
  readonly isLeaf: boolean;
  readonly count: number;
  readonly bytes: Buffer;

  constructor(number: number, bytes: Buffer) {
    const [flags, lower, upper] = [short(bytes, PAGE_FLAGS), short(bytes, LOWER), short(bytes, UPPER)];
    this.number = number;
    this.bytes = bytes;
    this.isLeaf = flags === LEAF;
    this.count = lower >> 1;
    const isPage = readWord(bytes, PAGE_NUMBER) === number && (this.isLeaf || flags === BRANCH);
    if (!isPage || lower === 0 || lower % 2 !== 0 || lower > upper || !this.#isFilledFrom(PAGE_HEADER + upper)) {
      throw new Damage(`page ${number} is damaged`);
    }
  }

  get transaction(): number {
    return readWord(this.bytes, PAGE_TRANSACTION);
  }

  #isFilledFrom(start: number): boolean {
    const { bytes } = this;
    let filled = start;
    if (start > bytes.length) return false;
    for (let index = 0; index < this.count; index++) {
      const node = this.#node(index);
      if (node < start || node + NODE_HEADER > bytes.length) return false;
      const flags = short(bytes, node + NODE_FLAGS);
      const keyBytes = short(bytes, node + NODE_KEY_BYTES);
      const mayLackKey = !this.isLeaf && index === 0;
      if (flags > (this.isLeaf ? IS_IN_RUN : 0) || (keyBytes !== KEY_BYTES && !(mayLackKey && keyBytes === 0))) return false;
      const valueBytes = !this.isLeaf ? 0 : flags === IS_IN_RUN ? RUN_REFERENCE_BYTES : long(bytes, node);
      const size = NODE_HEADER + keyBytes + valueBytes + (valueBytes % 2);
      if (node + size > bytes.length) return false;
      filled += size;
    }
    return filled === bytes.length;
  }

  #node(index: number): number {
    return PAGE_HEADER + short(this.bytes, PAGE_HEADER + 2 * index);
  }

  /** A key of the main tree. That of a branch's first node means nothing. */
  position(index: number): number {
    return readUint64(this.bytes, this.#node(index) + NODE_HEADER);
  }

  /** A key of the tree of free pages: the transaction that freed them. */
  freedBy(index: number): number {
    return readWord(this.bytes, this.#node(index) + NODE_HEADER);
  }

  /** In a branch, the page below the node. In a leaf, the length of its value. */
  number32(index: number): number {
    return long(this.bytes, this.#node(index));
  }

  valueStart(index: number): number {
    return this.#node(index) + NODE_HEADER + KEY_BYTES;
  }

  /** The first page of the run that holds the node's value. Undefined when the leaf itself does. */
  runOf(index: number): number | undefined {
    const node = this.#node(index);
    return short(this.bytes, node + NODE_FLAGS) === IS_IN_RUN ? readWord(this.bytes, node + NODE_HEADER + KEY_BYTES) : undefined;
  }
}

/** Room for the values of one chunk of `readChunks`. */
const SCRATCH_BYTES = 2 << 20;

export class PageFile {
  readonly descriptor: number;
  readonly pageSize: number;
  /** When set, is told of each run of pages that is read. */
  onRead: ((first: number, count: number) => void) | undefined;
  readonly #metaBytes: Buffer;
  #scratch = Buffer.alloc(0);
  #scratchUsed = 0;
  /** The part of the file with which the used scratch ends. */
  #fetchedFrom = 0;
  #fetchedTo = 0;

  constructor(path: string) {
    this.descriptor = openSync(path, 'r');
    try {
      this.pageSize = this.#findPageSize();
    } catch (error) {
      this.close();
      throw error;
    }
    this.#metaBytes = Buffer.alloc(this.pageSize + META_END);
  }

  close(): void {
    closeSync(this.descriptor);
  }

  get pageCount(): number {
    return Math.floor(fstatSync(this.descriptor).size / this.pageSize);
  }

  /** Each meta page tells it. */
  #findPageSize(): number {
    const bytes = Buffer.alloc(META_END);
    const fits = (size: number, page: number): boolean =>
      readSync(this.descriptor, bytes, 0, META_END, page * size) === META_END && decodeMeta(bytes, 0, size) !== undefined;
    return PAGE_SIZES.find((size) => fits(size, 0)) ?? PAGE_SIZES.find((size) => fits(size, 1)) ?? 4096;
  }

  /** Both meta pages, the newest first. */
  metas(): readonly [newest: Meta, older: Meta] {
    const bytes = this.#metaBytes;
    for (let before: Buffer | undefined; ; before = Buffer.from(bytes)) {
      const length = readSync(this.descriptor, bytes, 0, bytes.length, 0);
      if (length < bytes.length) throw new Damage(length === 0 ? 'it is empty' : 'it is cut short');
      const even = decodeMeta(bytes, 0, this.pageSize);
      const odd = decodeMeta(bytes, this.pageSize, this.pageSize);
      if (even && odd && even.transaction % 2 === 0) {
        if (odd.transaction === even.transaction + 1) return [odd, even];
        if (odd.transaction === Math.max(0, even.transaction - 1)) return [even, odd];
      }
      // A read can meet a write half-way, but not twice in the same way.
      if (before?.equals(bytes)) throw new Damage('its first two pages are damaged, or it is not an LMDB file');
    }
  }

  /** Whether a transaction's meta page is still its own, as it is until the second commit after it. */
  hasMetaOf(transaction: number): boolean {
    const bytes = this.#metaBytes;
    const length = readSync(this.descriptor, bytes, 0, META_END, (transaction % 2) * this.pageSize);
    return length === META_END && readWord(bytes, META_TRANSACTION) === transaction;
  }

  /** The meta pages that can be read, for a salvage. */
  looseMetas(): Meta[] {
    const bytes = Buffer.alloc(this.#metaBytes.length);
    readSync(this.descriptor, bytes, 0, bytes.length, 0);
    return [0, this.pageSize].flatMap((start) => decodeMeta(bytes, start, this.pageSize) ?? []);
  }

  page(meta: Meta, number: number): Page {
    const bytes = Buffer.allocUnsafe(this.pageSize);
    if (readSync(this.descriptor, bytes, 0, bytes.length, this.#locate(meta, number, 1)) < bytes.length)
      throw new Damage('it is cut short');
    this.onRead?.(number, 1);
    const page = new Page(number, bytes);
    if (page.transaction > meta.transaction) throw new Damage(`page ${number} is damaged`);
    return page;
  }

  /** Reads the values of a leaf's nodes up to `last` at once, if they lie close together. Says whether it did. */
  readAhead(leaf: Page, last: number): boolean {
    let low = Number.POSITIVE_INFINITY;
    let high = 0;
    let needed = 0;
    for (let index = 0; index <= last; index++) {
      const first = leaf.runOf(index);
      if (first === undefined) continue;
      low = Math.min(low, first * this.pageSize);
      high = Math.max(high, first * this.pageSize + PAGE_HEADER + leaf.number32(index));
      needed += leaf.number32(index);
    }
    const isWorthwhile = needed > 0 && high - low <= Math.min(4 * needed, SCRATCH_BYTES / 2) && Number.isSafeInteger(high);
    if (isWorthwhile) this.#fetch(low, high - low);
    return isWorthwhile;
  }

  /** The value of a leaf's node. Its bytes last until `reclaim`. */
  value(meta: Meta, leaf: Page, index: number): Buffer {
    const start = leaf.valueStart(index);
    const length = leaf.number32(index);
    const first = leaf.runOf(index);
    if (first === undefined) return leaf.bytes.subarray(start, start + length);
    const count = readWord(leaf.bytes, start + 16);
    const total = PAGE_HEADER + length;
    const isPossible = total <= count * this.pageSize && (total <= SCRATCH_BYTES || count <= this.pageCount);
    if (!isPossible || readWord(leaf.bytes, start + 8) > meta.transaction) throw new Damage(`page ${leaf.number} is damaged`);
    const position = this.#locate(meta, first, count);
    if (position < this.#fetchedFrom || position + total > this.#fetchedTo) this.#fetch(position, total);
    if (position + total > this.#fetchedTo) throw new Damage('it is cut short');
    const bytes = this.#scratch;
    const at = this.#scratchUsed - (this.#fetchedTo - position);
    const isRun =
      readWord(bytes, at + PAGE_NUMBER) === first &&
      readWord(bytes, at + PAGE_TRANSACTION) <= meta.transaction &&
      short(bytes, at + PAGE_FLAGS) === OVERFLOW &&
      long(bytes, at + RUN_LENGTH) === count;
    if (!isRun) throw new Damage(`page ${first} is damaged`);
    this.onRead?.(first, count);
    return bytes.subarray(at + PAGE_HEADER, at + total);
  }

  /** Lets the next values take the place of those that were read before. */
  reclaim(): void {
    this.#scratchUsed = this.#fetchedFrom = this.#fetchedTo = 0;
  }

  #fetch(position: number, length: number): void {
    if (this.#scratchUsed + length > this.#scratch.length) {
      this.#scratch = Buffer.allocUnsafeSlow(Math.max(length, SCRATCH_BYTES));
      this.#scratchUsed = 0;
    }
    const fetched = readSync(this.descriptor, this.#scratch, this.#scratchUsed, length, position);
    this.#scratchUsed += fetched;
    this.#fetchedFrom = position;
    this.#fetchedTo = position + fetched;
  }

  #locate(meta: Meta, first: number, count: number): number {
    if (first < FIRST_DATA_PAGE || first + count - 1 > meta.lastPage || !Number.isSafeInteger((first + count) * this.pageSize)) {
      throw new Damage(`it refers to a page ${first}, which it does not have`);
    }
    return first * this.pageSize;
  }
}
