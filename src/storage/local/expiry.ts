import type { Clock } from '../../base/runtime/clock.ts';
import type { JournalRecord } from './journal.ts';

/** Keys that fall due close together are found by one sweep, and a deletion that failed is tried again this much later. */
const SWEEP_GAP_MS = 1000;

/** Reports keys whose time is up, again and again until they are deleted or written. */
export class Expiry {
  readonly #clock: Clock;
  readonly #onDue: (key: string) => Promise<unknown>;
  readonly #deadlines = new Map<string, number>();
  #nextSweepAt = Number.POSITIVE_INFINITY;
  #cancelSweep: (() => void) | undefined;
  #isSweeping = false;

  constructor(clock: Clock, onDue: (key: string) => Promise<unknown>) {
    this.#clock = clock;
    this.#onDue = onDue;
  }

  track({ key, expiresAt }: JournalRecord): void {
    if (expiresAt === 0) {
      this.#deadlines.delete(key);
      return;
    }
    this.#deadlines.set(key, expiresAt);
    this.#sweepBy(expiresAt);
  }

  stop(): void {
    this.#cancelSweep?.();
    this.#deadlines.clear();
    this.#nextSweepAt = Number.NEGATIVE_INFINITY;
  }

  #sweepBy(time: number): void {
    if (time >= this.#nextSweepAt) return;
    this.#cancelSweep?.();
    this.#nextSweepAt = time;
    this.#cancelSweep = this.#clock.after(Math.max(0, time - this.#clock.now()), () => this.#sweep());
  }

  #sweep(): void {
    const now = this.#clock.now();
    const deletions: Promise<unknown>[] = [];
    let earliest = Number.POSITIVE_INFINITY;
    for (const [key, deadline] of this.#deadlines) {
      earliest = Math.min(earliest, deadline);
      if (deadline <= now && !this.#isSweeping) deletions.push(this.#onDue(key));
    }
    this.#nextSweepAt = Number.POSITIVE_INFINITY;
    this.#sweepBy(Math.max(earliest, now + SWEEP_GAP_MS));
    if (deletions.length === 0) return;
    this.#isSweeping = true;
    void Promise.allSettled(deletions).then(() => {
      this.#isSweeping = false;
    });
  }
}
