// A small cluster on one server: the real controller manager and scheduler as kubeadm runs them, three nodes and 50 pods.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { issue } from '../../harness/pki.mjs';
import { launch, start, tool, writeKubeconfig } from '../../harness/servers.mjs';
import { isDefinition, readComponents } from '../../harness/workloads.mjs';
import { Cluster } from '../cluster.mjs';
import { CRDS, deployment } from '../fixtures.mjs';
import { range } from '../load.mjs';
import { startKubelet } from './kubelet.mjs';

const [NODES, DEPLOYMENTS, REPLICAS] = [3, 10, 5];
const APPS = '/apis/apps/v1/namespaces/default/deployments';
const PATIENCE_S = 180;

function startComponent(server, name, flags) {
  const identity = issue(server.dir, name, server.pki.ca, { user: `system:${name}` });
  const kubeconfig = writeKubeconfig(join(server.dir, `${name}.kubeconfig`), server, identity);
  return launch(tool(name), [`--kubeconfig=${kubeconfig}`, '--secure-port=0', ...flags], join(server.dir, `${name}.log`));
}

/** The add-ons do not run, so nothing may call their conversion webhooks. */
export const definitions = () => [
  ...new Map(
    Object.values(readComponents())
      .flat()
      .filter(isDefinition)
      .map((crd) => [crd.metadata.name, { ...crd, spec: { ...crd.spec, conversion: undefined } }]),
  ).values(),
];

export async function startCluster(target, store) {
  const server = await start(target, { store });
  const cluster = new Cluster(server);
  const readyPods = async () =>
    (await cluster.call('GET', APPS)).items.reduce((sum, it) => sum + (it.status.readyReplicas ?? 0), 0);
  for (const crd of definitions()) await cluster.call('POST', CRDS, crd);
  const components = [
    startComponent(server, 'kube-scheduler', []),
    startComponent(server, 'kube-controller-manager', [
      '--controllers=*,bootstrapsigner,tokencleaner',
      '--use-service-account-credentials',
      `--service-account-private-key-file=${server.pki.serviceAccountKey}`,
      `--root-ca-file=${server.pki.ca.cert}`,
      `--flex-volume-plugin-dir=${join(server.dir, 'volume-plugins')}`,
    ]),
  ];
  const kubelets = await Promise.all(range(NODES).map((index) => startKubelet(server, index)));
  for (const index of range(DEPLOYMENTS)) {
    const wanted = deployment(`web-${index}`, 0);
    await cluster.call('POST', APPS, { ...wanted, spec: { ...wanted.spec, replicas: REPLICAS } });
  }
  for (let waited = 0; (await readyPods()) < DEPLOYMENTS * REPLICAS; waited++) {
    if (waited === PATIENCE_S) throw new Error(`the pods of the ${target} did not become ready: see ${server.dir}`);
    await sleep(1000);
  }
  cluster.disconnect();

  /** Fails unless the cluster has stayed well. */
  async function finish() {
    const isWell = components.every(({ isRunning }) => isRunning()) && (await readyPods()) === DEPLOYMENTS * REPLICAS;
    if (!isWell) throw new Error(`a component or a pod of the ${target} was lost: see ${server.dir}`);
    cluster.disconnect();
    for (const stop of kubelets) stop();
    await Promise.all(components.map(({ stop }) => stop()));
    await server.stop();
  }
  return { server, finish };
}
