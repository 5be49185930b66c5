import { compareText } from '../../base/json.ts';
import { lowerBound } from '../../base/runtime/lower-bound.ts';
import { type Entry, idOf } from './entry.ts';

/** A collection at one moment: its entries in key order, in pages that never change. Snapshots share the pages that they can. */
export type Snapshot = readonly (readonly Entry[])[];

const byId = (left: Entry, right: Entry): number => compareText(left.id, right.id);
const lastIdOf = (page: readonly Entry[]): string => (page.at(-1) as Entry).id;

/** Goes through the entries of a snapshot once, and lets go of the pages that it has passed. */
export class Cursor {
  remaining = 0;
  /** The next is the last. */
  readonly #pages: (readonly Entry[])[];
  #at = 0;

  constructor(snapshot: Snapshot) {
    this.#pages = snapshot.toReversed();
    for (const page of snapshot) this.remaining += page.length;
  }

  /** Over one namespace or all, from the id `from` on. */
  static within(snapshot: Snapshot, namespace: string, from = ''): Cursor {
    const prefix = idOf(namespace, '');
    const start = compareText(from, prefix) > 0 ? from : prefix;
    const isBefore = (id: string): boolean => compareText(id, start) < 0;
    const isNotPast = (id: string): boolean => compareText(id, prefix) < 0 || id.startsWith(prefix);
    const first = lowerBound(snapshot, (page) => isBefore(lastIdOf(page)));
    const pages = snapshot.slice(first, lowerBound(snapshot, (page) => isNotPast(lastIdOf(page))) + 1);
    const [head, tail] = [pages[0], pages.at(-1)];
    if (!head || !tail) return new Cursor([]);
    const [begin, end] = [lowerBound(head, ({ id }) => isBefore(id)), lowerBound(tail, ({ id }) => isNotPast(id))];
    if (end < tail.length) pages[pages.length - 1] = tail.slice(0, end);
    if (begin > 0) pages[0] = (pages[0] as Entry[]).slice(begin);
    return new Cursor(pages);
  }

  take(limit: number): Entry[] {
    const taken: Entry[] = [];
    for (let page = this.#pages.at(-1); page && taken.length < limit; page = this.#pages.at(-1)) {
      while (this.#at < page.length && taken.length < limit) taken.push(page[this.#at++] as Entry);
      if (this.#at < page.length) break;
      this.#pages.pop();
      this.#at = 0;
    }
    this.remaining -= taken.length;
    return taken;
  }
}

/** The snapshot with some ids set to other entries, or removed. It costs what the pages that differ hold. */
export function amended(snapshot: Snapshot, changes: ReadonlyMap<string, Entry | undefined>): Snapshot {
  const pages = snapshot.length > 0 ? [...snapshot] : [[]];
  const additions = new Map<number, Entry[]>();
  for (const [id, entry] of changes) {
    const at = Math.min(
      lowerBound(snapshot, (page) => compareText(lastIdOf(page), id) < 0),
      pages.length - 1,
    );
    const added = additions.get(at) ?? [];
    if (entry) added.push(entry);
    additions.set(at, added);
  }
  for (const [at, added] of additions) {
    pages[at] = (pages[at] as Entry[])
      .filter(({ id }) => !changes.has(id))
      .concat(added)
      .sort(byId);
  }
  return pages.filter((page) => page.length > 0);
}
