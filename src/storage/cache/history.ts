import { lowerBound } from '../../base/runtime/lower-bound.ts';
import type { CacheEvent } from './entry.ts';

const MAX_AGE_MS = 5 * 60_000;
const MAX_BYTES = 16 * 1024 * 1024;
/** About what the objects around an event's bytes take on the heap. */
const EVENT_OVERHEAD_BYTES = 600;

// An event's current entry is either live or counted as the previous one of a later event.
const weigh = ({ previous }: CacheEvent): number => EVENT_OVERHEAD_BYTES + (previous?.size ?? 0);

const BATCH_EVENTS = 128;
const BATCH_BYTES = 512 * 1024;

/** The first few events after a revision. Those of one revision are never parted. */
export function batchAfter(events: readonly (CacheEvent | undefined)[], revision: number): CacheEvent[] {
  const batch: CacheEvent[] = [];
  let bytes = 0;
  for (let at = lowerBound(events, (event) => !event || event.revision <= revision); at < events.length; at++) {
    const event = events[at] as CacheEvent;
    if ((batch.length >= BATCH_EVENTS || bytes >= BATCH_BYTES) && event.revision !== batch.at(-1)?.revision) break;
    batch.push(event);
    bytes += weigh(event);
  }
  return batch;
}

/** The recent changes of one collection, bounded by age and by bytes. */
export class History {
  /** Every change after this revision is here. */
  horizon: number;
  /** There is no change after this one. */
  latest: number;
  /** Dropped events leave a hole at the front, which is closed now and then. */
  #events: (CacheEvent | undefined)[] = [];
  /** When each happened. As a member of its event, a time would be an object of its own. */
  #times: number[] = [];
  #first = 0;
  #bytes = 0;

  constructor(horizon: number) {
    this.horizon = this.latest = horizon;
  }

  add(event: CacheEvent, now: number): void {
    this.latest = Math.max(this.latest, event.revision);
    this.#events.push(event);
    this.#times.push(now);
    this.#bytes += weigh(event);
    this.trim(now);
  }

  batchAfter(revision: number): CacheEvent[] {
    return batchAfter(this.#events, revision);
  }

  trim(now: number): void {
    for (let oldest = this.#events[this.#first]; oldest; oldest = this.#events[this.#first]) {
      if (this.#bytes <= MAX_BYTES && now - (this.#times[this.#first] as number) <= MAX_AGE_MS) break;
      this.#events[this.#first++] = undefined;
      this.#bytes -= weigh(oldest);
      this.horizon = oldest.revision;
    }
    if (this.#first > this.#events.length / 2) {
      this.#events = this.#events.slice(this.#first);
      this.#times = this.#times.slice(this.#first);
      this.#first = 0;
    }
  }
}
