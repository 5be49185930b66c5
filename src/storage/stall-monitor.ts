import type { Logger } from '../base/log/logger.ts';
import type { Clock } from '../base/runtime/clock.ts';

const STALL_MS = 2000;

/** Logs one line when storage stops answering and one when it answers again, however many requests wait in between. */
export class StallMonitor {
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #storage: string;
  /** When the oldest question was asked that no answer has followed. */
  #waitingSince: number | undefined;
  #cancelTimer: (() => void) | undefined;
  #isStalled = false;

  constructor(clock: Clock, log: Logger, storage: string) {
    this.#clock = clock;
    this.#log = log;
    this.#storage = storage;
  }

  get isStalled(): boolean {
    return this.#isStalled;
  }

  asked(): void {
    if (this.#waitingSince !== undefined) return;
    this.#waitingSince = this.#clock.now();
    this.#cancelTimer ??= this.#clock.after(STALL_MS, () => this.#look());
  }

  /** One timer serves many questions, since making and ending one for each flush is a part of a write's cost that shows. */
  #look(): void {
    this.#cancelTimer = undefined;
    if (this.#waitingSince === undefined) return;
    const leftMs = Math.min(STALL_MS, this.#waitingSince + STALL_MS - this.#clock.now());
    if (leftMs > 0) {
      this.#cancelTimer = this.#clock.after(leftMs, () => this.#look());
      return;
    }
    this.#isStalled = true;
    this.#log.warn('Storage has stalled: writes wait until it answers', { storage: this.#storage, waitedMs: STALL_MS });
  }

  answered(): void {
    if (this.#waitingSince === undefined) return;
    if (this.#isStalled) {
      this.#log.info('Storage answers again', { storage: this.#storage, stalledMs: this.#clock.now() - this.#waitingSince });
    }
    this.#waitingSince = undefined;
    this.#isStalled = false;
  }

  stop(): void {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    this.#waitingSince = undefined;
    this.#isStalled = false;
  }
}
