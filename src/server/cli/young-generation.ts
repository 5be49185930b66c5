// Keeps V8's young generation in proportion to the rest of the heap. By default, on a machine with much memory, a few seconds of
// writes grow it to 64 MiB, more than all else that a small cluster needs. Its limit is fixed once Node has started, but the
// factor by which it grows is read each time.
import { PerformanceObserver } from 'node:perf_hooks';
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';

const MIB = 2 ** 20;
/** For each of its two halves. With less, the objects of concurrent writes outlive two collections and fill the old generation. */
const ALWAYS_ALLOWED_BYTES = 8 * MIB;
const SHARE_OF_OLD = 1 / 8;

function mayDouble(): boolean {
  const spaces = new Map(getHeapSpaceStatistics().map((space) => [space.space_name, space]));
  const { space_used_size: used = 0, space_available_size: free = 0 } = spaces.get('new_space') ?? {};
  return 2 * (used + free) <= Math.max(ALWAYS_ALLOWED_BYTES, SHARE_OF_OLD * (spaces.get('old_space')?.space_size ?? 0));
}

let factor = 2;

function growBy(wanted: number): void {
  if (wanted !== factor) setFlagsFromString(`--semi-space-growth-factor=${wanted}`);
  factor = wanted;
}

/** Most of what a start makes is kept, so more room for it saves nothing. */
export const holdYoungGeneration = (): void => growBy(1);

export function limitYoungGeneration(): void {
  new PerformanceObserver(() => growBy(mayDouble() ? 2 : 1)).observe({ entryTypes: ['gc'] });
}
