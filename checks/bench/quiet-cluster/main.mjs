// What a cluster costs while nothing happens in it: npm run bench:quiet -- [--minutes N] [--only TARGET] [--store etcd]
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { lackingWorkloads } from '../../harness/workloads.mjs';
import { figure } from '../report.mjs';
import { bytesWritten, cpuMeter, memory } from '../usage.mjs';
import { definitions, startCluster } from './cluster.mjs';

/** For the controllers to find the custom resources, and both servers to finish what the set-up left them. */
const SETTLE_MS = 60_000;
const MEMORY_SAMPLES = 10;
const ROWS = [
  { key: 'cpu', title: 'CPU, thousandths of a core', goal: 8 },
  { key: 'rss', title: 'Resident memory, MiB', goal: 5 },
  { key: 'written', title: "Bytes to the store's disk, KiB a second", goal: 1 },
];

const { values: options } = parseArgs({
  options: {
    minutes: { type: 'string', default: '5' },
    only: { type: 'string' },
    store: { type: 'string', default: 'embedded' },
  },
});
const ms = Number(options.minutes) * 60_000;

async function measure(server) {
  const keeper = server.etcd ?? server.process;
  const [cpuUsed, writtenBefore] = [cpuMeter(server), bytesWritten(keeper)];
  let rss = 0;
  for (let sample = 0; sample < MEMORY_SAMPLES; sample++) {
    await sleep(ms / MEMORY_SAMPLES);
    rss += memory(server).rss / MEMORY_SAMPLES;
  }
  return { cpu: cpuUsed() / ms, rss, written: (bytesWritten(keeper) - writtenBefore) / 1024 / (ms / 1000) };
}

console.log(lackingWorkloads() ? `With no CRDs: ${lackingWorkloads()}` : `With ${definitions().length} CRDs`);
// Both are nearly idle, so they can be measured in the same minutes.
const clusters = [];
for (const target of options.only ? [options.only] : ['reference', 'product'])
  clusters.push(await startCluster(target, options.store));
await sleep(SETTLE_MS);
const results = await Promise.all(clusters.map(({ server }) => measure(server)));
for (const { finish } of clusters) await finish();

let missed = 0;
for (const { key, title, goal } of ROWS) {
  const figures = results.map((result, at) => `${clusters[at].server.target} ${figure(result[key])}`).join(', ');
  const ratio = results[1] && results[0][key] / results[1][key];
  console.log(`${title}: ${figures}${ratio ? `, ratio ${figure(ratio)} (goal ${goal})` : ''}`);
  if (ratio < goal) missed++;
}
process.exit(Number(missed > 0));
