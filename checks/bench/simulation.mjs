import http2 from 'node:http2';
import { setTimeout as sleep } from 'node:timers/promises';
import { startServer } from '../../dist/index.js';
import { launch, tool } from '../harness/servers.mjs';

const [NODES = 1000, PODS = 10_000] = process.argv.slice(2).map(Number);
const [MOST_SMALL_MS, LEAST_SPEED_UP] = [150, 10];
const PATH = '/apis/apps/v1/namespaces/default/deployments/web';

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

async function readyPods({ url, tls }) {
  const session = http2.connect(url, tls);
  const body = Buffer.concat(await session.request({ ':path': PATH }).toArray());
  session.destroy();
  return JSON.parse(body).status.readyReplicas ?? 0;
}

/** From nothing to the moment at which a client sees all pods ready. */
async function timed(options, replicas, beside = () => []) {
  const began = performance.now();
  const server = await startServer({ ...options, manifests: deployment(replicas) });
  const programs = beside(server);
  while ((await readyPods(server)) < replicas) await sleep(200);
  const ms = performance.now() - began;
  await Promise.all(programs.map((program) => program.stop()));
  await server.stop();
  return ms;
}

/** With no limit on their requests, they are as quick as they can be. */
function realComponents({ kubeconfigPath }) {
  const flags = [
    `--kubeconfig=${kubeconfigPath}`,
    '--leader-elect=false',
    '--secure-port=0',
    '--kube-api-qps=5000',
    '--kube-api-burst=5000',
  ];
  return ['kube-controller-manager', 'kube-scheduler'].map((name) => launch(tool(name), flags, '/dev/null'));
}

const small = [];
for (let round = 0; round < 31; round++) small.push(await timed({ nodes: 3 }, 10));
const smallMs = small.slice(10).sort((left, right) => left - right)[10];
console.log(`A further server with 3 nodes and 10 ready pods: ${smallMs.toFixed(0)} ms`);
const ownMs = await timed({ nodes: NODES }, PODS);
console.log(`${NODES} nodes and ${PODS} ready pods: ${(ownMs / 1000).toFixed(1)} s`);
if (process.env.OWN) process.exit();
const realMs = await timed(
  { release: '1.34', nodes: NODES, controllers: { workloads: false, scheduler: false } },
  PODS,
  realComponents,
);
console.log(
  `The same with the real controller manager and scheduler: ${(realMs / 1000).toFixed(1)} s, ${(realMs / ownMs).toFixed(1)} times as long`,
);
process.exitCode = Number(smallMs > MOST_SMALL_MS || realMs < LEAST_SPEED_UP * ownMs);
