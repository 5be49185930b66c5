// What evaluation may spend. Cost is counted as Kubernetes counts it. That leaves some work out (comparing deep values
// is nearly free), so time is limited too.
import { fail, LimitError } from './errors.ts';

const EXPRESSION_COST_LIMIT = 1_000_000;
const REQUEST_COST_LIMIT = 10_000_000;
const TIME_LIMIT_MS = 1000;
const STEPS_PER_CLOCK_READING = 32;
/** The most characters or items in a computed value. The cost limit lets nothing larger be read anyway. */
const MAX_RESULT_SIZE = 10_000_000;

/** Shared by all the expressions that judge one request. */
export class Budget {
  remainingMs = TIME_LIMIT_MS;

  constructor(public remaining: number = REQUEST_COST_LIMIT) {}

  get isSpent(): boolean {
    return this.remaining < 0 || this.remainingMs < 0;
  }
}

/** The spending of one evaluation of one expression. */
export class Meter {
  cost = 0;
  private steps = 0;
  private lastReading = 0;

  constructor(readonly budget: Budget) {}

  charge(cost: number): void {
    this.cost += cost;
    if (this.cost > EXPRESSION_COST_LIMIT) {
      throw new LimitError(`the expression went over the cost limit of ${EXPRESSION_COST_LIMIT}`);
    }
  }

  /** Every loop calls this once a round. */
  step(count = 1): void {
    this.steps += count;
    if (this.steps < STEPS_PER_CLOCK_READING) return;
    this.steps = 0;
    const now = performance.now();
    if (this.lastReading > 0) this.budget.remainingMs -= now - this.lastReading;
    this.lastReading = now;
    if (this.budget.remainingMs < 0) throw new LimitError(`the expressions ran for more than ${TIME_LIMIT_MS} ms`);
  }
}

/** Called before building a value that can be far larger than its ingredients. */
export function checkResultSize(size: number): void {
  if (size > MAX_RESULT_SIZE) fail(`the result would have more than ${MAX_RESULT_SIZE} characters or items`);
}
