// How quickly the library starts a server, and how much idle ones take, beside the start of kube-apiserver and etcd.
//
//   npm run bench:library -- [FOLDER]
//
// The CustomResourceDefinitions in FOLDER (.yaml, .yml, .json or .json.gz files) go into the snapshot that is timed.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import http2 from 'node:http2';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { startServer } from '../../dist/index.js';
import { startReference, tool } from '../harness/servers.mjs';

const WARM_UP_STARTS = 5;
const TIMED_STARTS = 21;
const REFERENCE_STARTS = 3;
const IDLE_SERVERS = 100;
const IDLE_SECONDS = 10;
const LEAST_SPEED_UP = 70;
const MOST_IDLE_MIB = 1024;

const median = (values) => values.toSorted((left, right) => left - right)[values.length >> 1];
const cpuMs = ({ user, system }) => (user + system) / 1000;
const print = (name, figure) => console.log(`${name.padEnd(52)}${figure}`);

/** As for the real server, a start counts as done when a client has had 200 from /readyz over a new connection. */
async function ask(server, path) {
  const session = http2.connect(server.url, server.tls);
  const stream = session.request({ ':path': path });
  const headers = await new Promise((resolve, reject) => stream.on('response', resolve).on('error', reject).resume());
  session.destroy();
  if (headers[':status'] !== 200) throw new Error(`${path} answered ${headers[':status']}`);
}

async function timeStart(options) {
  const [began, usage] = [performance.now(), process.cpuUsage()];
  const server = await startServer(options);
  await ask(server, '/readyz');
  const sample = { ms: performance.now() - began, cpu: cpuMs(process.cpuUsage(usage)) };
  await server.stop();
  return sample;
}

async function timeWarmStarts(options) {
  const samples = [];
  for (let round = -WARM_UP_STARTS; round < TIMED_STARTS; round++) samples.push(await timeStart(options));
  const timed = samples.slice(WARM_UP_STARTS);
  return { ms: median(timed.map(({ ms }) => ms)), cpu: median(timed.map(({ cpu }) => cpu)) };
}

/** Looks where checks/harness/install-tools puts the real programs, and then on the PATH. */
function findReference() {
  try {
    return Boolean(tool('kube-apiserver') && tool('etcd', 'etcd'));
  } catch {
    const folderOf = (name) => process.env.PATH.split(delimiter).find((folder) => existsSync(join(folder, name)));
    const folders = { 1.34: folderOf('kube-apiserver'), etcd: folderOf('etcd') };
    if (!Object.values(folders).every(Boolean)) return false;
    const tools = mkdtempSync(join(tmpdir(), 'pinnace-tools-'));
    process.on('exit', () => rmSync(tools, { recursive: true }));
    for (const [release, folder] of Object.entries(folders)) {
      mkdirSync(join(tools, release));
      symlinkSync(folder, join(tools, release, 'bin'));
    }
    process.env.KUBE_TOOLS = tools;
    return true;
  }
}

async function timeReference() {
  if (!findReference())
    return console.log('The real server is left out: run checks/harness/install-tools, or put it and etcd on the PATH.');
  const samples = [];
  while (samples.length < REFERENCE_STARTS) {
    const server = await startReference();
    samples.push(server.readyMs);
    await server.stop();
  }
  return median(samples);
}

async function snapshotWithDefinitions(folder) {
  const files = readdirSync(folder).map((name) => join(folder, name));
  const packed = files.filter((file) => file.endsWith('.json.gz')).flatMap((file) => JSON.parse(gunzipSync(readFileSync(file))));
  const crds = packed.filter(({ kind }) => kind === 'CustomResourceDefinition');
  const server = await startServer({ crds: crds.length > 0 ? crds : folder });
  const snapshot = await server.snapshot();
  await server.stop();
  return { snapshot, title: crds.length > 0 ? `${new Set(crds.map(({ metadata }) => metadata.name)).size} CRDs` : 'the CRDs' };
}

async function measureIdle(options) {
  const servers = [];
  while (servers.length < IDLE_SERVERS) servers.push(await startServer(options));
  for (const server of servers) await ask(server, '/api/v1/namespaces');
  const usage = process.cpuUsage();
  await new Promise((resolve) => setTimeout(resolve, IDLE_SECONDS * 1000));
  const figures = { mib: process.memoryUsage.rss() / 2 ** 20, cpu: cpuMs(process.cpuUsage(usage)) / IDLE_SECONDS / 10 };
  await Promise.all(servers.map((server) => server.stop()));
  return figures;
}

const [folder] = process.argv.slice(2);
const misses = [];
const referenceMs = await timeReference();
if (referenceMs) print('kube-apiserver and etcd', `${referenceMs.toFixed(0)} ms`);

function printStart(name, { ms, cpu }, hasTarget = true) {
  const speedUp = referenceMs && referenceMs / ms;
  print(name, `${ms.toFixed(1)} ms, ${cpu.toFixed(1)} ms of CPU${speedUp ? `, ${speedUp.toFixed(0)} times faster` : ''}`);
  if (hasTarget && speedUp < LEAST_SPEED_UP) misses.push(`${name}: less than ${LEAST_SPEED_UP} times faster`);
}

function printIdle(name, { mib, cpu }) {
  print(name, `${mib.toFixed(0)} MiB in the whole process, ${cpu.toFixed(1)}% of a core`);
  if (mib > MOST_IDLE_MIB) misses.push(`${name}: more than ${MOST_IDLE_MIB} MiB`);
}

printStart('The first server of a process', await timeStart(), false);
printStart('A further server', await timeWarmStarts());
printIdle(`${IDLE_SERVERS} idle servers`, await measureIdle());
if (folder) {
  const { snapshot, title } = await snapshotWithDefinitions(folder);
  printStart(`A server from a snapshot with ${title}`, await timeWarmStarts({ snapshot }));
  printIdle(`${IDLE_SERVERS} idle servers from that snapshot`, await measureIdle({ snapshot }));
}
console.log(misses.length > 0 ? `Missed:\n${misses.join('\n')}` : 'Every target that was measured is met.');
process.exitCode = misses.length > 0 ? 1 : 0;
