// Gathers audit events into batches, and sends one batch at a time.
import { ConfigurationError } from '../api/errors.ts';
import type { Flags } from '../config/flags.ts';
import type { Clock } from '../runtime/clock.ts';

/** A buffer of events with large bodies must not exhaust memory before it reaches its count. */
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
  #sending: Promise<void> | undefined;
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
    while (this.#sending) await this.#sending;
  }

  #sendWhenDue(): void {
    this.#cancelTimer?.();
    if (this.#sending || this.#buffer.length === 0) return;
    const now = this.clock.now();
    const filledAt = this.#buffer.length >= this.#maxCount ? now : this.#oldestAt + this.#maxWaitMs;
    const delayMs = this.#isDraining ? 0 : Math.max(filledAt, this.#pacedUntil - this.#burstMs) - now;
    if (delayMs > 0) {
      this.#cancelTimer = this.clock.after(delayMs, () => this.#sendWhenDue());
      return;
    }
    this.#pacedUntil = Math.max(this.#pacedUntil, now) + this.#paceMs;
    this.#sending = Promise.resolve(this.send(this.#takeBatch())).then(() => {
      this.#sending = undefined;
      this.#sendWhenDue();
    });
  }

  #takeBatch(): string[] {
    let count = 0;
    let bytes = 0;
    for (const encoded of this.#buffer.slice(0, this.#maxCount)) {
      bytes += Buffer.byteLength(encoded);
      if (count > 0 && bytes > this.#maxBytes) break;
      count++;
      this.#bufferedCharacters -= encoded.length;
    }
    return this.#buffer.splice(0, count);
  }
}
