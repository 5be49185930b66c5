// Sizes V8's two generations by the work. Their limits are fixed once Node has started, but the factors by which they grow are read each time.
import { constants, type NodeGCPerformanceDetail, type PerformanceEntry, PerformanceObserver } from 'node:perf_hooks';
import { getHeapSpaceStatistics, type HeapSpaceInfo, setFlagsFromString } from 'node:v8';

const MIB = 2 ** 20;
/** For each of its two halves. With less, the objects of concurrent writes outlive two collections and fill the old generation. */
const ALWAYS_ALLOWED_BYTES = 8 * MIB;
const SHARE_OF_OLD = 1 / 8;

/** Each write leaves its last revision in the old generation, which V8 would let grow to four times what is in use. */
const OLD_GROWTH_PERCENT = 50;
/** Marking a large heap takes every core for a while, and must be rare enough to leave 99% of requests alone. */
const LARGE_OLD_GROWTH_PERCENT = 100;
const LARGE_OLD_BYTES = 128 * MIB;
/** A heap is large once it has been so after this many full collections in a row, which a few large bodies do not do. */
const LASTING_COLLECTIONS = 2;

type Collection = PerformanceEntry & { readonly detail: NodeGCPerformanceDetail };
type Spaces = ReadonlyMap<string, HeapSpaceInfo>;

/** By default a few seconds of writes grow the young generation to 64 MiB, more than all else that a small cluster needs. */
function mayDouble(spaces: Spaces): boolean {
  const { space_used_size: used = 0, space_available_size: free = 0 } = spaces.get('new_space') ?? {};
  return 2 * (used + free) <= Math.max(ALWAYS_ALLOWED_BYTES, SHARE_OF_OLD * (spaces.get('old_space')?.space_size ?? 0));
}

/** Gives a function that sets a flag, unless it has that value. */
function setterOf(flag: string, value: number): (wanted: number) => void {
  return (wanted) => {
    if (wanted !== value) setFlagsFromString(`--${flag}=${wanted}`);
    value = wanted;
  };
}

const growYoungBy = setterOf('semi-space-growth-factor', 2);
const growOldBy = setterOf('heap-growing-percent', 0);

/** Most of what a start makes is kept, so more room for it saves nothing. */
export const holdYoungGeneration = (): void => growYoungBy(1);

export function sizeGenerations(): void {
  let timesLarge = 0;
  growOldBy(OLD_GROWTH_PERCENT);
  new PerformanceObserver((collections) => {
    const spaces: Spaces = new Map(getHeapSpaceStatistics().map((space) => [space.space_name, space]));
    growYoungBy(mayDouble(spaces) ? 2 : 1);
    const kinds = (collections.getEntries() as Collection[]).map(({ detail }) => detail.kind);
    if (!kinds.includes(constants.NODE_PERFORMANCE_GC_MAJOR)) return;
    timesLarge = (spaces.get('old_space')?.space_used_size ?? 0) > LARGE_OLD_BYTES ? timesLarge + 1 : 0;
    growOldBy(timesLarge >= LASTING_COLLECTIONS ? LARGE_OLD_GROWTH_PERCENT : OLD_GROWTH_PERCENT);
  }).observe({ entryTypes: ['gc'] });
}
