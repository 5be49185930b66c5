// Where the server's main thread spends each timed phase of some workloads: npm run bench:profile -- [--store etcd] create watch
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { figure } from '../report.mjs';
import { runWorkload } from '../run.mjs';
import { until } from '../waiting.mjs';
import { timeHandOver } from './hand-over.mjs';

const SHOWN_FUNCTIONS = 8;
/** Node's native calls that encrypt and send. */
const SOCKET_WRITES = new Set(['writeBuffer', 'writev']);

const folder = mkdtempSync(join(tmpdir(), 'pinnace-profile-'));
process.on('exit', () => rmSync(folder, { recursive: true }));
const file = join(folder, 'profile.json');
Object.assign(process.env, { PROFILE_FILE: file, NODE_OPTIONS: `--import=${new URL('probe.mjs', import.meta.url)}` });

async function toggleProfiler({ pid }) {
  rmSync(file, { force: true });
  process.kill(pid, 'SIGUSR2');
  return until('the profiler answers', async () => JSON.parse(readFileSync(file, 'utf8')));
}

/** Microseconds in each function itself, the longest first. */
function ownTimes({ nodes, samples, timeDeltas }) {
  const frames = new Map(nodes.map(({ id, callFrame }) => [id, callFrame]));
  const times = new Map();
  for (const [position, id] of samples.entries()) {
    const { functionName, url, lineNumber } = frames.get(id);
    const name = url ? `${functionName} ${basename(url)}:${lineNumber + 1}` : functionName;
    if (name !== '(idle)') times.set(name, (times.get(name) ?? 0) + (timeDeltas[position + 1] ?? 0));
  }
  return [...times].sort(([, left], [, right]) => right - left);
}

function printPhase(title, profile, operations) {
  const times = ownTimes(profile);
  const sum = (rows) => rows.reduce((total, [, time]) => total + time, 0);
  const share = (time) => `${((100 * time) / sum(times)).toFixed(1)}%`;
  const writing = sum(times.filter(([name]) => SOCKET_WRITES.has(name)));
  console.log(`${title}: encrypting and sending take ${share(writing)}, ${figure(writing / operations)} µs for each operation`);
  for (const [name, time] of times.slice(0, SHOWN_FUNCTIONS)) console.log(`${share(time).padStart(8)}  ${name}`);
}

/** The same workload, with the profiler on during each timed phase. */
const profiled = (name, workload) => (run) => {
  const [metered, recordPhase] = [run.metered.bind(run), run.recordPhase.bind(run)];
  run.metered = async (...parameters) => {
    await toggleProfiler(run.server.process);
    const result = await metered(...parameters);
    return { ...result, ...(await toggleProfiler(run.server.process)) };
  };
  run.recordPhase = (phase, result, options) => {
    if (result.profile) printPhase(`${name}.${phase}`, result.profile, result.latencies.length);
    recordPhase(phase, result, options);
  };
  return workload(run);
};

console.log(`Passing 4 KiB to a thread and back takes ${figure(await timeHandOver())} µs of the main thread`);
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { store: { type: 'string', default: 'embedded' } },
});
for (const name of positionals) {
  const { default: workload } = await import(`../workloads/${name}.mjs`);
  await runWorkload(profiled(name, workload), 'product', { store: values.store, scale: 1 });
}
process.stdout.write('', () => process.exit(0));
