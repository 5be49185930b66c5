// LMDB's list of the pages that it may use again. It holds no data, but a wrong entry makes a later write destroy some.
import { Damage } from './format.ts';
import { FIRST_DATA_PAGE, type Meta, type PageFile } from './pages.ts';
import { MAX_DEPTH } from './tree.ts';

const WORD_BYTES = 8;

/** A count, and then that many words: 0 for nothing, a page, or the negative length of a run followed by its first page. */
function readRuns(list: Buffer, visit: (first: number, count: number) => void): void {
  const word = (index: number): number => {
    if ((index + 1) * WORD_BYTES > list.length) throw new Damage('a list of its free pages is cut short');
    return list.readUInt32LE(index * WORD_BYTES) + list.readInt32LE(index * WORD_BYTES + 4) * 2 ** 32;
  };
  const length = word(0);
  if (length < 0) throw new Damage('a list of its free pages is damaged');
  for (let index = 1; index <= length; index++) {
    const entry = word(index);
    if (entry > 0) visit(entry, 1);
    else if (entry < 0) visit(word(++index), -entry);
  }
}

/** Calls back with each run of free pages. Throws a `Damage` where the list cannot be read. */
export function visitFreePages(file: PageFile, meta: Meta, visit: (first: number, count: number) => void): void {
  let entries = 0;
  function walk(number: number, level: number, low: number, high: number): void {
    const page = file.page(meta, number);
    const misplaced = (): Damage => new Damage(`page ${number} is out of place`);
    if (page.isLeaf !== (level === meta.free.depth) || level > MAX_DEPTH) throw misplaced();
    for (let index = 0, least = low; index < page.count; index++) {
      const key = page.isLeaf || index > 0 ? page.freedBy(index) : low;
      if (key < least || key >= high) throw misplaced();
      least = key + 1;
      if (page.isLeaf) {
        entries++;
        file.reclaim();
        readRuns(file.value(meta, page, index), visit);
      } else walk(page.number32(index), level + 1, key, index + 1 < page.count ? page.freedBy(index + 1) : high);
    }
  }
  const { root, depth } = meta.free;
  if (root !== undefined) walk(root, 1, 1, meta.transaction + 1);
  if (entries !== meta.free.entries || (root === undefined && depth !== 0)) throw new Damage('it miscounts its free pages');
}

const [UNKNOWN, USED, FREE] = [0, 1, 2];

/** Notes the pages that are read from now on. Once the whole main tree has been, `check` says whether LMDB can safely write. */
export class PageLedger {
  readonly #file: PageFile;
  readonly #meta: Meta;
  readonly #states: Uint8Array;
  #isOverlapping = false;

  constructor(file: PageFile, meta: Meta) {
    this.#file = file;
    this.#meta = meta;
    this.#states = new Uint8Array(Math.min(meta.lastPage + 1, file.pageCount));
    file.onRead = (first, count) => {
      for (let page = first; page < first + count; page++) {
        // A page past the end is a last one that is cut short.
        if (!(this.#states[page] === UNKNOWN || this.#states[page] === USED)) this.#isOverlapping = true;
        this.#states[page] = USED;
      }
    };
  }

  /** Throws a `Damage` if it cannot. */
  check(): void {
    const [states, { lastPage }] = [this.#states, this.#meta];
    // LMDB does not write the pages that a transaction takes from the end of the file and frees again.
    let unwritten = lastPage + 1 - states.length;
    try {
      visitFreePages(this.#file, this.#meta, (first, count) => {
        const end = first + count;
        if (first < FIRST_DATA_PAGE || end > lastPage + 1) throw new Damage(`it lists a page ${first} as free, which it lacks`);
        if (states.subarray(first, end).some((state) => state !== UNKNOWN)) this.#isOverlapping = true;
        states.fill(FREE, first, end);
        unwritten -= Math.max(0, end - Math.max(first, states.length));
      });
    } finally {
      this.#file.onRead = undefined;
    }
    if (this.#isOverlapping) throw new Damage('it lists a page as free that is in use, or lists one twice');
    if (unwritten !== 0) throw new Damage('it counts pages that it does not have');
  }
}
