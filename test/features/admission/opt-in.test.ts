import { expect, onTestFinished, test } from 'vitest';
import { silentLogger } from '../../../src/base/log/logger.ts';
import { TestClock } from '../../support/clock.ts';
import { serveOutside } from '../../support/outside.ts';
import { ownServer } from '../../support/server.ts';

const FILE = 'admission-control-config-file';
const flagsFor = (name, configuration?) => (write) => {
  const plugins = [{ name, configuration: configuration?.call ? configuration(write) : configuration }];
  const file = JSON.stringify({ apiVersion: 'apiserver.config.k8s.io/v1', kind: 'AdmissionConfiguration', plugins });
  return { 'enable-admission-plugins': [name], [FILE]: write('admission.json', file) };
};
const serverWith = (name, configuration?, setup = {}) => ownServer({ flags: flagsFor(name, configuration), ...setup });
const offer = (api, namespace, spec = {}, container = {}) =>
  api.post(`/api/v1/namespaces/${namespace}/pods?dryRun=All`, {
    metadata: { name: 'one' },
    spec: { containers: [{ name: 'app', image: 'app:1', ...container }], ...spec },
  });
const object = { metadata: { name: 'one' } };

test('NamespaceAutoProvision makes a namespace, but not for a dry run', async () => {
  const api = await serverWith('NamespaceAutoProvision');
  expect((await api.post('/api/v1/namespaces/new/configmaps?dryRun=All', object)).status).toBe(404);
  expect((await api.post('/api/v1/namespaces/new/configmaps', object)).status).toBe(201);
  expect((await api.post('/api/v1/namespaces/Not_Valid/configmaps', object)).status).toBe(403);
});

test('NamespaceExists refuses a missing namespace', async () => {
  const flags = {
    'enable-admission-plugins': ['NamespaceExists', 'AlwaysAdmit'],
    'disable-admission-plugins': ['NamespaceLifecycle'],
  };
  const api = await ownServer({ flags });
  expect((await api.post('/api/v1/namespaces/absent/configmaps', object)).status).toBe(404);
});

test('DenyServiceExternalIPs refuses a new address', async () => {
  const api = await serverWith('DenyServiceExternalIPs');
  const create = (externalIPs) =>
    api.post('/api/v1/namespaces/default/services', { ...object, spec: { ports: [{ port: 80 }], externalIPs } });
  expect([(await create(['192.0.2.9'])).status, (await create([])).status]).toEqual([403, 201]);
});

test('LimitPodHardAntiAffinityTopology allows only the host name', async () => {
  const api = await serverWith('LimitPodHardAntiAffinityTopology');
  const namespace = await api.namespace();
  const over = (topologyKey) =>
    offer(api, namespace, {
      affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey }] } },
    });
  expect([(await over('zone')).status, (await over('kubernetes.io/hostname')).status]).toEqual([403, 201]);
});

test('ExtendedResourceToleration tolerates the taint of an extended resource', async () => {
  const api = await serverWith('ExtendedResourceToleration');
  const { body } = await offer(api, await api.namespace(), {}, { resources: { limits: { cpu: '1', 'example.com/gpu': '1' } } });
  expect(body.spec.tolerations.slice(2)).toEqual([{ key: 'example.com/gpu', operator: 'Exists', effect: 'NoSchedule' }]);
});

test('PodNodeSelector imposes labels and limits them, also from a file of the oldest form', async () => {
  const file = 'podNodeSelectorPluginConfig:\r\n  clusterDefaultNodeSelector: pool=a\r\n  fenced: pool=a\r\n';
  const api = await ownServer({
    flags: (write) => ({ 'enable-admission-plugins': ['PodNodeSelector'], [FILE]: write('a.yaml', file) }),
  });
  const [plain, fenced] = [await api.namespace(), await api.namespace({ name: 'fenced' }).then(() => 'fenced')];
  await api.post('/api/v1/namespaces/fenced/serviceaccounts', { metadata: { name: 'default' } });
  const nodeSelector = { disk: 'fast' };
  expect((await offer(api, plain, { nodeSelector })).body.spec.nodeSelector).toEqual({ pool: 'a', disk: 'fast' });
  expect((await offer(api, plain, { nodeSelector: { pool: 'b' } })).status).toBe(403);
  expect((await offer(api, fenced, { nodeSelector })).body.message).toContain('may not select disk=fast');
});

test('PodTolerationRestriction adds defaults, and refuses what is not listed', async () => {
  const pool = { key: 'pool', operator: 'Equal', value: 'a', effect: 'NoSchedule' };
  const whitelist = [
    { key: 'pool', operator: 'Exists' },
    { operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 300 },
  ];
  const type = { apiVersion: 'podtolerationrestriction.admission.k8s.io/v1alpha1', kind: 'Configuration' };
  const api = await serverWith('PodTolerationRestriction', { ...type, default: [pool], whitelist });
  const namespace = await api.namespace();
  const tolerating = (...tolerations) => offer(api, namespace, { tolerations });
  expect((await tolerating()).body.spec.tolerations.slice(2)).toEqual([pool]);
  expect((await tolerating(whitelist[0])).body.spec.tolerations).not.toContainEqual(pool);
  expect((await tolerating({ ...pool, key: 'team' })).body.message).toContain('cluster whitelist');
  expect((await tolerating({ ...whitelist[1], tolerationSeconds: 301 })).body.message).toContain('cluster whitelist');
  expect((await tolerating(...Array(1001).fill(pool))).body.message).toContain('at most 1000');
});

test('EventRateLimit refills with time, and an unknown field in its settings is a warning', async () => {
  const [clock, warnings] = [new TestClock(), []];
  const log = { ...silentLogger, warn: (_, fields) => warnings.push(fields?.field) };
  const limits = [{ type: 'Namespace', qps: 1, burst: 2, note: 'ours' }];
  const type = { apiVersion: 'eventratelimit.admission.k8s.io/v1alpha1', kind: 'Configuration' };
  const api = await serverWith('EventRateLimit', { ...type, limits }, { clock, log });
  const send = async (namespace = 'default') =>
    (await api.post(`/api/v1/namespaces/${namespace}/events`, { metadata: { generateName: 'e' }, involvedObject: { namespace } }))
      .status;
  expect([await send(), await send(), await send(), await send('kube-system')]).toEqual([201, 201, 429, 201]);
  clock.advance(1000);
  expect([await send(), await send()]).toEqual([201, 429]);
  expect(warnings).toContain('EventRateLimit.limits[0].note');
});

test.each([
  [false, 403],
  [true, 201],
])('ImagePolicyWebhook with defaultAllow %s', async (defaultAllow, whenBroken) => {
  const backend = await serveOutside(
    ({
      spec: {
        containers: [{ image }],
      },
    }) => (image === 'broken' ? 500 : { status: { allowed: image === 'good', reason: 'not signed' } }),
  );
  onTestFinished(backend.close);
  const api = await serverWith('ImagePolicyWebhook', (write) => ({
    imagePolicy: { kubeConfigFile: write('images', backend.kubeconfig), retryBackoff: 1, defaultAllow },
  }));
  const namespace = await api.namespace();
  const run = async (image) => (await offer(api, namespace, {}, { image })).status;
  expect([await run('good'), await run('bad'), await run('good'), await run('bad')]).toEqual([201, 403, 201, 403]);
  expect(backend.calls).toHaveLength(2);
  expect(await run('broken')).toBe(whenBroken);
});

test('AlwaysDeny refuses a write, and serves a read', async () => {
  const api = await serverWith('AlwaysDeny');
  expect((await api.post('/api/v1/namespaces/default/configmaps', object)).body.message).toContain('AlwaysDeny');
  expect((await api.get('/api/v1/namespaces')).status).toBe(200);
});
