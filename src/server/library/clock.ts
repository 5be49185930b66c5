import { type Clock, systemClock } from '../../base/runtime/clock.ts';

interface Timer {
  readonly due: number;
  readonly callback: () => void;
  cancel(): void;
}

/** Real time plus an offset that can grow. */
export class MovableClock implements Clock {
  offsetMs: number;
  readonly #timers = new Set<Timer>();

  constructor(offsetMs: number) {
    this.offsetMs = offsetMs;
  }

  now(): number {
    return Date.now() + this.offsetMs;
  }

  after(delayMs: number, callback: () => void): () => void {
    const timer = { due: this.now() + delayMs, callback, cancel() {} };
    this.#timers.add(timer);
    this.#arm(timer);
    return () => this.#drop(timer);
  }

  /** Time jumps, as for a machine that wakes from sleep: a repeating timer fires once, however many rounds it has missed. */
  advance(ms: number): void {
    this.offsetMs += ms;
    for (const timer of [...this.#timers].sort((left, right) => left.due - right.due)) {
      if (!this.#timers.has(timer)) continue;
      if (timer.due <= this.now()) this.#fire(timer);
      else this.#arm(timer);
    }
  }

  stop(): void {
    for (const timer of this.#timers) this.#drop(timer);
  }

  #arm(timer: Timer): void {
    timer.cancel();
    timer.cancel = systemClock.after(timer.due - this.now(), () => this.#fire(timer));
  }

  #drop(timer: Timer): void {
    timer.cancel();
    this.#timers.delete(timer);
  }

  #fire(timer: Timer): void {
    this.#drop(timer);
    timer.callback();
  }
}
