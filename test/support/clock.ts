import type { Clock } from '../../src/base/runtime/clock.ts';

/** A clock that stands still until a test moves it. */
export class TestClock implements Clock {
  #now = Date.now();
  #timers = new Set<{ due: number; callback: () => void }>();

  now() {
    return this.#now;
  }

  after(delayMs: number, callback: () => void) {
    const timer = { due: this.#now + delayMs, callback };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  /** Moves on, and fires the timers on the way in their order. */
  advance(ms: number) {
    const end = this.#now + ms;
    for (;;) {
      const [next] = [...this.#timers].filter(({ due }) => due <= end).sort((a, b) => a.due - b.due);
      if (!next) break;
      this.#timers.delete(next);
      this.#now = Math.max(this.#now, next.due);
      next.callback();
    }
    this.#now = end;
  }
}
