// The CPU time and memory of a server, read from /proc: the API server, etcd, and all their descendants and threads.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';

const MICROSECONDS_PER_TICK = 10_000;

/** A process or thread may end between being listed and being read. */
function unlessGone(action, fallback) {
  try {
    return action();
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return fallback;
    throw error;
  }
}

const read = (path) => unlessGone(() => readFileSync(path, 'utf8'), '');
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** The fields of /proc/PID/stat after the command's name. */
function stat(pid) {
  const text = read(`/proc/${pid}/stat`);
  const fields = text
    .slice(text.lastIndexOf(')') + 2)
    .split(' ')
    .map(Number);
  return { parent: fields[1], ticks: sum(fields.slice(11, 15)) };
}

/** The ids of the running `programs` (from `launch`) and of their descendants. */
export function processTree(...programs) {
  const parents = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((name) => [Number(name), stat(name).parent]);
  const tree = programs.filter((program) => program?.isRunning()).map(({ pid }) => pid);
  for (const member of tree) tree.push(...parents.filter(([, parent]) => parent === member).map(([pid]) => pid));
  return tree;
}

const processesOf = (server) => processTree(server.process, server.etcd);

function cpuReading(server) {
  const pids = processesOf(server);
  const threads = pids.flatMap((pid) =>
    unlessGone(() => readdirSync(`/proc/${pid}/task`), []).map((tid) => `/proc/${pid}/task/${tid}`),
  );
  return {
    processes: pids.length,
    total: sum(pids.map((pid) => stat(pid).ticks)) * MICROSECONDS_PER_TICK,
    byThread: new Map(threads.map((thread) => [thread, (parseInt(read(`${thread}/schedstat`), 10) || 0) / 1000])),
  };
}

/** CPU microseconds since the server's processes began. */
export const cpuSinceSpawn = (server) => cpuReading(server).total;

/**
 * Returns a function that gives the CPU microseconds used since this call.
 * Per-thread times are exact but vanish with their thread; process totals keep everything but count in ticks.
 */
export function cpuMeter(server) {
  const before = cpuReading(server);
  return () => {
    const after = cpuReading(server);
    const exact = sum([...after.byThread].map(([thread, used]) => Math.max(0, used - (before.byThread.get(thread) ?? 0))));
    return Math.max(exact, after.total - before.total - 2 * after.processes * MICROSECONDS_PER_TICK);
  };
}

/** Resident memory in MiB, now and at its highest. The peak is the sum of each process's own peak. */
export function memory(server) {
  const statuses = processesOf(server).map((pid) => read(`/proc/${pid}/status`));
  const total = (pattern) => sum(statuses.map((text) => Number(pattern.exec(text)?.[1] ?? 0))) / 1024;
  return { rss: total(/VmRSS:\s+(\d+)/), peak: total(/VmHWM:\s+(\d+)/) };
}

/** The API server's resident memory in MiB, without the pages of files, which the kernel can take back. */
export const ownMemory = (server) => Number(/RssAnon:\s+(\d+)/.exec(read(`/proc/${server.process.pid}/status`))?.[1] ?? 0) / 1024;

export function resetPeakMemory(server) {
  for (const pid of processesOf(server)) unlessGone(() => writeFileSync(`/proc/${pid}/clear_refs`, '5'));
}

/** The bytes that a program has sent to the disk, or changed in pages that will go there. */
export const bytesWritten = ({ pid }) => Number(/^write_bytes: (\d+)/m.exec(read(`/proc/${pid}/io`))[1]);
