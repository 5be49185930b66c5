// Gets every entry that can still be had out of a damaged LMDB file.
import { lowerBound } from '../../base/runtime/lower-bound.ts';
import { Damage, decodeSeal, HEADER_POSITION } from '../embedded/format.ts';
import { visitFreePages } from '../embedded/free-pages.ts';
import { FIRST_DATA_PAGE, type Meta, type Page, type PageFile } from '../embedded/pages.ts';
import { Cursor, type Entry, type Hole, MAX_DEPTH, readChunk, readChunks } from '../embedded/tree.ts';

export interface Scrap extends Entry {
  /**
   * `tree`: it is part of the store. `stray`: it lies in a page that was cut off from the tree, and may have been compacted
   * away since. `freed`: its page is known to be out of use.
   */
  readonly origin: 'tree' | 'stray' | 'freed';
}

const NO_TREE = { root: undefined, depth: 0, entries: 0 };
/** The root is among the few pages that the last commit wrote. */
const MAX_ROOT_CANDIDATES = 10_000;

function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Damage) return undefined;
    throw error;
  }
}

/** Lets any page of the file be read. */
const anyState = (file: PageFile): Meta => ({
  transaction: Number.MAX_SAFE_INTEGER,
  lastPage: file.pageCount - 1,
  main: NO_TREE,
  free: NO_TREE,
});

/** Each page that is a branch or a leaf, whether in use or not. */
function* allPages(file: PageFile): Generator<Page> {
  const meta = anyState(file);
  for (let number = FIRST_DATA_PAGE; number <= meta.lastPage; number++) {
    const page = unlessDamaged(() => file.page(meta, number));
    if (page) yield page;
  }
}

/** For when the meta pages are lost: the newest page below which lie both the header and a seal. */
function findRoot(file: PageFile): Meta | undefined {
  const candidates = Array.from(allPages(file), ({ number, transaction }) => ({ number, transaction }));
  candidates.sort((left, right) => right.transaction - left.transaction);
  for (const { number, transaction } of candidates.slice(0, MAX_ROOT_CANDIDATES)) {
    const found = unlessDamaged(() => {
      const state = { ...anyState(file), transaction };
      let depth = 1;
      for (let page = file.page(state, number); !page.isLeaf && depth < MAX_DEPTH; depth++)
        page = file.page(state, page.number32(0));
      const meta = { ...state, main: { root: number, depth, entries: 0 } };
      const [last] = readChunk(file, meta, Number.MAX_SAFE_INTEGER, 1).entries;
      return last && decodeSeal(last.position, last.bytes) && new Cursor(file, meta).get(HEADER_POSITION) && meta;
    });
    if (found) return found;
  }
  return undefined;
}

function freePagesOf(file: PageFile, meta: Meta): Uint8Array {
  const isFree = new Uint8Array(file.pageCount);
  unlessDamaged(() => visitFreePages(file, meta, (first, count) => isFree.fill(1, first, first + count)));
  return isFree;
}

/** LMDB copies a page to change it, so several versions may lie about. A newer one overrules what it spans and lacks. */
function* strays(file: PageFile, holes: readonly Hole[], isFree: Uint8Array): Generator<Scrap> {
  const newest = new Map<number, { page: number; index: number; transaction: number }>();
  const spans: { first: number; last: number; transaction: number }[] = [];
  const inOrder = holes.toSorted((left, right) => left.low - right.low);
  const isInHole = (position: number): boolean =>
    (inOrder[lowerBound(inOrder, ({ high }) => high <= position)]?.low ?? Number.POSITIVE_INFINITY) <= position;
  for (const leaf of allPages(file)) {
    const positions = Array.from({ length: leaf.isLeaf ? leaf.count : 0 }, (_, index) => leaf.position(index));
    // Read as positions, the keys of the tree of free pages are far too large.
    if (positions.length === 0 || !positions.every(Number.isSafeInteger)) continue;
    const { number, transaction } = leaf;
    spans.push({ first: positions[0] as number, last: positions.at(-1) as number, transaction });
    for (const [index, position] of positions.entries()) {
      if (isInHole(position) && transaction > (newest.get(position)?.transaction ?? -1)) {
        newest.set(position, { page: number, index, transaction });
      }
    }
  }
  const positions = [...newest.keys()].sort((left, right) => left - right);
  for (const { first, last, transaction } of spans) {
    for (let at = lowerBound(positions, (position) => position < first); (positions[at] ?? Number.NaN) <= last; at++) {
      const position = positions[at] as number;
      if ((newest.get(position)?.transaction ?? transaction) < transaction) newest.delete(position);
    }
  }
  const meta = anyState(file);
  for (const [position, { page, index }] of [...newest].sort(([left], [right]) => right - left)) {
    file.reclaim();
    const bytes = unlessDamaged(() => file.value(meta, file.page(meta, page), index));
    if (bytes) yield { position, bytes, origin: isFree[page] ? 'freed' : 'stray' };
  }
}

/** An entry's bytes last until the next is asked for. */
export function* scavenge(file: PageFile): Generator<Scrap> {
  const [newest] = unlessDamaged(() => file.metas()) ?? [];
  const meta = newest ?? findRoot(file) ?? file.looseMetas()[0];
  const holes: Hole[] = meta?.main.root === undefined ? [{ low: 0, high: Number.MAX_SAFE_INTEGER, reason: '' }] : [];
  for (const chunk of meta ? readChunks(file, Number.MAX_SAFE_INTEGER, newest ? undefined : meta) : []) {
    holes.push(...chunk.holes);
    for (const entry of chunk.entries) yield { ...entry, origin: 'tree' };
  }
  if (holes.length > 0) yield* strays(file, holes, newest ? freePagesOf(file, newest) : new Uint8Array());
}
