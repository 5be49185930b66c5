import { setTimeout as sleep } from 'node:timers/promises';
import { percentile } from '../load.mjs';
import { within } from '../waiting.mjs';

const CALL_LIMIT_MS = 60_000;

/**
 * Starts `call(index)` at a fixed rate, whether or not earlier calls have ended. A latency runs from when the call was due,
 * so a server that stalls cannot hide it by slowing the load.
 */
export async function pace(perSecond, seconds, call) {
  const latencies = [];
  const failures = [];
  const pending = new Set();
  const began = performance.now();
  for (let index = 0; index < perSecond * seconds; index++) {
    const due = began + (index * 1000) / perSecond;
    while (performance.now() < due) await sleep(Math.max(0, due - performance.now()));
    const running = within(CALL_LIMIT_MS, 'a call', call(index))
      .catch((error) => failures.push(error.message))
      .then(() => {
        latencies.push(performance.now() - due);
        pending.delete(running);
      });
    pending.add(running);
  }
  await Promise.all(pending);
  const [p50, p99, longest] = [0.5, 0.99, 1].map((share) => percentile(latencies, share));
  return { calls: latencies.length, failures, p50, p99, longest };
}
