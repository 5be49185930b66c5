// Gathers audit events into batches. A batch whose sending is slow, or is being tried again, does not hold up the next.
import { ConfigurationError } from '../../base/errors.ts';
import type { Clock } from '../../base/runtime/clock.ts';
import type { Flags } from '../../config/flags.ts';

/** For the buffer and the batches under way together, so that a receiver that is down cannot exhaust memory. */
const MAX_BUFFERED_CHARACTERS = 256 * 1024 * 1024;

export class Batcher {
  readonly #capacity: number;
  readonly #maxCount: number;
  readonly #maxBytes: number;
  readonly #maxWaitMs: number;
  /** The throttle's pause between batches, and how far ahead of that pace a burst may run. */
  readonly #paceMs: number;
  readonly #burstMs: number;
  readonly #buffer: string[] = [];
  #bufferedCharacters = 0;
  #oldestAt = 0;
  #pacedUntil = 0;
  readonly #sending = new Set<Promise<void>>();
  #cancelTimer: (() => void) | undefined;
  #isDraining = false;

  constructor(
    flags: Flags,
    name: 'log' | 'webhook',
    private readonly clock: Clock,
    private readonly send: (batch: string[]) => unknown,
  ) {
    const isThrottled = flags[`audit-${name}-batch-throttle-enable`];
    const throttle = [`audit-${name}-batch-throttle-qps`, `audit-${name}-batch-throttle-burst`] as const;
    for (const flag of [
      `audit-${name}-batch-buffer-size`,
      `audit-${name}-batch-max-size`,
      ...(isThrottled ? throttle : []),
    ] as const) {
      if (flags[flag] === 0) throw new ConfigurationError(`--${flag} must be above 0 in batch mode`);
    }
    this.#capacity = flags[`audit-${name}-batch-buffer-size`];
    this.#maxCount = flags[`audit-${name}-batch-max-size`];
    this.#maxBytes = flags[`audit-${name}-truncate-enabled`]
      ? flags[`audit-${name}-truncate-max-batch-size`]
      : Number.POSITIVE_INFINITY;
    this.#maxWaitMs = flags[`audit-${name}-batch-max-wait`];
    this.#paceMs = isThrottled ? 1000 / flags[throttle[0]] : 0;
    this.#burstMs = this.#paceMs * (flags[throttle[1]] - 1);
  }

  /** False when there is no room. */
  add(encoded: string): boolean {
    if (this.#buffer.length >= this.#capacity || this.#bufferedCharacters > MAX_BUFFERED_CHARACTERS) return false;
    if (this.#buffer.length === 0) this.#oldestAt = this.clock.now();
    this.#buffer.push(encoded);
    this.#bufferedCharacters += encoded.length;
    if (this.#buffer.length === 1 || this.#buffer.length === this.#maxCount) this.#sendWhenDue();
    return true;
  }

  /** Sends all that is left, without waiting or throttling. */
  async drain(): Promise<void> {
    this.#isDraining = true;
    this.#sendWhenDue();
    await Promise.all(this.#sending);
  }

  #sendWhenDue(): void {
    this.#cancelTimer?.();
    while (this.#buffer.length > 0) {
      const now = this.clock.now();
      const filledAt = this.#buffer.length >= this.#maxCount ? now : this.#oldestAt + this.#maxWaitMs;
      const delayMs = this.#isDraining ? 0 : Math.max(filledAt, this.#pacedUntil - this.#burstMs) - now;
      if (delayMs > 0) {
        this.#cancelTimer = this.clock.after(delayMs, () => this.#sendWhenDue());
        return;
      }
      this.#pacedUntil = Math.max(this.#pacedUntil, now) + this.#paceMs;
      this.#sendBatch(this.#takeBatch());
    }
  }

  #sendBatch(batch: string[]): void {
    const sending = Promise.resolve(this.send(batch)).then(() => {
      this.#sending.delete(sending);
      for (const encoded of batch) this.#bufferedCharacters -= encoded.length;
    });
    this.#sending.add(sending);
  }

  #takeBatch(): string[] {
    let count = 0;
    let bytes = 0;
    for (const encoded of this.#buffer.slice(0, this.#maxCount)) {
      bytes += Buffer.byteLength(encoded);
      if (count > 0 && bytes > this.#maxBytes) break;
      count++;
    }
    return this.#buffer.splice(0, count);
  }
}
