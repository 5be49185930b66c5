// Takes each request through the filters and on to its handler, within its time, and answers whatever goes wrong.
import { ApiError, badRequest, internalError, messageOf, timedOut, tooManyRequests } from '../api/errors.ts';
import type { MaybePromise } from '../api/object.ts';
import { parseDuration } from '../config/go-duration.ts';
import type { Exchange, Filter } from '../http/exchange.ts';
import { sendError } from '../http/reply.ts';
import { route } from '../rest/router.ts';
import { errorOfStore } from '../rest/write/commit.ts';
import { StoreError } from '../store/store.ts';
import type { Core } from './core.ts';

export class Pipeline {
  /** Set while the server drains with --shutdown-send-retry-after. */
  isTurningAway = false;
  readonly #core: Core;
  readonly #filters: readonly Filter[];
  /** The requests in flight that have a time limit. */
  #active = 0;
  #onIdle: (() => void) | undefined;

  constructor(core: Core, filters: readonly Filter[]) {
    this.#core = core;
    this.#filters = filters;
  }

  serve(exchange: Exchange): void {
    try {
      const timeoutMs = this.#timeoutOf(exchange);
      const pending = this.#continueFrom(0, exchange);
      if (!pending) return;
      pending.catch((error) => this.#fail(exchange, error));
      if (!exchange.info.isLongRunning) this.#supervise(exchange, timeoutMs);
    } catch (error) {
      this.#fail(exchange, error);
    }
  }

  /** Resolves when no request with a time limit is in flight. */
  idle(): Promise<void> {
    return new Promise((resolve) => {
      this.#onIdle = resolve;
      if (this.#active === 0) resolve();
    });
  }

  /** Stays synchronous for as long as the filters do, which for a get is all the way. */
  #continueFrom(first: number, exchange: Exchange): MaybePromise<void> {
    for (let position = first; !exchange.isAnswered && !exchange.isEnded; position++) {
      const filter = this.#filters[position];
      if (!filter) {
        if (this.isTurningAway) throw tooManyRequests('The server is shutting down, please try again later.', 5);
        return route(this.#core, exchange);
      }
      const waiting = filter(exchange);
      if (waiting) return waiting.then(() => this.#continueFrom(position + 1, exchange));
    }
  }

  #timeoutOf({ query, info }: Exchange): number {
    const limit = this.#core.flags['request-timeout'];
    const text = query.get('timeout');
    if (!text || info.isLongRunning) return limit;
    const asked = parseDuration(text);
    if (asked === undefined) throw badRequest('invalid timeout specified in the request URL: give a duration such as 30s');
    return asked > 0 && asked < limit ? asked : limit;
  }

  #supervise(exchange: Exchange, timeoutMs: number): void {
    this.#active++;
    const timer = setTimeout(
      () => {
        const error = timedOut('request did not complete within the allotted timeout');
        exchange.abort(error);
        this.#fail(exchange, error);
      },
      timeoutMs || 2 ** 31 - 1,
    );
    exchange.onEnd(() => {
      clearTimeout(timer);
      if (--this.#active === 0) this.#onIdle?.();
    });
  }

  #fail(exchange: Exchange, thrown: unknown): void {
    // What cancelled work throws later must not break off the reply that says why it was cancelled.
    if (exchange.isEnded || exchange.error) return;
    sendError(exchange, this.#classify(exchange, thrown))?.catch(() => exchange.reset());
  }

  #classify(exchange: Exchange, thrown: unknown): ApiError {
    if (thrown instanceof ApiError) return thrown;
    if (thrown instanceof StoreError) return errorOfStore(thrown);
    if (thrown instanceof RangeError && thrown.message.includes('call stack'))
      return badRequest('the request is nested too deeply');
    const err = thrown instanceof Error ? thrown.stack : String(thrown);
    this.#core.log.error('A request failed unexpectedly', {
      method: exchange.method,
      path: exchange.path,
      auditID: exchange.auditId,
      err,
    });
    return internalError(messageOf(thrown));
  }
}
