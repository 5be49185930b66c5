// Kubernetes' largest supported cluster: 5,000 nodes and 150,000 pods, under its steady load, with a restart midway.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { start } from '../../harness/servers.mjs';
import { Cluster } from '../cluster.mjs';
import { PODS } from '../fixtures.mjs';
import { discard, killTree, resume } from '../lifecycle.mjs';
import { drive } from '../load.mjs';
import { figure } from '../report.mjs';
import { cpuMeter, memory, ownMemory } from '../usage.mjs';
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
const SAMPLE_MS = 100;
const GOALS = { p99Ms: 100, ownMiB: 1024, pauseMs: 200 };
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

async function applyLoad(kubelets, seconds, part) {
  const nodes = kubelets.length;
  const podOf = (index) => (index * STRIDE) % (nodes * PODS_PER_NODE);
  const kubeletOf = (index) => kubelets[podOf(index) % nodes];
  const [leases, changes, gets] = await Promise.all([
    pace(nodes / LEASE_INTERVAL_SECONDS, seconds, (index) => kubelets[index % nodes].renewLease()),
    pace(POD_CHANGES_PER_SECOND, seconds, (index) => kubeletOf(index).reportStatus(podOf(index), `${part}.${index}`)),
    pace(GETS_PER_SECOND, seconds, (index) => kubeletOf(index).getPod(podOf(index))),
  ]);
  return { 'lease renewals': leases, 'pod changes': changes, 'pod reads': gets };
}

/** Prints the figures, and gives a line for each goal that was missed. */
function judge({ calls, kubelets, informers, cores, own, peak, pause }) {
  const misses = [];
  for (const [title, { calls: count, failures, p50, p99, longest }] of Object.entries(calls)) {
    console.log(`${count} ${title}: p50 ${figure(p50)} ms, p99 ${figure(p99)} ms, longest ${figure(longest)} ms`);
    if (failures.length > 0) misses.push(`${failures.length} ${title} failed, first: ${failures[0].slice(0, 200)}`);
    if (p99 >= GOALS.p99Ms) misses.push(`the p99 of ${title} is not under ${GOALS.p99Ms} ms`);
  }
  const changes = Object.entries(calls).reduce(
    (sum, [title, result]) => sum + (title.startsWith('pod changes') ? result.calls : 0),
    0,
  );
  const ofNodes = kubelets.map(({ informer }) => informer);
  const seen = [ofNodes.reduce((total, { events }) => total + events, 0), ...informers.map(({ events }) => events)];
  const broken = [...ofNodes, ...informers].filter(({ failure }) => failure);
  console.log(`events: ${seen[0]} at the kubelets, and ${seen.slice(1).join(', ')} at the informers`);
  console.log(`CPU ${figure(cores)} cores, longest pause ${figure(pause)} ms`);
  console.log(`peak memory ${figure(own)} MiB of its own, and ${figure(peak)} MiB with the pages of files`);
  const relisting = [...ofNodes, ...informers].filter(({ mustList }) => mustList).length;
  if (relisting > 0) misses.push(`${relisting} watchers had to list again`);
  if (seen.some((count) => count !== changes)) misses.push(`not every watcher saw each of the ${changes} changes once`);
  if (broken.length > 0) misses.push(`${broken.length} watches broke, first: ${broken[0].failure}`);
  if (own > GOALS.ownMiB) misses.push(`its own memory went past ${GOALS.ownMiB} MiB`);
  if (pause > GOALS.pauseMs) misses.push(`the event loop paused for more than ${GOALS.pauseMs} ms`);
  return misses;
}

/** Kills the server, so that no watcher gets a last bookmark. */
async function restart(cluster, { kubelets, informers }) {
  await killTree(cluster.server.process);
  cluster.disconnect();
  await step('the server has started again', () => resume(cluster.server));
  await longestPauseMs(cluster);
  await step('every watch has resumed', async () => {
    await drive({ clients: 16, count: kubelets.length }, (node) => kubelets[node].reconnect(cluster, node));
    for (const informer of informers) await informer.watch((await cluster.wires(1))[0]);
  });
}

async function loadTest(target, nodes, seconds) {
  const cluster = new Cluster(await start(target, { flags: nodeTokenFlags(nodes) }));
  const figures = { calls: {}, cpu: 0, own: 0, peak: 0, pause: 0 };
  const sampling = setInterval(() => (figures.own = Math.max(figures.own, ownMemory(cluster.server))), SAMPLE_MS);
  // The real server sends every watcher back to a list when it restarts.
  const parts = target === 'product' ? [' before the restart', ' after it'] : [''];
  try {
    await step(`${nodes} nodes and ${nodes * PODS_PER_NODE} pods are stored`, () => populate(cluster, nodes));
    await longestPauseMs(cluster);
    const clients = await connectClients(cluster, nodes);
    for (const [part, when] of parts.entries()) {
      if (part > 0) await restart(cluster, clients);
      const cpuUsed = cpuMeter(cluster.server);
      const calls = await applyLoad(clients.kubelets, seconds / parts.length, part);
      for (const [title, result] of Object.entries(calls)) figures.calls[title + when] = result;
      figures.cpu += cpuUsed();
      await sleep(SETTLE_MS);
      const pause = await longestPauseMs(cluster);
      if (target === 'product' && !pause) throw new Error('/metrics does not give the longest pause of the event loop');
      figures.pause = Math.max(figures.pause, pause ?? 0);
      figures.peak = Math.max(figures.peak, memory(cluster.server).peak);
    }
    return judge({ ...figures, ...clients, cores: figures.cpu / (seconds * 1e6) });
  } finally {
    clearInterval(sampling);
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
