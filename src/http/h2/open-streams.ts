import type { Stream } from './stream.ts';

/** The streams of one connection. Their ids only grow, so a list stays in order. See `Bag` for why this is no `Map`. */
export class OpenStreams {
  readonly #streams: Stream[] = [];

  get size(): number {
    return this.#streams.length;
  }

  add(stream: Stream): void {
    this.#streams.push(stream);
  }

  get(id: number): Stream | undefined {
    const at = this.#find(id);
    return at < 0 ? undefined : this.#streams[at];
  }

  delete(id: number): void {
    const streams = this.#streams;
    let at = this.#find(id);
    if (at < 0) return;
    for (; at + 1 < streams.length; at++) streams[at] = streams[at + 1] as Stream;
    streams.pop();
  }

  /** A copy. */
  all(): Stream[] {
    return this.#streams.slice();
  }

  #find(id: number): number {
    for (let low = 0, high = this.#streams.length; low < high; ) {
      const middle = (low + high) >>> 1;
      const found = (this.#streams[middle] as Stream).id;
      if (found === id) return middle;
      if (found < id) low = middle + 1;
      else high = middle;
    }
    return -1;
  }
}
