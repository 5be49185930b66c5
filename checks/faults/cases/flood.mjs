// A low-priority user floods the server with full lists while kube-controller-manager renews its leader lease.
// With the default in-flight limits, no renewal may fail or take over 5 s.
import { setTimeout as sleep } from 'node:timers/promises';
import { percentile, range } from '../../bench/load.mjs';
import { memory, resetPeakMemory } from '../../bench/usage.mjs';
import { until } from '../../bench/waiting.mjs';
import { prepare } from '../../bench/wire.mjs';
import { describe, milliseconds } from '../drill.mjs';
import { leader, plainReader } from '../identities.mjs';

const PODS = 2000;
const CONNECTIONS = 10;
const LISTERS = 400;
const FLOOD_MS = 15_000;
const MAX_RENEWAL_MS = 5000;

export default async function flood(drill) {
  await drill.storePods(PODS);
  const renew = await leader(drill);
  const wires = await drill.wires(CONNECTIONS, await plainReader(drill));
  const counts = { 200: 0, 429: 0 };
  let isFlooding = true;
  resetPeakMemory(drill.server);

  for (const lister of range(LISTERS)) {
    drill.repeat(async (turn) => {
      if (!isFlooding) return sleep(1000);
      // Each selector is new and matches every pod, so every list is real work.
      const request = prepare('GET', `/api/v1/pods?labelSelector=app!%3Dnone-${lister}-${turn}`);
      const reply = await wires[lister % CONNECTIONS]
        .send(request)
        .catch((error) => ({ error: error.message.replace(request.title, 'it') }));
      if (!isFlooding) return;
      if (drill.expect(reply.status in counts, `a list gave neither 200 nor 429: ${reply.error ?? reply.status}`))
        counts[reply.status]++;
      if (reply.status !== 200) await sleep(200);
    });
  }
  const latencies = [];
  const stopRenewing = drill.repeat(async () => {
    const reply = await renew();
    drill.expect(reply.status === 200, `a renewal gave ${describe(reply)}`);
    latencies.push(reply.ms);
  }, 100);
  await sleep(FLOOD_MS);
  await until('a list is served', () => counts[200] > 0, { timeoutMs: 40_000 }).catch((error) =>
    drill.expect(false, error.message),
  );
  await stopRenewing();
  isFlooding = false;

  const longest = percentile(latencies, 1);
  drill.expect(longest <= MAX_RENEWAL_MS, `a renewal took ${milliseconds(longest)}`);
  return (
    `lease p99 ${milliseconds(percentile(latencies, 0.99))}, max ${milliseconds(longest)} (${latencies.length} renewals); ` +
    `${counts[200]} lists served, ${counts[429]} refused; peak ${Math.round(memory(drill.server).peak)} MiB`
  );
}
