// What evaluation may spend. Cost is counted as Kubernetes counts it. That leaves some work out (comparing deep values
// is nearly free), so processor time is limited too. Time on the wall would refuse a valid object on a busy machine.
import { CALL_COST_EXCEEDED } from '../../base/phrases/custom-resources.ts';
import { fail, LimitError } from './errors.ts';

const EXPRESSION_COST_LIMIT = 1_000_000;
const REQUEST_COST_LIMIT = 10_000_000;
const EXPRESSION_TIME_LIMIT_MS = 400;
const REQUEST_TIME_LIMIT_MS = 10_000;
export const STEPS_PER_CLOCK_READING = 1024;
/** Less work than this is not worth a look at the clock. */
const SHORT_WORK = 2000;
/** The most characters or items in a computed value. The cost limit lets nothing larger be read anyway. */
const MAX_RESULT_SIZE = 10_000_000;

/** Shared by all the expressions that judge one request. */
export class Budget {
  remainingMs = REQUEST_TIME_LIMIT_MS;
  /** Cost, steps and evaluations since `hasWorkedLong` last said so. */
  work = 0;

  constructor(public remaining: number = REQUEST_COST_LIMIT) {}

  get isSpent(): boolean {
    return this.remaining < 0 || this.remainingMs < 0;
  }

  /** Whether it is time to ask the scheduler about yielding. */
  hasWorkedLong(): boolean {
    if (this.work < SHORT_WORK) return false;
    this.work = 0;
    return true;
  }
}

/** The spending of one evaluation of one expression. */
export class Meter {
  cost = 0;
  private steps = 0;
  private lastReading = 0;
  private spentMs = 0;

  constructor(readonly budget: Budget) {}

  charge(cost: number): void {
    this.cost += cost;
    if (this.cost > EXPRESSION_COST_LIMIT) {
      throw new LimitError(`${CALL_COST_EXCEEDED}: one expression may cost ${EXPRESSION_COST_LIMIT}`);
    }
  }

  /** Every loop calls this once a round. */
  step(count = 1): void {
    this.steps += count;
    if (this.steps < STEPS_PER_CLOCK_READING) return;
    this.budget.work += this.steps;
    this.steps = 0;
    const now = process.cpuUsage().user / 1000;
    const elapsed = now - (this.lastReading || now);
    this.lastReading = now;
    this.spentMs += elapsed;
    this.budget.remainingMs -= elapsed;
    if (this.spentMs > EXPRESSION_TIME_LIMIT_MS)
      throw new LimitError(`the expression ran for more than ${EXPRESSION_TIME_LIMIT_MS} ms`);
    if (this.budget.remainingMs < 0)
      throw new LimitError(`the expressions together ran for more than ${REQUEST_TIME_LIMIT_MS} ms`);
  }

  /** Passes what was spent on to the budget. */
  settle(): void {
    this.budget.remaining -= this.cost;
    this.budget.work += this.cost + this.steps + 10;
  }
}

/** Called before building a value that can be far larger than its ingredients. */
export function checkResultSize(size: number): void {
  if (size > MAX_RESULT_SIZE) fail(`the result would have more than ${MAX_RESULT_SIZE} characters or items`);
}
