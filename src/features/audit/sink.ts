// What stands between requests and an audit backend: truncation, batching, throttling, and the counting of failures.
import { messageOf } from '../../base/errors.ts';
import { metrics } from '../../base/metrics.ts';
import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import type { MaybePromise } from '../../model/object.ts';
import type { Core } from '../../rest/core.ts';
import { memoryBudget } from '../../rest/memory.ts';
import { Batcher } from './batcher.ts';
import { type AuditEvent, encodeEvent, type LongResponse } from './event.ts';

const FAILURE_LOG_INTERVAL_MS = 10_000;

export interface Backend {
  /** One event as the backend stores it. */
  encode(event: AuditEvent): string;
  write(encoded: readonly string[]): MaybePromise<void>;
  /** For a backend that need not have a long event whole. */
  writeInPieces?(event: AuditEvent, response: LongResponse): MaybePromise<void>;
  close(): MaybePromise<void>;
}

export class Sink {
  /** Whether a request fails when its first event cannot be recorded. */
  readonly isStrict: boolean;
  readonly #core: Core;
  readonly #name: 'log' | 'webhook';
  readonly #backend: Backend;
  readonly #batcher: Batcher | undefined;
  readonly #writing = new Set<Promise<boolean>>();
  readonly #recording = new Set<Promise<boolean>>();
  #unreported = 0;
  #reportedAt = Number.NEGATIVE_INFINITY;

  constructor(core: Core, name: 'log' | 'webhook', backend: Backend) {
    const { flags, clock } = core;
    this.#core = core;
    this.#name = name;
    this.#backend = backend;
    this.isStrict = flags[`audit-${name}-mode`] === 'blocking-strict';
    if (flags[`audit-${name}-mode`] === 'batch') this.#batcher = new Batcher(flags, name, clock, (batch) => this.#write(batch));
  }

  /** Says whether the event was recorded, or in batch mode queued. Never throws. */
  record(event: AuditEvent): MaybePromise<boolean> {
    if (event.longResponse) return this.#track(this.#recordLong(event, event.longResponse));
    const encoded = this.#fit(event);
    if (encoded === undefined) return this.#lose(1, 'the event is too large, even without its bodies');
    if (!this.#batcher) return this.#write([encoded]);
    return this.#batcher.add(encoded) || this.#lose(1, 'the buffer is full');
  }

  async close(): Promise<void> {
    // A long event may yet join a batch.
    await Promise.all(this.#recording);
    await this.#batcher?.drain();
    await Promise.all(this.#writing);
    await this.#backend.close();
  }

  #track(outcome: Promise<boolean>): Promise<boolean> {
    this.#recording.add(outcome);
    return outcome.finally(() => this.#recording.delete(outcome));
  }

  /** It holds memory of the budget meanwhile, so that more such lists wait until the backend has kept up. */
  async #recordLong(event: AuditEvent, response: LongResponse): Promise<boolean> {
    const { flags } = this.#core;
    const maxLength = flags[`audit-${this.#name}-truncate-enabled`]
      ? flags[`audit-${this.#name}-truncate-max-event-size`]
      : Infinity;
    const room = this.#core.use(memoryBudget).transfer.seize(response.bytes);
    try {
      if (this.#backend.writeInPieces && maxLength === Infinity) {
        await this.#backend.writeInPieces(event, response);
        return true;
      }
      let responseObject = '';
      for (const piece of response.pieces()) {
        responseObject += piece;
        // What is too long is left out whole, so the rest is not needed.
        if (responseObject.length > maxLength) break;
        if (shouldYield()) await nextTurn();
      }
      void this.record({ ...event, responseObject, longResponse: undefined });
      return true;
    } catch (error) {
      return this.#lose(1, messageOf(error));
    } finally {
      room.release();
    }
  }

  #fit(event: AuditEvent): string | undefined {
    const { flags } = this.#core;
    if (!flags[`audit-${this.#name}-truncate-enabled`]) return this.#backend.encode(event);
    const fits = (candidate: AuditEvent): boolean =>
      Buffer.byteLength(encodeEvent(candidate)) <= flags[`audit-${this.#name}-truncate-max-event-size`];
    const annotations = { ...event.annotations, 'audit.k8s.io/truncated': 'true' };
    const fitting = [event, { ...event, requestObject: undefined, responseObject: undefined, annotations }].find(fits);
    return fitting && this.#backend.encode(fitting);
  }

  #write(batch: readonly string[]): MaybePromise<boolean> {
    const lose = (error: unknown): false => this.#lose(batch.length, messageOf(error));
    try {
      const outcome = this.#backend.write(batch)?.then(() => true, lose);
      if (!outcome) return true;
      this.#writing.add(outcome);
      const settled = outcome.finally(() => this.#writing.delete(outcome));
      // The log makes an event wait only behind a long one. Unless it is strict, the request need not wait too.
      return this.#name === 'log' && !this.isStrict && !this.#batcher ? true : settled;
    } catch (error) {
      return lose(error);
    }
  }

  #lose(count: number, err: string): false {
    const { log, clock } = this.#core;
    this.#core
      .use(metrics)
      .counter('apiserver_audit_error_total', 'Audit events that were lost.', ['plugin'])
      .with(this.#name)
      .add(count);
    this.#unreported += count;
    if (clock.now() - this.#reportedAt < FAILURE_LOG_INTERVAL_MS) return false;
    log.error('Audit events were lost', { backend: this.#name, count: this.#unreported, err });
    this.#unreported = 0;
    this.#reportedAt = clock.now();
    return false;
  }
}
