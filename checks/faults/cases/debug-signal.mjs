// The server gets SIGUSR1, as log rotation sends to many daemons. Node's answer is to open a debugger that asks for no
// credentials. The server must open no port, and go on serving.
// The reference: holds.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { processTree } from '../../bench/usage.mjs';
import { isReady } from '../mishaps.mjs';

const LISTENING = '0A';

/** A descriptor may close while it is read, and a system may lack IPv6. */
function orNothing(read, path) {
  try {
    return read(path, 'utf8');
  } catch {
    return '';
  }
}

/** The TCP ports on which the server's processes listen, from /proc. */
function listeningPorts(server) {
  const descriptors = processTree(server.process).flatMap((pid) =>
    readdirSync(`/proc/${pid}/fd`).map((fd) => orNothing(readlinkSync, `/proc/${pid}/fd/${fd}`)),
  );
  return ['tcp', 'tcp6']
    .flatMap((table) => orNothing(readFileSync, `/proc/net/${table}`).split('\n'))
    .map((line) => line.trim().split(/\s+/))
    .filter((fields) => fields[3] === LISTENING && descriptors.includes(`socket:[${fields[9]}]`))
    .map((fields) => parseInt(fields[1].split(':')[1], 16));
}

export default async function debugSignal(drill) {
  const { server } = drill;
  const before = listeningPorts(server);
  if (!before.includes(server.port)) throw new Error("/proc does not show the server's own port");
  for (const pid of processTree(server.process)) process.kill(pid, 'SIGUSR1');
  await sleep(2000);
  drill.expect(await isReady(server), 'the server stopped serving');
  const opened = listeningPorts(server).filter((port) => !before.includes(port));
  drill.expect(opened.length === 0, `the server now listens on ${opened.join(' and ')}`);
  return `ports opened: ${opened.join(', ') || 'none'}`;
}
