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
    this.#cancelTimer = this.#clock.after(STALL_MS, () => {
      this.#isStalled = true;
      this.#log.warn('Storage has stalled: writes wait until it answers', { storage: this.#storage, waitedMs: STALL_MS });
    });
  }

  answered(): void {
    if (this.#waitingSince === undefined) return;
    if (this.#isStalled) {
      this.#log.info('Storage answers again', { storage: this.#storage, stalledMs: this.#clock.now() - this.#waitingSince });
    }
    this.stop();
  }

  stop(): void {
    this.#cancelTimer?.();
    this.#waitingSince = undefined;
    this.#isStalled = false;
  }
}
