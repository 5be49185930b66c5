import { lowerBound } from '../../base/runtime/lower-bound.ts';
import type { CacheEvent } from './entry.ts';

const MAX_AGE_MS = 5 * 60_000;
const MAX_BYTES = 32 * 1024 * 1024;
/** About what the objects around an event's bytes take on the heap. */
const EVENT_OVERHEAD_BYTES = 600;

// An event's current entry is either live or counted as the previous one of a later event.
const weigh = ({ previous }: CacheEvent): number => EVENT_OVERHEAD_BYTES + (previous?.bytes.length ?? 0);

/** The recent changes of one collection, bounded by age and by bytes. */
export class History {
  /** Every change after this revision is here. */
  horizon: number;
  /** Dropped events leave a hole at the front, which is closed now and then. */
  #events: (CacheEvent | undefined)[] = [];
  /** When each happened. As a member of its event, a time would be an object of its own. */
  #times: number[] = [];
  #first = 0;
  #bytes = 0;

  constructor(horizon: number) {
    this.horizon = horizon;
  }

  add(event: CacheEvent, now: number): void {
    this.#events.push(event);
    this.#times.push(now);
    this.#bytes += weigh(event);
    this.trim(now);
  }

  after(revision: number): CacheEvent[] {
    return this.#events.slice(lowerBound(this.#events, (event) => !event || event.revision <= revision)) as CacheEvent[];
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
