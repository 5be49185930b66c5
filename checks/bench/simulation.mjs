// How soon a simulated cluster has its pods ready, beside the real control plane with nodes that only report their pods ready.
//
//   npm run bench:simulation -- [NODES PODS]
import http2 from 'node:http2';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { startServer } from '../../dist/index.js';
import { connect } from '../harness/client.mjs';
import { launch, startReference, tool } from '../harness/servers.mjs';

const [NODES = 1000, PODS = 10_000] = process.argv.slice(2).map(Number);
const [MOST_SMALL_MS, LEAST_SPEED_UP] = [150, 10];
const DEPLOYMENTS = '/apis/apps/v1/namespaces/default/deployments';
const REPORTERS = 32;
const READY = [{ type: 'Ready', status: 'True' }];

const deployment = (replicas) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web' },
  spec: {
    replicas,
    selector: { matchLabels: { app: 'web' } },
    template: { metadata: { labels: { app: 'web' } }, spec: { containers: [{ name: 'main', image: 'app' }] } },
  },
});

/** From nothing to the moment at which a client has seen all pods ready. */
async function timeOwn(nodes, replicas) {
  const began = performance.now();
  const server = await startServer({ nodes, manifests: deployment(replicas) });
  const session = http2.connect(server.url, server.tls);
  const { status } = JSON.parse(Buffer.concat(await session.request({ ':path': `${DEPLOYMENTS}/web` }).toArray()));
  const ms = performance.now() - began;
  session.destroy();
  await server.stop();
  if (status.readyReplicas !== replicas) throw new Error(`only ${status.readyReplicas} pods are ready`);
  return ms;
}

/** The least that kubelets could do: no leases, no Events, and one write for each pod. */
async function runNodes(client) {
  const capacity = { cpu: '32', memory: '128Gi', pods: '110' };
  for (let number = 0; number < NODES; number++)
    await client.request('POST', '/api/v1/nodes', {
      body: { metadata: { name: `node-${number}` }, status: { capacity, conditions: READY } },
    });
  const report = {
    body: { status: { phase: 'Running', conditions: READY } },
    headers: { 'content-type': 'application/merge-patch+json' },
  };
  const waiting = new Set();
  const onLine = (line) => {
    const { type, object } = JSON.parse(line);
    if (type === 'ADDED') waiting.add(object.metadata.name);
  };
  // The server ends a watch that falls behind. A new one begins with all pods that still wait.
  function watch() {
    if (client.isClosed()) return;
    const stream = client.open('GET', '/api/v1/pods?watch=1&fieldSelector=spec.nodeName!%3D,status.phase%3DPending');
    createInterface(stream.on('close', watch))
      .on('error', () => {})
      .on('line', onLine);
  }
  async function reportPods() {
    while (!client.isClosed()) {
      const [name] = waiting;
      if (!waiting.delete(name)) await sleep(50);
      else await client.request('PATCH', `/api/v1/namespaces/default/pods/${name}/status`, report).catch(() => waiting.add(name));
    }
  }
  watch();
  for (let reporter = 0; reporter < REPORTERS; reporter++) reportPods();
}

async function timeReal(limitMs) {
  const began = performance.now();
  const server = await startReference();
  const client = connect(server);
  // By default they would send 20 and 50 requests a second, and take eight minutes.
  const flags = [
    `--kubeconfig=${server.kubeconfig}`,
    '--leader-elect=false',
    '--secure-port=0',
    '--kube-api-qps=5000',
    '--kube-api-burst=5000',
  ];
  const programs = Object.entries({ 'kube-controller-manager': ['--node-monitor-grace-period=1h'], 'kube-scheduler': [] }).map(
    ([name, own]) => launch(tool(name), [...flags, ...own], join(server.dir, `${name}.log`)),
  );
  await runNodes(client);
  await client.request('POST', DEPLOYMENTS, { body: deployment(PODS) });
  let ready = 0;
  while (ready < PODS && performance.now() - began < limitMs) {
    await sleep(500);
    ready = (await client.request('GET', `${DEPLOYMENTS}/web`)).body.status.readyReplicas ?? 0;
  }
  const ms = performance.now() - began;
  client.close();
  await Promise.all(programs.map((program) => program.stop()));
  await server.stop();
  return { ms, ready };
}

const small = [];
for (let round = 0; round < 31; round++) small.push(await timeOwn(3, 10));
const smallMs = small.slice(10).sort((left, right) => left - right)[10];
console.log(`A further server with 3 nodes and 10 ready pods: ${smallMs.toFixed(0)} ms`);
const ownMs = await timeOwn(NODES, PODS);
console.log(`${NODES} nodes and ${PODS} ready pods: ${(ownMs / 1000).toFixed(1)} s`);
const { ms, ready } = await timeReal(2 * LEAST_SPEED_UP * ownMs);
console.log(
  `The real components: ${ready} ready pods after ${(ms / 1000).toFixed(1)} s, ${(ms / ownMs).toFixed(1)} times as long`,
);
process.exitCode = Number(smallMs > MOST_SMALL_MS || ms < LEAST_SPEED_UP * ownMs);
