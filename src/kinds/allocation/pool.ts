// Cluster IPs and node ports are both taken from a pool, which every server on the store shares.

import { type Cidr, formatIp, parseIp, sizeOf } from '../../base/ip.ts';
import { OUT_OF_RANGE, rangeOf } from '../../base/phrases/allocation.ts';
import type { ObjectMeta } from '../../model/schema/types/meta-v1.ts';

export interface Pool<Item> {
  /** Takes every wanted item, and a free one for each `undefined`. Takes none if it throws, with `Unavailable` or otherwise. */
  take(wanted: readonly (Item | undefined)[], owner: ObjectMeta): Promise<Item[]>;
  /** What `take` does for a dry run. Like the real server it checks little, and gives placeholders. */
  rehearse(wanted: readonly (Item | undefined)[]): Item[];
  release(items: readonly Item[]): Promise<void>;
  /** What is recorded as taken for Services now. */
  held(): Item[];
}

export class Unavailable extends Error {
  /** Which of the wanted items it is about. */
  readonly position: number;

  constructor(message: string, position: number) {
    super(message);
    this.position = position;
  }
}

export const outOfRange = (noun: string, item: unknown, range: string): string =>
  `${noun === 'IP' ? `the provided IP (${item})` : `provided ${noun}`} ${OUT_OF_RANGE}. ${rangeOf(noun, range)}`;

export const FULL = 'range is full';

/** A run of items, numbered from 0. */
export interface Span<Item> {
  readonly size: number;
  /** How many at the start are left for those who ask by name, until nothing else is free. */
  readonly reserved: number;
  itemAt(offset: number): Item;
  /** Undefined for an item outside. */
  offsetOf(item: Item): number | undefined;
}

/** A share of the span, of at least 16 items; none of a span that small. */
const reservedOf = (size: number, share: number, most: number): number =>
  size <= 16 ? 0 : Math.min(Math.max(16, Math.floor(size / share)), most);

export function portSpan(first: number, last: number): Span<number> {
  const size = last - first + 1;
  return {
    size,
    reserved: reservedOf(size, 32, 128),
    itemAt: (offset) => first + offset,
    offsetOf: (port) => (port >= first && port <= last ? port - first : undefined),
  };
}

/** The usable addresses of a range: not its first, nor an IPv4 range's last. Free ones are sought among the first `limit`. */
export function addressSpan(range: Cidr, limit: number): Span<string> {
  const { family } = range;
  const first = range.value + 1n;
  const unusable = family === 'IPv4' ? 2 : 1;
  const count = Math.min(Number(sizeOf(range)), limit);
  return {
    size: Math.max(0, count - unusable),
    reserved: Math.min(reservedOf(count, 16, 256), Math.max(0, count - unusable)),
    itemAt: (offset) => formatIp({ family, value: first + BigInt(offset) }),
    offsetOf(text) {
      const ip = parseIp(text);
      const isInside = ip?.family === family && ip.value >= first && ip.value < first + sizeOf(range) - BigInt(unusable);
      return isInside ? Number(ip.value - first) : undefined;
    },
  };
}

function* fromAnywhere(start: number, end: number): Generator<number> {
  const length = end - start;
  const first = Math.floor(Math.random() * length);
  for (let step = 0; step < length; step++) yield start + ((first + step) % length);
}

/** Every offset once, in the order in which a free one is sought. Starting at random keeps servers out of each other's way. */
export function* searchOrder({ size, reserved }: Span<unknown>): Generator<number> {
  yield* fromAnywhere(reserved, size);
  yield* fromAnywhere(0, reserved);
}
