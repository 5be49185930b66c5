// How a request gets memory from the budget: at once, or after a wait in its priority level, or not at all, with 429.
import { tooManyRequests } from '../base/errors.ts';
import { metrics } from '../base/metrics.ts';
import { type Claim, MemoryBudget, type Pool } from '../base/runtime/memory.ts';
import { countWait } from '../base/time-spent.ts';
import type { Exchange } from '../http/exchange.ts';
import { queueLimitOf } from '../http/timeout.ts';
import type { Core } from './core.ts';

const LABELS = ['pool', 'priority_level'];
const SECONDS = [0.005, 0.02, 0.1, 0.5, 1, 2, 5, 10, 15, 30];

/** For `core.use`. */
export const memoryBudget = (): MemoryBudget => new MemoryBudget();

export function reportMemory(core: Core): void {
  const registry = core.use(metrics);
  const limit = registry.gauge('pinnace_memory_budget_bytes', 'What requests may hold at once.', ['pool']);
  const used = registry.gauge('pinnace_memory_reserved_bytes', 'What requests hold of the budget.', ['pool']);
  const waiting = registry.gauge('pinnace_memory_waiting_requests', 'Requests that wait for the budget.', LABELS);
  const held = registry.gauge('pinnace_cache_held_bytes', "Of the embedded store's larger values, what is in memory too.");
  const fetches = registry.counter('pinnace_cache_fetches_total', "Values that were read from the embedded store's file.");
  registry.onScrape(() => {
    const { residence } = core.cache;
    if (residence) {
      held.with().set(residence.heldBytes);
      fetches.with().set(residence.fetches);
    }
    const { transfer, objects } = core.use(memoryBudget);
    waiting.clear();
    for (const pool of [transfer, objects]) {
      limit.with(pool.name).set(pool.limitBytes);
      used.with(pool.name).set(pool.usedBytes);
      for (const [share, count] of pool.waiting()) waiting.with(pool.name, share.name).set(count);
    }
  });
}

function awaitGrant(core: Core, exchange: Exchange, pool: Pool, claim: Claim): Promise<void> {
  const registry = core.use(metrics);
  const labels = [pool.name, exchange.share?.name ?? ''];
  const began = performance.now();
  return new Promise((resolve, reject) => {
    function finish(error?: unknown): void {
      if (!claim.onGranted) return;
      claim.onGranted = undefined;
      cancelTimer();
      const waits = registry.histogram('pinnace_memory_wait_seconds', 'Time spent waiting for the budget.', LABELS, SECONDS);
      waits.with(...labels).observe((performance.now() - began) / 1000);
      if (error) {
        claim.release();
        reject(error);
      } else resolve();
    }
    const cancelTimer = core.clock.after(queueLimitOf(exchange, core.flags['request-timeout']), () => {
      const refusals = registry.counter('pinnace_memory_rejected_requests_total', 'Requests that found no room.', LABELS);
      refusals.with(...labels).add();
      finish(
        tooManyRequests('Too many requests: the server has no memory to spare for this one now, please try again later.', 1),
      );
    });
    claim.onGranted = finish;
    exchange.onEnd(() => finish(exchange.signal.reason));
  });
}

/** The memory is the request's until it ends, or releases it. A promise means that it has to wait. */
export function reserve(core: Core, exchange: Exchange, from: keyof MemoryBudget, bytes: number): Claim | Promise<Claim> {
  exchange.throwIfAborted();
  const pool = core.use(memoryBudget)[from];
  const claim = pool.claim(bytes, exchange.share);
  exchange.onEnd(claim.release);
  return claim.isGranted ? claim : countWait(exchange.spent, 'queue', awaitGrant(core, exchange, pool, claim)).then(() => claim);
}
