// Kubernetes' largest supported cluster: 5,000 nodes and 150,000 pods, under its steady load.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { start } from '../../harness/servers.mjs';
import { Cluster } from '../cluster.mjs';
import { PODS } from '../fixtures.mjs';
import { discard } from '../lifecycle.mjs';
import { drive } from '../load.mjs';
import { figure } from '../report.mjs';
import { cpuMeter, memory } from '../usage.mjs';
import { timed } from '../waiting.mjs';
import { Informer, Kubelet } from './clients.mjs';
import { pace } from './pace.mjs';
import { nodeTokenFlags, PODS_PER_NODE, populate } from './population.mjs';

const USAGE = `npm run load -- [options]
  --target reference   load the real kube-apiserver and etcd, not Pinnace
  --nodes N            default 5000, with ${PODS_PER_NODE} pods each
  --seconds N          default 300`;

const LEASE_INTERVAL_SECONDS = 10;
const POD_CHANGES_PER_SECOND = 100;
const GETS_PER_SECOND = 50;
const CLUSTER_WATCHERS = 3;
const SETTLE_MS = 3000;
const GOALS = { p99Ms: 100, peakMiB: 2048, pauseMs: 200 };
/** A prime, so that consecutive changes fall on far-apart pods. */
const STRIDE = 7919;

async function step(title, action) {
  const { ms } = await timed(action);
  console.log(`${title}: ${figure(ms / 1000)} s`);
}

/** The longest pause of Pinnace's event loop since the last scrape. The real server has no such figure. */
async function longestPauseMs(cluster) {
  const [, seconds] = /^nodejs_eventloop_lag_max_seconds (\S+)/m.exec(await cluster.call('GET', '/metrics')) ?? [];
  return seconds && Number(seconds) * 1000;
}

async function connectClients(cluster, nodes) {
  const { resourceVersion } = (await cluster.call('GET', `${PODS}?limit=1`)).metadata;
  const kubelets = [];
  const informers = [];
  await step(`${nodes} kubelets have listed their pods and are watching`, () =>
    drive({ clients: 16, count: nodes }, async (node) => {
      kubelets[node] = await new Kubelet().start(cluster, node, resourceVersion);
    }),
  );
  await step(`${CLUSTER_WATCHERS} informers have listed all pods and are watching`, async () => {
    for (const wire of await cluster.wires(CLUSTER_WATCHERS)) informers.push(await new Informer().start(wire, resourceVersion));
  });
  return { kubelets, informers };
}

async function applyLoad(kubelets, seconds) {
  const nodes = kubelets.length;
  const podOf = (index) => (index * STRIDE) % (nodes * PODS_PER_NODE);
  const kubeletOf = (index) => kubelets[podOf(index) % nodes];
  const [leases, changes, gets] = await Promise.all([
    pace(nodes / LEASE_INTERVAL_SECONDS, seconds, (index) => kubelets[index % nodes].renewLease()),
    pace(POD_CHANGES_PER_SECOND, seconds, (index) => kubeletOf(index).reportStatus(podOf(index), index)),
    pace(GETS_PER_SECOND, seconds, (index) => kubeletOf(index).getPod(podOf(index))),
  ]);
  return { 'lease renewals': leases, 'pod changes': changes, 'pod reads': gets };
}

/** Prints the figures, and gives a line for each goal that was missed. */
function judge({ calls, kubelets, informers, cores, peak, pause }) {
  const misses = [];
  for (const [title, { calls: count, failures, p50, p99, longest }] of Object.entries(calls)) {
    console.log(`${count} ${title}: p50 ${figure(p50)} ms, p99 ${figure(p99)} ms, longest ${figure(longest)} ms`);
    if (failures.length > 0) misses.push(`${failures.length} ${title} failed, first: ${failures[0].slice(0, 200)}`);
    if (p99 >= GOALS.p99Ms) misses.push(`the p99 of ${title} is not under ${GOALS.p99Ms} ms`);
  }
  const changes = calls['pod changes'].calls;
  const ofNodes = kubelets.map(({ informer }) => informer);
  const seen = [ofNodes.reduce((total, { events }) => total + events, 0), ...informers.map(({ events }) => events)];
  const broken = [...ofNodes, ...informers].filter(({ failure }) => failure);
  console.log(`events: ${seen[0]} at the kubelets, and ${seen.slice(1).join(', ')} at the informers`);
  console.log(`CPU ${figure(cores)} cores, peak memory ${figure(peak)} MiB, longest pause ${figure(pause)} ms`);
  if (seen.some((count) => count !== changes)) misses.push(`not every watcher saw each of the ${changes} changes once`);
  if (broken.length > 0) misses.push(`${broken.length} watches broke, first: ${broken[0].failure}`);
  if (peak > GOALS.peakMiB) misses.push(`memory went past ${GOALS.peakMiB} MiB`);
  if (pause > GOALS.pauseMs) misses.push(`the event loop paused for more than ${GOALS.pauseMs} ms`);
  return misses;
}

async function loadTest(target, nodes, seconds) {
  const cluster = new Cluster(await start(target, { flags: nodeTokenFlags(nodes) }));
  try {
    await step(`${nodes} nodes and ${nodes * PODS_PER_NODE} pods are stored`, () => populate(cluster, nodes));
    await longestPauseMs(cluster);
    const clients = await connectClients(cluster, nodes);
    const cpuUsed = cpuMeter(cluster.server);
    const calls = await applyLoad(clients.kubelets, seconds);
    const cores = cpuUsed() / (seconds * 1e6);
    await sleep(SETTLE_MS);
    const pause = await longestPauseMs(cluster);
    if (target === 'product' && !pause) throw new Error('/metrics does not give the longest pause of the event loop');
    return judge({ calls, ...clients, cores, peak: memory(cluster.server).peak, pause });
  } finally {
    cluster.disconnect();
    await discard(cluster.server);
  }
}

const { values } = parseArgs({
  options: {
    target: { type: 'string', default: 'product' },
    nodes: { type: 'string', default: '5000' },
    seconds: { type: 'string', default: '300' },
    help: { type: 'boolean' },
  },
});
const [nodes, seconds] = [Number(values.nodes), Number(values.seconds)];
if (values.help || !['product', 'reference'].includes(values.target) || !(Number.isInteger(nodes) && nodes > 0 && seconds > 0)) {
  console.log(USAGE);
  process.exit(values.help ? 0 : 2);
}
const misses = await loadTest(values.target, nodes, seconds);
for (const miss of misses) console.log(`MISSED: ${miss}`);
console.log(`load: ${misses.length === 0 ? 'every goal is met' : `${misses.length} goals missed`}`);
process.stdout.write('', () => process.exit(misses.length === 0 ? 0 : 1));
