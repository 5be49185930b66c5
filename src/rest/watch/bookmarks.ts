// A watch gets a bookmark each minute. Watches share their timers, so that the hundreds of a quiet cluster wake the
// process once, and those of one connection go out in one write.
import { type Clock, every } from '../../base/runtime/clock.ts';
import type { Core } from '../core.ts';

const INTERVAL_MS = 60_000;
/** So that a large cluster's bookmarks stay spread over the minute. */
const MAX_ROUND = 256;

interface Round {
  readonly members: Set<() => void>;
  readonly stop: () => void;
}

export class BookmarkRounds {
  readonly #clock: Clock;
  /** Those with room. */
  readonly #open = new Set<Round>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Calls `send` after a minute, and from then on at least once in each, until the returned function is called. */
  join(send: () => void): () => void {
    let leave = this.#clock.after(INTERVAL_MS, () => {
      leave = this.#enter(send);
      send();
    });
    return () => leave();
  }

  #enter(send: () => void): () => void {
    const [round = this.#begin()] = this.#open;
    if (round.members.add(send).size === MAX_ROUND) this.#open.delete(round);
    return () => {
      round.members.delete(send);
      if (round.members.size > 0) return void this.#open.add(round);
      this.#open.delete(round);
      round.stop();
    };
  }

  #begin(): Round {
    const members = new Set<() => void>();
    const stop = every(this.#clock, INTERVAL_MS, () => {
      for (const send of members) send();
    });
    const round = { members, stop };
    this.#open.add(round);
    return round;
  }
}

export const bookmarkRounds = ({ clock }: Core): BookmarkRounds => new BookmarkRounds(clock);
