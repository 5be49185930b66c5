import type { Flags } from '../../config/flags.ts';
import type { Filter } from '../../http/exchange.ts';
import { answerOverloaded } from './refusal.ts';

/** What stands in for priority and fairness when that is off: one limit for reads and one for writes, with no queue. */
export function maxInFlight(flags: Flags): Filter {
  const reads = { free: flags['max-requests-inflight'] || Number.POSITIVE_INFINITY };
  const writes = { free: flags['max-mutating-requests-inflight'] || Number.POSITIVE_INFINITY };
  return (exchange) => {
    if (exchange.info.isLongRunning) return;
    const pool = exchange.method === 'GET' ? reads : writes;
    if (pool.free > 0) {
      pool.free--;
      exchange.onEnd(() => void pool.free++);
    } else if (!exchange.user.groups.includes('system:masters')) {
      answerOverloaded(exchange);
    }
  };
}
