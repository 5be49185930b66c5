// A pool kept as one record under /registry/ranges/, in the form that kube-apiserver reads and writes.
import { alreadyAllocated } from '../../base/phrases/allocation.ts';
import { encodeEnveloped, unwrap } from '../../model/codec/envelope.ts';
import { decodeProtobuf } from '../../model/codec/protobuf.ts';
import { builtinSchema } from '../../model/schema/builtin.ts';
import type { ObjectSchema } from '../../model/schema/schema.ts';
import type { RangeAllocation } from '../../model/schema/types/core-v1.ts';
import type { Core } from '../../rest/core.ts';
import { Bitmap } from './bitmap.ts';
import { FULL, outOfRange, type Pool, type Span, searchOrder, Unavailable } from './pool.ts';

interface BitmapOptions<Item> {
  readonly key: string;
  /** The range as the record names it. */
  readonly range: string;
  readonly span: Span<Item>;
  /** What messages call an item. */
  readonly noun: string;
  /** What a dry run shows for a free item, given the one that the same write took before it. */
  placeholder(previous: Item | undefined): Item;
  /** What Services hold, from which a missing record, or one of another range, is made again. */
  inUse(): Item[];
}

const recordSchema = (): ObjectSchema => builtinSchema('v1', 'RangeAllocation');

export class BitmapPool<Item> implements Pool<Item> {
  readonly #core: Core;
  readonly #options: BitmapOptions<Item>;
  /** This server's changes go one at a time, since any two would conflict. */
  #lastChange: Promise<unknown> = Promise.resolve();

  constructor(core: Core, options: BitmapOptions<Item>) {
    this.#core = core;
    this.#options = options;
  }

  covers(item: Item): boolean {
    return this.#offsetOf(item) !== undefined;
  }

  take(wanted: readonly (Item | undefined)[]): Promise<Item[]> {
    return this.#change((bits) => {
      for (const [position, item] of wanted.entries()) {
        if (item === undefined) continue;
        const { noun, range } = this.#options;
        if (!this.covers(item)) throw new Unavailable(outOfRange(noun, item, range), position);
        this.#claim(bits, item, position);
      }
      const candidates = searchOrder(this.#options.span);
      return wanted.map((item, position) => item ?? this.#claimFree(bits, candidates, position));
    });
  }

  rehearse(wanted: readonly (Item | undefined)[]): Item[] {
    const { bits } = this.#read();
    let previous: Item | undefined;
    return wanted.map((item, position) => {
      previous = item === undefined ? this.#options.placeholder(previous) : this.#claim(bits, item, position);
      return previous;
    });
  }

  async release(items: readonly Item[]): Promise<void> {
    await this.#change((bits) => this.#mark(bits, items, false));
  }

  held(): Item[] {
    return this.#core.cache.record(this.#options.key) ? this.#read().bits.offsets().map(this.#options.span.itemAt) : [];
  }

  #offsetOf(item: Item): number | undefined {
    const { span } = this.#options;
    const offset = span.offsetOf(item);
    return offset !== undefined && offset < span.size ? offset : undefined;
  }

  #mark(bits: Bitmap, items: readonly Item[], isTaken: boolean): void {
    for (const offset of items.map((item) => this.#offsetOf(item))) if (offset !== undefined) bits.set(offset, isTaken);
  }

  #claim(bits: Bitmap, item: Item, position: number): Item {
    const offset = this.#offsetOf(item);
    if (offset !== undefined && bits.has(offset)) throw new Unavailable(alreadyAllocated(this.#options.noun), position);
    this.#mark(bits, [item], true);
    return item;
  }

  /** One search serves all the items of a write, so that it passes over the range only once. */
  #claimFree(bits: Bitmap, candidates: Iterator<number>, position: number): Item {
    for (let next = candidates.next(); !next.done; next = candidates.next())
      if (!bits.has(next.value)) return this.#claim(bits, this.#options.span.itemAt(next.value), position);
    throw new Unavailable(FULL, position);
  }

  #read(): { bits: Bitmap; revision: number } {
    const { key, range, span, inUse } = this.#options;
    const { bytes, revision = 0 } = this.#core.cache.record(key) ?? {};
    const saved = bytes && decodeProtobuf<RangeAllocation>(recordSchema(), unwrap(bytes).message);
    if (saved?.range === range) return { bits: new Bitmap(span.size, Buffer.from(saved.data ?? '', 'base64')), revision };
    const bits = new Bitmap(span.size);
    this.#mark(bits, inUse(), true);
    return { bits, revision };
  }

  #change<Result>(edit: (bits: Bitmap) => Result): Promise<Result> {
    const done = this.#lastChange.then(() => this.#commit(edit));
    this.#lastChange = done.catch(() => {});
    return done;
  }

  async #commit<Result>(edit: (bits: Bitmap) => Result): Promise<Result> {
    const { key, range } = this.#options;
    const { cache } = this.#core;
    for (;;) {
      const { bits, revision } = this.#read();
      const result = edit(bits);
      const record: RangeAllocation = { metadata: {}, range, data: bits.toBytes().toString('base64') };
      const value = encodeEnveloped('v1', 'RangeAllocation', recordSchema(), record);
      const { outcome } = await cache.commit([{ key, value, expectedRevision: revision }]);
      if (outcome === 'committed') return result;
    }
  }
}
