// Mixes every load of `npm run faults -- load` with clients that vanish, for a long time. Memory, handles and the store's
// file must level off, and no renewal of a leader's lease may take 250 ms.
//
//   npm run soak -- [--minutes 20] [--store etcd]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { ownMemory } from '../../bench/usage.mjs';
import { type Drill, runDrill } from '../../faults/drill.mjs';
import { auditing, MAX_RENEWAL_MS } from '../../faults/strain.mjs';
import type { Renewals } from './leader.ts';
import { LOADS, runRound } from './loads.ts';

const PAUSE_MS = 2000;
const SAMPLE_MS = 1000;
const PROGRESS_MS = 60_000;
/** The highest figure of the last third may be this many times the highest before it. */
const MAX_GROWTH = 1.15;

const { values } = parseArgs({
  options: { minutes: { type: 'string', default: '20' }, store: { type: 'string', default: 'embedded' } },
});
const durationMs = Number(values.minutes) * 60_000;
if (!(durationMs > 0) || !['embedded', 'etcd'].includes(values.store))
  throw new Error('give --minutes N, and --store embedded or etcd');

function gaugesOf({ server }: Drill): [title: string, read: () => number][] {
  const gauges: [string, () => number][] = [
    ['own memory in MiB', () => ownMemory(server)],
    ['handles', () => readdirSync(`/proc/${server.process.pid}/fd`).length],
  ];
  if (!server.etcd) gauges.push(["the store's file in MiB", () => statSync(join(server.dir, 'data/store.mdb')).size / 2 ** 20]);
  return gauges;
}

function judge(drill: Drill, title: string, samples: readonly number[]): void {
  const third = Math.ceil(samples.length / 3);
  const peaks = [0, 1, 2].map((part) => Math.round(Math.max(...samples.slice(part * third, (part + 1) * third))));
  console.log(`${title}, at most, in each third: ${peaks.join(', ')}`);
  drill.expect((peaks[2] as number) <= MAX_GROWTH * Math.max(...peaks.slice(0, 2)), `${title}: still growing`);
}

async function soak(drill: Drill): Promise<string> {
  const loads = [];
  for (const [name, prepare] of Object.entries(LOADS)) loads.push({ name, round: await prepare(drill), rounds: 0 });
  const prepared = loads;
  const series = gaugesOf(drill).map(([title, read]) => ({ title, read, samples: [] as number[] }));
  async function run(): Promise<string> {
    const stops = prepared.map((load) => drill.repeat(() => runRound(drill, load.round, ++load.rounds), PAUSE_MS));
    stops.push(drill.repeat(async () => series.map(({ read, samples }) => samples.push(read())), SAMPLE_MS));
    for (let passed = 0; passed < durationMs; passed += PROGRESS_MS) {
      await sleep(Math.min(PROGRESS_MS, durationMs - passed));
      const now = series.map(({ title, read }) => `${title} ${Math.round(read())}`).join(', ');
      console.log(
        `minute ${passed / PROGRESS_MS + 1}: ${now}, longest renewal so far ${Math.round((await renewals()).longestMs)} ms`,
      );
    }
    await Promise.all(stops.map((stop) => stop()));
    for (const { name, rounds } of prepared) console.log(`${name}: ${rounds} rounds`);
    for (const { title, samples } of series) judge(drill, title, samples);
    return `${prepared.length} loads`;
  }
  // The first scrape begins the measuring of pauses.
  await drill.call('GET', '/metrics');
  const { url, dir, pki } = drill.server;
  const leader = fork(new URL('leader.ts', import.meta.url), [JSON.stringify({ url, dir, pki })]);
  async function renewals(): Promise<Renewals> {
    leader.send('report');
    return (await once(leader, 'message'))[0];
  }
  const loaded = await run();
  const { longestMs, failure } = await renewals();
  leader.disconnect();
  drill.expect(!failure, `a renewal gave ${failure}`);
  drill.expect(longestMs > 0 && longestMs < MAX_RENEWAL_MS, `the longest renewal took ${Math.round(longestMs)} ms`);
  const figure = `${loaded}; longest renewal ${Math.round(longestMs)} ms`;
  // What the last connections held is given back once the server has seen them close.
  await sleep(PAUSE_MS);
  const metrics = String(await drill.call('GET', '/metrics'));
  const pauseMs = 1000 * Number(/^nodejs_eventloop_lag_max_seconds (\S+)/m.exec(metrics)?.[1]);
  const reserved = metrics.match(/^pinnace_memory_reserved_bytes\S+ [1-9].*/gm);
  drill.expect(!reserved, `memory is still reserved: ${reserved}`);
  return `${figure}; longest pause of the event loop ${Math.round(pauseMs)} ms`;
}

const flags = (folder: { dir: string }): object => ({
  ...auditing('list', 'pods')(folder),
  'audit-log-maxsize': 100,
  'audit-log-maxbackup': 1,
});
const { figure, problems } = await runDrill({ default: soak, flags, timeLimitMs: durationMs + 300_000 }, 'product', values.store);
console.log(figure);
for (const problem of problems) console.log(`MISSED: ${problem}`);
console.log(`soak: ${problems.length === 0 ? 'every goal is met' : `${problems.length} goals missed`}`);
process.stdout.write('', () => process.exit(problems.length === 0 ? 0 : 1));
