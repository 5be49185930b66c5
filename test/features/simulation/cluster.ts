// A simulated cluster for the scenarios. With PINNACE_REFERENCE=1 each scenario runs a second time, over the same nodes with
// the real kube-controller-manager and kube-scheduler, and must leave the same objects at every step.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { startServer } from '../../../src/server/index.ts';
import { connect } from '../../support/client.ts';
import { digestOf, KINDS } from './digest.ts';

const ZONE = 'topology.kubernetes.io/zone';
export const NODES = [
  { name: 'a', labels: { [ZONE]: 'east', disk: 'ssd' } },
  { name: 'b', labels: { [ZONE]: 'east' } },
  { name: 'c', labels: { [ZONE]: 'west' }, capacity: { cpu: 64 } },
  { name: 'gpu', labels: { [ZONE]: 'north' }, taints: [{ key: 'gpu', value: 'yes', effect: 'NoSchedule' }] },
];

/** The real controllers on this server, which runs only its nodes. They are of release 1.34. */
export async function withRealControllers(nodes) {
  const { launch, tool } = await import('../../../checks/harness/servers.mjs');
  const server = await startServer({ release: '1.34', nodes, controllers: false });
  const folder = mkdtempSync(join(tmpdir(), 'pinnace-real-'));
  writeFileSync(join(folder, 'ca.crt'), server.tls.ca);
  const shared = [`--kubeconfig=${server.kubeconfigPath}`, '--leader-elect=false', '--secure-port=0'];
  const flags = [...shared, '--kube-api-qps=5000', '--kube-api-burst=5000'];
  const programs = [
    launch(tool('kube-controller-manager'), [...flags, `--root-ca-file=${folder}/ca.crt`], join(folder, 'manager.log')),
    launch(tool('kube-scheduler'), flags, join(folder, 'scheduler.log')),
  ];
  async function stop() {
    await Promise.all(programs.map((program) => program.stop()));
    await server.stop();
    rmSync(folder, { recursive: true });
  }
  return { server, stop };
}

/** One namespace of a server. Objects are named as `deployments/web`. */
export function namespaceOf(server, namespace = 'default') {
  const client = connect(server.url, server.tls.ca, server.tls);
  const pathOf = (id) => {
    const resource = id.split('/')[0];
    return resource === 'nodes' ? `/api/v1/${id}` : `${KINDS[resource] ?? '/api/v1'}/namespaces/${namespace}/${id}`;
  };
  async function accepted(sending) {
    const { status, body } = await sending;
    expect(status, body.message).toBeLessThan(300);
    return body;
  }
  return {
    ...{ server, client, namespace, pathOf },
    create: (resource, body) => accepted(client.post(pathOf(resource), body)),
    patch: (id, body) => accepted(client.patch(pathOf(id), 'merge', body)),
    delete: (id) => accepted(client.delete(`${pathOf(id)}?propagationPolicy=Background`)),
    get: (id) => accepted(client.get(pathOf(id))),
    list: async (resource) => (await accepted(client.get(pathOf(resource)))).items,
    /** Lets the controllers finish and that time pass, and gives the objects by resource. */
    async step(milliseconds = 0) {
      await server.clock.advance(milliseconds);
      return this.objects();
    },
    async objects() {
      // The API server's own Service is in the default namespace.
      const own = async (one) => (await this.list(one)).filter(({ metadata }) => metadata.name !== 'kubernetes');
      return Object.fromEntries(await Promise.all(Object.keys(KINDS).map(async (one) => [one, await own(one)])));
    },
  };
}

export async function simulated(options = {}, finished = onTestFinished) {
  const server = await startServer({ nodes: NODES, ...options });
  const cluster = namespaceOf(server);
  finished(() => {
    cluster.client.session.destroy();
    return server.stop();
  });
  return cluster;
}

let real = null;
let scenarioCount = 0;

export function useRealControllers() {
  if (!process.env.PINNACE_REFERENCE) return;
  beforeAll(async () => {
    real = await withRealControllers(NODES);
  }, 60_000);
  afterAll(() => real?.stop());
}

async function replay(play, digests) {
  const cluster = namespaceOf(real.server, `case-${++scenarioCount}`);
  await cluster.client.post('/api/v1/namespaces', { metadata: { name: cluster.namespace } });
  await vi.waitFor(() => Promise.all(['serviceaccounts/default', 'configmaps/kube-root-ca.crt'].map(cluster.get)), 60_000);
  // The real controllers give no sign of being done, so each step waits for what ours made.
  cluster.step = () => {
    const ours = digests.shift();
    async function alike() {
      const objects = await cluster.objects();
      expect(ours).toEqual(digestOf(objects, cluster.namespace));
      return objects;
    }
    return vi.waitFor(alike, { timeout: 90_000, interval: 500 });
  };
  await play(cluster).finally(() => cluster.client.session.destroy());
}

export function scenario(name, play) {
  // The real controllers race one another, and now and then leave a trace of that.
  const options = process.env.PINNACE_REFERENCE ? { concurrent: true, retry: 1, timeout: 300_000 } : {};
  test(name, options, async (context) => {
    const cluster = await simulated(real ? { release: '1.34' } : {}, context.onTestFinished);
    const digests = [];
    const step = cluster.step.bind(cluster);
    cluster.step = async (milliseconds) => {
      const objects = await step(milliseconds);
      digests.push(digestOf(objects, cluster.namespace));
      return objects;
    };
    await play(cluster);
    if (real) await replay(play, digests);
  });
}

export const template = (app, spec = {}, annotations = undefined, container = {}) => ({
  metadata: { labels: { app }, annotations },
  spec: { containers: [{ name: 'main', image: 'app:1', ...container }], ...spec },
});

export const workload = (name, spec = {}, podTemplate = template(name)) => ({
  metadata: { name },
  spec: { selector: { matchLabels: { app: name } }, template: podTemplate, ...spec },
});

export const pod = (name, ...rest) => {
  const { metadata, spec } = template(name, ...rest);
  return { metadata: { ...metadata, name }, spec };
};

export const job = (name, spec = {}, annotations = undefined, restartPolicy = 'Never') => ({
  metadata: { name },
  spec: { template: template(name, { restartPolicy }, annotations), ...spec },
});

export const withImage = (image, annotations = null) => ({
  spec: { template: { metadata: { annotations }, spec: { containers: [{ name: 'main', image }] } } },
});

export const conditionOf = (object, type) => object.status.conditions?.find((one) => one.type === type);
export const names = (objects) => objects.map(({ metadata }) => metadata.name);
export const phases = (pods) => pods.map(({ status }) => status.phase);
