import { compareText } from '../api/json.ts';

const MAX_PAGE_LENGTH = 512;

interface Slot<V> {
  readonly rank: string;
  value: V;
}

/** Text whose order under `<` is the order of the key's UTF-8 bytes: surrogates must come after U+E000 to U+FFFF. */
function rankOf(key: string): string {
  return key.replace(/[\ud800-\uffff]/g, (unit) => String.fromCharCode(unit.charCodeAt(0) + (unit < '\ue000' ? 0x2000 : -0x800)));
}

/** The first position whose item is not before the one that is looked for. */
export function lowerBound<T>(items: readonly T[], isBefore: (item: T) => boolean): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(items[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A map in UTF-8 byte order of its keys. It is kept in pages, so that an insertion moves few items at any size. */
export class OrderedMap<V> {
  readonly #slots = new Map<string, Slot<V>>();
  readonly #pages: Slot<V>[][] = [];

  get size(): number {
    return this.#slots.size;
  }

  get(key: string): V | undefined {
    return this.#slots.get(key)?.value;
  }

  set(key: string, value: V): void {
    const existing = this.#slots.get(key);
    if (existing) {
      existing.value = value;
      return;
    }
    const slot = { rank: rankOf(key), value };
    this.#slots.set(key, slot);
    const { page, pageAt, at } = this.#locate(slot.rank);
    if (page.length === 0) this.#pages.push(page);
    page.splice(at, 0, slot);
    if (page.length > MAX_PAGE_LENGTH) this.#pages.splice(pageAt + 1, 0, page.splice(MAX_PAGE_LENGTH / 2));
  }

  delete(key: string): void {
    const slot = this.#slots.get(key);
    if (!slot) return;
    this.#slots.delete(key);
    const { page, pageAt, at } = this.#locate(slot.rank);
    page.splice(at, 1);
    if (page.length === 0) this.#pages.splice(pageAt, 1);
  }

  /** The values of the keys that begin with `prefix` and are not before `from`. */
  range(prefix = '', from = '', limit = Infinity): V[] {
    const wanted = rankOf(prefix);
    const values: V[] = [];
    const start = this.#locate(compareText(from, prefix) > 0 ? rankOf(from) : wanted);
    for (let pageAt = start.pageAt, at = start.at; pageAt < this.#pages.length; pageAt++, at = 0) {
      const page = this.#pages[pageAt] as Slot<V>[];
      const isAllWanted = page.at(-1)?.rank.startsWith(wanted);
      for (; at < page.length; at++) {
        const slot = page[at] as Slot<V>;
        if (values.length === limit || (!isAllWanted && !slot.rank.startsWith(wanted))) return values;
        values.push(slot.value);
      }
    }
    return values;
  }

  /** Where a rank is, or would go. */
  #locate(rank: string): { page: Slot<V>[]; pageAt: number; at: number } {
    const reaching = lowerBound(this.#pages, (page) => (page.at(-1) as Slot<V>).rank < rank);
    const pageAt = Math.max(Math.min(reaching, this.#pages.length - 1), 0);
    const page = this.#pages[pageAt] ?? [];
    return { page, pageAt, at: lowerBound(page, (slot) => slot.rank < rank) };
  }
}
