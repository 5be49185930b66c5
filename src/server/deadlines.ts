// The time limits of all requests in flight, on one timer. Nearly every request ends long before its limit.
import { Bag, type Placed } from '../base/runtime/bag.ts';
import { LONGEST_TIMER_MS } from '../base/runtime/clock.ts';

export interface Deadline<T> extends Placed {
  readonly subject: T;
  /** By `performance.now()`. */
  due: number;
}

export class Deadlines<T> {
  readonly #pending = new Bag<Deadline<T>>();
  readonly #onDue: (subject: T) => number | undefined;
  #timer: NodeJS.Timeout | undefined;
  #wakesAt = Infinity;

  /** `onDue` may give a number of milliseconds after which it is to be called again. */
  constructor(onDue: (subject: T) => number | undefined) {
    this.#onDue = onDue;
  }

  /** How many have been added and not deleted, whether or not they have passed. */
  get size(): number {
    return this.#pending.size;
  }

  add(subject: T, due: number): Deadline<T> {
    const deadline = { subject, due, place: -1 };
    this.#pending.add(deadline);
    this.#wakeBy(due);
    return deadline;
  }

  delete(deadline: Deadline<T>): void {
    this.#pending.delete(deadline);
  }

  /** Lets go of the timer, which would keep a stopped server in memory. */
  stop(): void {
    clearTimeout(this.#timer);
    this.#wakesAt = Infinity;
  }

  #wakeBy(due: number): void {
    if (due >= this.#wakesAt) return;
    clearTimeout(this.#timer);
    this.#wakesAt = due;
    const waitMs = Math.min(Math.ceil(due - performance.now()), LONGEST_TIMER_MS);
    this.#timer = setTimeout(() => this.#wake(), Math.max(waitMs, 1)).unref();
  }

  #wake(): void {
    const now = performance.now();
    let next = Infinity;
    this.#wakesAt = Infinity;
    for (const deadline of this.#pending.all()) {
      if (deadline.place < 0) continue;
      if (deadline.due <= now) deadline.due = now + (this.#onDue(deadline.subject) ?? Infinity);
      next = Math.min(next, deadline.due);
    }
    this.#wakeBy(next);
  }
}
