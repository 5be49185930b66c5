import { compareText } from '../../base/json.ts';
import { lowerBound } from '../../base/runtime/lower-bound.ts';

const MAX_PAGE_LENGTH = 512;

/** Keys, as their ranks, and their values, side by side: an object for each pair would be one more for V8 to mark. */
interface Page<V> {
  readonly ranks: string[];
  values: V[];
  /** How many snapshots had been taken when `values` was made. Any later one shares it, so it is copied before a change. */
  snapshots: number;
}

/** Text whose order under `<` is the order of the key's UTF-8 bytes: surrogates must come after U+E000 to U+FFFF. */
function rankOf(key: string): string {
  return key.replace(/[\ud800-\uffff]/g, (unit) => String.fromCharCode(unit.charCodeAt(0) + (unit < '\ue000' ? 0x2000 : -0x800)));
}

/** A map in UTF-8 byte order of its keys. It is kept in pages, so that an insertion moves few items at any size. */
export class OrderedMap<V> {
  readonly #values = new Map<string, V>();
  readonly #pages: Page<V>[] = [];
  #snapshots = 0;
  #snapshot: readonly (readonly V[])[] | undefined;

  get size(): number {
    return this.#values.size;
  }

  get(key: string): V | undefined {
    return this.#values.get(key);
  }

  set(key: string, value: V): void {
    const sizeBefore = this.#values.size;
    const rank = rankOf(key);
    const { page, pageAt, at } = this.#locate(rank);
    const { ranks } = page;
    const values = this.#writable(page);
    if (this.#values.set(key, value).size === sizeBefore) {
      values[at] = value;
      return;
    }
    if (ranks.length === 0) this.#pages.push(page);
    ranks.splice(at, 0, rank);
    values.splice(at, 0, value);
    if (ranks.length <= MAX_PAGE_LENGTH) return;
    this.#pages.splice(pageAt + 1, 0, {
      ranks: ranks.splice(MAX_PAGE_LENGTH / 2),
      values: values.splice(MAX_PAGE_LENGTH / 2),
      snapshots: this.#snapshots,
    });
  }

  delete(key: string): void {
    if (!this.#values.delete(key)) return;
    const { page, pageAt, at } = this.#locate(rankOf(key));
    page.ranks.splice(at, 1);
    this.#writable(page).splice(at, 1);
    if (page.ranks.length === 0) this.#pages.splice(pageAt, 1);
  }

  /** The values of the keys that begin with `prefix` and are not before `from`. */
  range(prefix = '', from = '', limit = Infinity): V[] {
    const wanted = rankOf(prefix);
    const found: V[] = [];
    const start = this.#locate(compareText(from, prefix) > 0 ? rankOf(from) : wanted);
    for (let pageAt = start.pageAt, at = start.at; pageAt < this.#pages.length; pageAt++, at = 0) {
      const { ranks, values } = this.#pages[pageAt] as Page<V>;
      const isAllWanted = ranks.at(-1)?.startsWith(wanted);
      for (; at < ranks.length; at++) {
        if (found.length === limit || (!isAllWanted && !ranks[at]?.startsWith(wanted))) return found;
        found.push(values[at] as V);
      }
    }
    return found;
  }

  /** All values, in pages that never change and are not empty. It costs a step for each page, and none for each value. */
  snapshot(): readonly (readonly V[])[] {
    if (!this.#snapshot) this.#snapshots++;
    this.#snapshot ??= this.#pages.map(({ values }) => values);
    return this.#snapshot;
  }

  #writable(page: Page<V>): V[] {
    this.#snapshot = undefined;
    if (page.snapshots !== this.#snapshots) page.values = page.values.slice();
    page.snapshots = this.#snapshots;
    return page.values;
  }

  /** Where a rank is, or would go. */
  #locate(rank: string): { page: Page<V>; pageAt: number; at: number } {
    const reaching = lowerBound(this.#pages, ({ ranks }) => (ranks[ranks.length - 1] as string) < rank);
    const pageAt = Math.max(Math.min(reaching, this.#pages.length - 1), 0);
    const page = this.#pages[pageAt] ?? { ranks: [], values: [], snapshots: this.#snapshots };
    return { page, pageAt, at: lowerBound(page.ranks, (other) => other < rank) };
  }
}
