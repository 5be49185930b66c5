// Stops and restarts a server together with its store.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { launch } from '../harness/servers.mjs';
import { processTree } from './usage.mjs';
import { until } from './waiting.mjs';

/** SIGKILLs a launched program and its descendants. */
export async function killTree(program) {
  for (const pid of processTree(program)) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }
  await program?.exited;
}

async function terminate(program) {
  if (!program) return;
  await Promise.race([program.stop('SIGTERM'), sleep(15_000, undefined, { ref: false })]);
  await killTree(program);
}

/** Call this while etcd runs: it notes etcd's command line, for `resume`. */
export function makeRestartable(server) {
  if (server.etcd) server.etcd.commandLine = readFileSync(`/proc/${server.etcd.pid}/cmdline`, 'utf8').split('\0').slice(0, -1);
  return server;
}

/** Kills the API server and its etcd at the same moment. */
export const crash = (server) => Promise.all([killTree(server.process), killTree(server.etcd)]);

/** Asks the API server to stop, then its etcd. */
export async function halt(server) {
  await terminate(server.process);
  await terminate(server.etcd);
}

/** Starts whichever of etcd and the API server is not running, on the data they left. */
export async function resume(server) {
  const { etcd } = server;
  if (etcd && !etcd.isRunning()) {
    const [command, ...args] = etcd.commandLine;
    server.etcd = { ...etcd, ...launch(command, args, etcd.logFile) };
    await until('etcd is healthy again', async () => (await fetch(`${etcd.url}/health`)).ok);
  }
  if (!server.process.isRunning()) await server.boot();
}

/** Ends every process of the server and deletes its folder. */
export async function discard(server) {
  await crash(server);
  await server.stop();
}
