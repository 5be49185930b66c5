// What Kubernetes charges for the parts of the language that are not functions.
import type { LoopAction } from './syntax/tree.ts';

export const LIST_COST = 10;
export const MAP_COST = 30;

/** Beside the range, the filter and the body: `once` for the loop, and `each` for every item that reaches the body. */
export const LOOP_COSTS: Readonly<Record<LoopAction, { once: number; each: number }>> = {
  all: { once: 1, each: 3 },
  exists: { once: 1, each: 4 },
  existsOne: { once: 2, each: 2 },
  list: { once: LIST_COST + 1, each: LIST_COST + 2 },
  map: { once: MAP_COST + 1, each: 3 },
  entries: { once: MAP_COST + 1, each: 2 },
  sortBy: { once: 2 * LIST_COST + 4, each: LIST_COST + 2 },
  optMap: { once: LIST_COST + 3, each: 0 },
  optFlatMap: { once: LIST_COST + 2, each: 0 },
};
