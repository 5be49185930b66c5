// Takes each request through the filters and on to its handler, within its time, and answers whatever goes wrong.
import { framesOf } from '../base/confidential.ts';
import { ApiError, badRequest, internalError, messageOf, stackOf, timedOut, tooManyRequests } from '../base/errors.ts';
import { LONGEST_TIMER_MS } from '../base/runtime/clock.ts';
import { isOverdue, nextTurn } from '../base/runtime/scheduler.ts';
import type { Exchange, Filter } from '../http/exchange.ts';
import { sendError } from '../http/reply.ts';
import { timeoutOf } from '../http/timeout.ts';
import type { MaybePromise } from '../model/object.ts';
import type { Core } from '../rest/core.ts';
import { route } from '../rest/router.ts';
import { errorOfStore } from '../rest/write/commit.ts';
import { StoreError } from '../storage/store.ts';
import { Deadlines } from './deadlines.ts';

/** How long a client has to take the 504. */
const LAST_WORD_MS = 5000;
const PROBE = /^\/(healthz|livez|readyz|version)(\/|$)/;

export class Pipeline {
  /** Set while the server drains with --shutdown-send-retry-after. */
  isTurningAway = false;
  readonly #core: Core;
  readonly #filters: readonly Filter[];
  readonly #limitMs: number;
  /** The requests in flight that have a time limit. */
  readonly #deadlines = new Deadlines<Exchange>((exchange) => this.#timeOut(exchange));
  #onIdle: (() => void) | undefined;

  constructor(core: Core, filters: readonly Filter[]) {
    this.#core = core;
    this.#filters = filters;
    this.#limitMs = core.flags['request-timeout'] || LONGEST_TIMER_MS;
    core.onStop(() => this.#deadlines.stop());
  }

  serve(exchange: Exchange): void {
    if (!exchange.info.isLongRunning) this.#supervise(exchange);
    try {
      this.#continueFrom(0, exchange)?.catch((error) => this.#fail(exchange, error));
    } catch (error) {
      this.#fail(exchange, error);
    }
  }

  /** Resolves when no request with a time limit is in flight. */
  idle(): Promise<void> {
    return new Promise((resolve) => {
      this.#onIdle = resolve;
      if (this.#deadlines.size === 0) resolve();
    });
  }

  /** Stays synchronous for as long as the filters do, which for a get is all the way. */
  #continueFrom(first: number, exchange: Exchange, mayPause = true): MaybePromise<void> {
    for (let position = first; !exchange.isAnswered && !exchange.isEnded; position++) {
      const filter = this.#filters[position];
      if (!filter) {
        if (mayPause && isOverdue()) return nextTurn(exchange).then(() => this.#continueFrom(position, exchange, false));
        if (!this.isTurningAway || PROBE.test(exchange.path)) return route(this.#core, exchange);
        exchange.closeConnection();
        throw tooManyRequests('The server is shutting down, please try again later.', 5);
      }
      const waiting = filter(exchange);
      if (waiting) return waiting.then(() => this.#continueFrom(position + 1, exchange));
    }
  }

  /** A reply that is complete still holds its seat until the client has taken it, so the limit covers that too. */
  #supervise(exchange: Exchange): void {
    const deadline = this.#deadlines.add(exchange, exchange.startedAt + timeoutOf(exchange, this.#limitMs));
    exchange.onEnd(() => {
      this.#deadlines.delete(deadline);
      if (this.#deadlines.size === 0) this.#onIdle?.();
    });
  }

  /** Answers with 504 and asks to be called once more, or breaks off a reply that the client is not taking. */
  #timeOut(exchange: Exchange): number | undefined {
    const error = timedOut('request did not complete within the allotted timeout');
    exchange.abort(error);
    if (exchange.isAnswered || exchange.error) return void exchange.reset();
    this.#fail(exchange, error);
    return LAST_WORD_MS;
  }

  #fail(exchange: Exchange, thrown: unknown): void {
    // What cancelled work throws later must not break off the reply that says why it was cancelled.
    if (exchange.isEnded || exchange.error) return;
    if (exchange.info.isLongRunning) {
      // Nothing else limits how long its client may leave the error unread.
      const timer = setTimeout(() => exchange.reset(), this.#limitMs);
      exchange.onEnd(() => clearTimeout(timer));
    }
    const breakOff = (error: unknown): void => {
      this.#logFault(exchange, error);
      exchange.reset();
    };
    try {
      sendError(exchange, this.#classify(exchange, thrown))?.catch(breakOff);
    } catch (error) {
      breakOff(error);
    }
  }

  #classify(exchange: Exchange, thrown: unknown): ApiError {
    if (thrown instanceof ApiError) return thrown;
    if (thrown instanceof StoreError) return errorOfStore(thrown);
    if (thrown instanceof RangeError && thrown.message.includes('call stack'))
      return badRequest('the request is nested too deeply');
    this.#logFault(exchange, thrown);
    return internalError(messageOf(thrown));
  }

  #logFault(exchange: Exchange, thrown: unknown): void {
    this.#core.log.error('A request failed unexpectedly', {
      method: exchange.method,
      path: exchange.path,
      auditID: exchange.auditId,
      err: exchange.isConfidential ? framesOf(thrown) : stackOf(thrown),
    });
  }
}
