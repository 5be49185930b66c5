// Work on a value with very many parts is done in steps. Only its long containers need a way of their own: each short
// part goes through the ordinary code, in one piece.
import type { Steps } from '../base/runtime/scheduler.ts';

/** A container with more values below it is long. */
const SHORT_VALUES = 2000;
/** How many parts are worked on between two pauses. */
export const PARTS_PER_STEP = 256;

/** The long containers of a value, each with its keys, which take long to list. An array has none. */
export type LongParts = ReadonlyMap<unknown, readonly string[]>;

const NO_KEYS: readonly string[] = [];

interface Visit {
  readonly container: Record<string | number, unknown>;
  readonly keys: readonly string[];
  readonly length: number;
  readonly countBefore: number;
  next: number;
}

export function* findLongParts(value: object): Steps<LongParts> {
  const found = new Map<unknown, readonly string[]>();
  const visits: Visit[] = [];
  let count = 0;
  function enter(container: object): void {
    const keys = Array.isArray(container) ? NO_KEYS : Object.keys(container);
    const { length } = Array.isArray(container) ? container : keys;
    if (length > 0) visits.push({ container: container as Visit['container'], keys, length, countBefore: count, next: 0 });
  }
  enter(value);
  for (let visit = visits.at(-1); visit; visit = visits.at(-1)) {
    if (visit.next === visit.length) {
      if (count - visit.countBefore > SHORT_VALUES) found.set(visit.container, visit.keys);
      visits.pop();
      continue;
    }
    const part = visit.container[visit.keys[visit.next] ?? visit.next];
    visit.next++;
    if (typeof part === 'object' && part !== null) enter(part);
    if (++count % (8 * PARTS_PER_STEP) === 0) yield;
  }
  return found;
}

/** A stable merge sort, which gives a new array. */
export function* sortInSteps<T>(items: readonly T[], compare: (left: T, right: T) => number): Steps<T[]> {
  if (items.length <= SHORT_VALUES) return items.toSorted(compare);
  const left = yield* sortInSteps(items.slice(0, items.length >> 1), compare);
  yield;
  const right = yield* sortInSteps(items.slice(items.length >> 1), compare);
  const merged: T[] = [];
  let [leftAt, rightAt] = [0, 0];
  while (leftAt < left.length && rightAt < right.length) {
    const isLeftFirst = compare(left[leftAt] as T, right[rightAt] as T) <= 0;
    if (merged.push((isLeftFirst ? left[leftAt++] : right[rightAt++]) as T) % SHORT_VALUES === 0) yield;
  }
  return merged.concat(left.slice(leftAt), right.slice(rightAt));
}
