// Finds records in the B-tree of an LMDB file.
import { Damage } from './format.ts';
import type { Meta, Page, PageFile } from './pages.ts';

/** Far more levels than any disk could fill. */
export const MAX_DEPTH = 16;
/** How much one look at the file reads, when no writer disturbs it. */
const CHUNK_BYTES = 512 << 10;

export interface Entry {
  readonly position: number;
  readonly bytes: Buffer;
}

/** A part of the tree that cannot be read, and the positions that it may hold: from `low`, and below `high`. */
export interface Hole {
  readonly low: number;
  readonly high: number;
  readonly reason: string;
}

/** The page, if its keys are in order and belong where its parent puts them. */
function pageWithin(file: PageFile, meta: Meta, number: number, level: number, low: number, high: number): Page {
  const page = file.page(meta, number);
  let isInOrder = page.isLeaf === (level === meta.main.depth) && level <= MAX_DEPTH && (page.isLeaf || page.count > 1);
  for (let index = page.isLeaf ? 0 : 1, least = low; isInOrder && index < page.count; index++) {
    const position = page.position(index);
    isInOrder = position >= least && position < high;
    least = position + 1;
  }
  if (!isInOrder) throw new Damage(`page ${number} is out of place`);
  return page;
}

/** The last node whose key is at most `position`, or else the first. */
function indexFor(page: Page, position: number): number {
  let [first, last] = [0, page.count - 1];
  while (first < last) {
    const middle = (first + last + 1) >> 1;
    if (page.position(middle) <= position) first = middle;
    else last = middle - 1;
  }
  return first;
}

const lowOf = (branch: Page, index: number, low: number): number => (index === 0 ? low : branch.position(index));
const highOf = (branch: Page, index: number, high: number): number =>
  index === branch.count - 1 ? high : branch.position(index + 1);

interface Chunk {
  readonly entries: Entry[];
  readonly holes: Hole[];
  /** Whether it reached the first position. */
  readonly isLast: boolean;
}

/** The entries from position `from` downwards, until they fill `bytes`. They last until the file's next read of a chunk. */
export function readChunk(file: PageFile, meta: Meta, from: number, bytes: number): Chunk {
  const entries: Entry[] = [];
  const holes: Hole[] = [];
  let room = bytes;
  function noteHole(error: unknown, low: number, high: number): void {
    if (!(error instanceof Damage)) throw error;
    holes.push({ low, high, reason: error.message });
  }
  function take(leaf: Page, index: number): void {
    const position = leaf.position(index);
    try {
      if (position > from) return;
      entries.push({ position, bytes: file.value(meta, leaf, index) });
      room -= leaf.number32(index);
    } catch (error) {
      noteHole(error, position, position + 1);
    }
  }
  function visit(number: number, level: number, low: number, high: number): void {
    try {
      const page = pageWithin(file, meta, number, level, low, high);
      const last = indexFor(page, from);
      const isReadAhead = page.isLeaf && bytes === CHUNK_BYTES && file.readAhead(page, last);
      for (let index = last; index >= 0 && (room > 0 || isReadAhead); index--) {
        if (page.isLeaf) take(page, index);
        else visit(page.number32(index), level + 1, lowOf(page, index, low), highOf(page, index, high));
      }
    } catch (error) {
      noteHole(error, low, high);
    }
  }
  file.reclaim();
  if (meta.main.root !== undefined) visit(meta.main.root, 1, 0, Number.MAX_SAFE_INTEGER);
  return { entries, holes, isLast: room > 0 };
}

/**
 * Gives what `read` finds in the newest state of a file that a server may be writing, or undefined if the server was too
 * quick. LMDB leaves the pages of one transaction alone until it has committed two more.
 */
export function undisturbed<T>(file: PageFile, read: (meta: Meta) => T): T | undefined {
  const [meta] = file.metas();
  const result = read(meta);
  return file.metas()[0].transaction <= meta.transaction + 1 ? result : undefined;
}

/**
 * All entries from position `from` downwards. It takes no lock, so later chunks may be of later transactions.
 * With `fixed`, it reads that state of a file that nobody writes.
 */
export function* readChunks(file: PageFile, from: number, fixed?: Meta): Generator<Chunk> {
  for (let bytes = CHUNK_BYTES; ; ) {
    const read = (meta: Meta): Chunk => readChunk(file, meta, from, bytes);
    const chunk = fixed ? read(fixed) : undisturbed(file, read);
    bytes = chunk ? Math.min(bytes * 2, CHUNK_BYTES) : Math.ceil(bytes / 4);
    if (!chunk) continue;
    yield chunk;
    if (chunk.isLast) return;
    from = (chunk.entries.at(-1) as Entry).position - 1;
  }
}

/** Reads single records from one state of a file. It keeps the pages on the way to the last one, which the next often shares. */
export class Cursor {
  readonly #file: PageFile;
  readonly #meta: Meta;
  readonly #path: Page[] = [];

  constructor(file: PageFile, meta: Meta) {
    this.#file = file;
    this.#meta = meta;
  }

  /** The bytes last until the file's next read. */
  get(position: number): Buffer | undefined {
    let [number, low, high] = [this.#meta.main.root, 0, Number.MAX_SAFE_INTEGER];
    for (let level = 1; number !== undefined; level++) {
      const kept = this.#path[level];
      const page: Page = kept?.number === number ? kept : pageWithin(this.#file, this.#meta, number, level, low, high);
      this.#path[level] = page;
      const index = indexFor(page, position);
      if (page.isLeaf) {
        this.#file.reclaim();
        return page.position(index) === position ? this.#file.value(this.#meta, page, index) : undefined;
      }
      [number, low, high] = [page.number32(index), lowOf(page, index, low), highOf(page, index, high)];
    }
    return undefined;
  }
}
