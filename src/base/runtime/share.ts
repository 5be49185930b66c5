/** One priority level's part of the event loop and of memory. */
export class Share {
  /** Milliseconds of the loop that its long work has had. */
  ranMs = 0;
  /** Milliseconds that its work has waited for the loop, and how much waits now. */
  waitedMs = 0;
  waiting = 0;

  constructor(readonly name: string) {}
}

/** For the server's own work, and for all requests while priority and fairness is off. */
export const UNCLASSIFIED = new Share('');

/** Whom a piece of work is done for, as far as sharing goes. A request has all of these. */
export interface Tenant {
  readonly signal: AbortSignal;
  readonly share?: Share | undefined;
  readonly user?: { readonly name: string };
  /** By `performance.now()`. */
  readonly startedAt?: number;
  /** How much of the loop the scheduler has seen it take. */
  loopMs?: number;
  /** Whether it is known to have long work ahead, before that has been timed. */
  readonly isBulky?: boolean;
  throwIfAborted?(): void;
}
