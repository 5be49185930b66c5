import { lowerBound } from '../../base/runtime/lower-bound.ts';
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
    const at = lowerBound(this.#streams, (stream) => stream.id < id);
    return this.#streams[at]?.id === id ? at : -1;
  }
}
