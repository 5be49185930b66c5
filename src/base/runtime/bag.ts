/** What a bag holds. It may be in one bag at a time. */
export interface Placed {
  /** The bag's own note of where it is: -1 outside. */
  place: number;
}

/**
 * A set without order, for things that come and go with each request. A `Set` or `Map` used like that makes new tables
 * all the time, and each old one points to the next. Once one is in V8's old generation, all that they ever held follows.
 */
export class Bag<T extends Placed> {
  readonly #items: T[] = [];

  get size(): number {
    return this.#items.length;
  }

  /** `place` is below `size`. */
  at(place: number): T {
    return this.#items[place] as T;
  }

  add(item: T): void {
    item.place = this.#items.push(item) - 1;
  }

  /** Says whether it was there. */
  delete(item: T): boolean {
    if (item.place < 0) return false;
    const last = this.#items.pop() as T;
    if (last !== item) {
      this.#items[item.place] = last;
      last.place = item.place;
    }
    item.place = -1;
    return true;
  }

  /** A copy. */
  all(): T[] {
    return this.#items.slice();
  }
}
