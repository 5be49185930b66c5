import { CoreV1Api, CustomObjectsApi, KubeConfig } from '@kubernetes/client-node';
import { type Identity, type Snapshot, startServer } from 'pinnace';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { startOperator, WEBSITES } from '../src/operator.ts';

const HOME = { namespace: 'default', name: 'home' };
let snapshot: Snapshot;

beforeAll(async () => {
  await using server = await startServer({ manifests: new URL('../config', import.meta.url) });
  snapshot = await server.snapshot();
});

function configOf({ kubeconfigPath }: Identity): KubeConfig {
  const config = new KubeConfig();
  config.loadFromFile(kubeconfigPath);
  return config;
}

/** A cluster for one test, where the operator runs with only the rights that config/rbac.yaml gives it. */
async function freshCluster() {
  const server = await startServer({ snapshot });
  const operator = await startOperator(configOf(server.as('website-operator')));
  onTestFinished(() => operator.stop().then(server.stop));
  const websites = configOf(server).makeApiClient(CustomObjectsApi);
  const core = configOf(server).makeApiClient(CoreV1Api);
  return {
    server,
    publish(html: string) {
      const body = { apiVersion: 'example.com/v1', kind: 'Website', metadata: HOME, spec: { html } };
      return websites.createNamespacedCustomObject({ ...WEBSITES, ...HOME, body });
    },
    remove: () => websites.deleteNamespacedCustomObject({ ...WEBSITES, ...HOME }),
    status: async () => (await websites.getNamespacedCustomObject({ ...WEBSITES, ...HOME })).status,
    page: async () => (await core.readNamespacedConfigMap(HOME)).data?.['index.html'],
  };
}

test('a Website gets its page', async () => {
  const { publish, page } = await freshCluster();
  await publish('<h1>Hello</h1>');
  await expect.poll(page).toBe('<h1>Hello</h1>');
});

test('the schema refuses an empty page', async () => {
  const { publish } = await freshCluster();
  await expect(publish('')).rejects.toMatchObject({ code: 422 });
});

test('the page is collected when its Website is deleted', async () => {
  const { server, publish, remove, status, page } = await freshCluster();
  await publish('<h1>Hello</h1>');
  await expect.poll(status).toBeDefined();
  await remove();
  await server.settled();
  await expect(page()).rejects.toMatchObject({ code: 404 });
});

test('the operator tries again after a conflict', async () => {
  const { server, publish, status } = await freshCluster();
  const conflict = server.faults.conflict({ resource: 'websites/status', user: 'website-operator', times: 2 });
  await publish('<h1>Hello</h1>');
  await expect.poll(status).toEqual({ observedGeneration: 1 });
  expect(conflict.hits).toBe(2);
});

test('the operator carries on when its watch breaks', async () => {
  const { server, publish, page } = await freshCluster();
  await expect.poll(() => server.faults.dropWatches({ resource: 'websites' })).toBe(1);
  await publish('<h1>Hello</h1>');
  await expect.poll(page).toBe('<h1>Hello</h1>');
});
