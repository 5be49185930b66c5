import { CoreV1Api, CustomObjectsApi, KubeConfig, PatchStrategy, setHeaderOptions } from '@kubernetes/client-node';
import { type Identity, type Snapshot, startServer } from 'pinnace';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { startOperator, WEBSITES } from '../src/operator.ts';

const HOME = { namespace: 'default', name: 'home' };
let snapshot: Snapshot;

beforeAll(async () => {
  await using server = await startServer({ nodes: 3, manifests: new URL('../config', import.meta.url) });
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
    change(spec: object) {
      const merging = setHeaderOptions('Content-Type', PatchStrategy.MergePatch);
      return websites.patchNamespacedCustomObject({ ...WEBSITES, ...HOME, body: { spec } }, merging);
    },
    pods: async () => (await core.listNamespacedPod({ namespace: HOME.namespace })).items,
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
  const { publish, remove, status, page } = await freshCluster();
  await publish('<h1>Hello</h1>');
  await expect.poll(status).toMatchObject({ ready: true });
  await remove();
  await expect.poll(() => page().catch(({ code }) => code)).toBe(404);
});

test('the operator tries again after a conflict', async () => {
  const { server, publish, status } = await freshCluster();
  const conflict = server.faults.conflict({ resource: 'websites/status', user: 'website-operator', times: 2 });
  await publish('<h1>Hello</h1>');
  await expect.poll(status).toEqual({ observedGeneration: 1, ready: true });
  expect(conflict.hits).toBe(2);
});

test('the operator carries on when its watch breaks', async () => {
  const { server, publish, page } = await freshCluster();
  await expect.poll(() => server.faults.dropWatches({ resource: 'websites' })).toBe(1);
  await publish('<h1>Hello</h1>');
  await expect.poll(page).toBe('<h1>Hello</h1>');
});

test('a new image is rolled out', async () => {
  const { server, publish, change, status, pods } = await freshCluster();
  await publish('<h1>Hello</h1>');
  await expect.poll(status).toEqual({ observedGeneration: 1, ready: true });
  server.pods.startSlowly({ image: 'nginx:1.28', milliseconds: 60_000 });
  await change({ image: 'nginx:1.28' });
  await expect.poll(status).toEqual({ observedGeneration: 2, ready: false });
  await server.clock.advance(3 * 60_000);
  await expect.poll(status).toEqual({ observedGeneration: 2, ready: true });
  expect((await pods()).map(({ spec }) => spec?.containers[0]?.image)).toEqual(['nginx:1.28', 'nginx:1.28']);
});

test('a Website is not ready while its server is in a crash loop', async () => {
  const { server, publish, status, pods } = await freshCluster();
  const crash = server.pods.crash({ selector: 'website=home' });
  await publish('<h1>Hello</h1>');
  await expect
    .poll(async () => (await pods())[0]?.status?.containerStatuses?.[0]?.state?.waiting?.reason)
    .toBe('CrashLoopBackOff');
  await expect.poll(status).toMatchObject({ ready: false });
  crash.remove();
  await server.clock.advance(60_000);
  await expect.poll(status).toMatchObject({ ready: true });
});

test('a Website recovers from a lost node', async () => {
  const { server, publish, status } = await freshCluster();
  await publish('<h1>Hello</h1>');
  await expect.poll(status).toMatchObject({ ready: true });
  await server.nodes.lose('node-1');
  await expect.poll(status).toMatchObject({ ready: false });
  await server.clock.advance(6 * 60_000);
  await expect.poll(status).toMatchObject({ ready: true });
});
