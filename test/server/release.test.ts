// Which release a server takes when no flag names one.
import { expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../src/base/runtime/clock.ts';
import { CLUSTER_KEY } from '../../src/storage/cluster-record.ts';
import { createMemoryStore } from '../../src/storage/memory.ts';
import { put, recordingLogger, revisionNow } from '../storage/helpers.ts';
import { RBAC } from '../support/paths.ts';
import { launch } from '../support/server.ts';

const API_SERVICES = '/apis/apiregistration.k8s.io/v1/apiservices';
const apiServiceKey = (name) => `/registry/apiregistration.k8s.io/apiservices/${name}`;

/** A store that outlasts its servers, and passes for an etcd. */
function cluster() {
  const inner = createMemoryStore({ clock: systemClock, compactionIntervalMs: 0 });
  onTestFinished(() => inner.close());
  const overridden = { isShared: true, close: async () => {} };
  const store = new Proxy(inner, { get: (_, name) => overridden[name] ?? inner[name]?.bind?.(inner) });
  const set = async (key, text?) =>
    put(inner, key, text, (await inner.range(key)).values.find((found) => found.key === key)?.revision);
  async function serve(flags = {}, use = async (api) => (await api.get('/version')).body.minor) {
    const log = recordingLogger();
    const api = await launch({ flags: { 'emulated-version': [], ...flags }, log, stores: { main: store, overrides: new Map() } });
    return { result: await use(api).finally(api.stop), lines: log.lines };
  }
  /** Leaves what kube-apiserver would: the record as it was, and APIServices in JSON. */
  async function serveAsReal(release, flags = {}, use = async (_api) => {}) {
    const [before] = (await inner.range(CLUSTER_KEY)).values;
    const { result } = await serve({ ...as(release), ...flags }, async (api) => {
      await use(api);
      return (await api.get(API_SERVICES)).body.items;
    });
    for (const item of result) {
      await set(
        apiServiceKey(item.metadata.name),
        JSON.stringify({ apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService', ...item }),
      );
    }
    await set(CLUSTER_KEY, before?.value.toString());
  }
  async function expectRefusal(message, flags = {}) {
    const before = await revisionNow(inner);
    await expect(serve(flags)).rejects.toThrow(message);
    expect(await revisionNow(inner)).toBe(before);
  }
  return { set, serve, serveAsReal, expectRefusal };
}

const as = (release) => ({ 'emulated-version': [`1.${release}`] });
const NO_ROLES = { 'authorization-mode': ['AlwaysAllow'] };
const grant = (role, rule) => (api) =>
  api.patch(`${RBAC}/clusterroles/${role}`, 'json', [{ op: 'add', path: '/rules/-', value: rule }]);

test('a new cluster gets the default release', async () => {
  expect((await cluster().serve()).result).toBe('36');
});

test.each([28, 29, 30, 31, 32, 33, 34, 35, 36, 37])('a cluster of 1.%d is known by what its server left', async (release) => {
  const { serve, serveAsReal } = cluster();
  await serveAsReal(release);
  const { result, lines } = await serve();
  expect([result, lines]).toEqual([`${release}`, expect.arrayContaining([expect.stringContaining(`Serving 1.${release}`)])]);
});

test('the roles that its gates added do not hide the release of a cluster', async () => {
  const { serve, serveAsReal } = cluster();
  const flags = { 'feature-gates': { ComponentFlagz: 'true' } };
  await serveAsReal(34, flags);
  expect((await serve(flags)).result).toBe('34');
});

test('only the flag changes the release, in either direction, and the change lasts', async () => {
  const { serve } = cluster();
  await serve(as(29));
  for (const release of [33, 30]) {
    expect((await serve(as(release))).lines).toContainEqual(expect.stringContaining("changes the cluster's release"));
    expect((await serve()).result).toBe(`${release}`);
  }
});

test('an upgrade by kube-apiserver outdates the record', async () => {
  const { serve, serveAsReal } = cluster();
  await serve(as(29));
  await serveAsReal(31);
  expect((await serve()).result).toBe('31');
});

test('a start that fails on its configuration records nothing', async () => {
  const { serve, expectRefusal } = cluster();
  await serve(as(29));
  await expectRefusal('--token-auth-file', { ...as(34), 'token-auth-file': '/missing/tokens.csv' });
});

test.each([
  ['has no default roles', 30, NO_ROLES, undefined, 'APIServices fit 1.29 or 1.30 or 1.31'],
  [
    'has parts of a later release',
    32,
    {},
    grant('system:kube-scheduler', { verbs: ['get'], apiGroups: ['resource.k8s.io'], resources: ['deviceclasses'] }),
    'with parts of a later release',
  ],
  [
    'is newer than this server',
    37,
    {},
    (api) =>
      api.post('/api/v1/namespaces/kube-system/configmaps', {
        metadata: { name: 'kubeadm-config' },
        data: { a: 'kubernetesVersion: v1.38.0' },
      }),
    'newer than 1.37',
  ],
  [
    'is older than this server goes',
    28,
    {},
    (api) =>
      api.post('/api/v1/namespaces/kube-system/configmaps', {
        metadata: { name: 'kubeadm-config' },
        data: { a: 'kubernetesVersion: v1.27.3' },
      }),
    'older than 1.28',
  ],
])('a cluster that %s stops the server before its first write', async (_, release, flags, change, message) => {
  const { serve, serveAsReal, expectRefusal } = cluster();
  await serveAsReal(release, flags, change);
  await expectRefusal(new RegExp(`${message}.*--emulated-version`), flags);
  expect((await serve({ ...flags, ...as(release) })).result).toBe(`${release}`);
});

test('a record of an unknown release stops the server', async () => {
  const { serve, set, expectRefusal } = cluster();
  await serve();
  await set(CLUSTER_KEY, JSON.stringify({ release: 99, newest: 99, overrides: [] }));
  await expectRefusal('last served as 1.99');
});

test.each([[{}], [NO_ROLES], [{ ...NO_ROLES, 'runtime-config': { 'resource.k8s.io/v1': 'false' } }]])(
  'what a Pinnace without a record served with %j keeps starting',
  async (flags) => {
    const { serve, serveAsReal, set } = cluster();
    if (!flags['runtime-config']) await serveAsReal(29);
    await serve({ ...flags, ...as(34) });
    await set(CLUSTER_KEY);
    expect((await serve(flags)).result).toBe('34');
  },
);

test("feature gates are held to the cluster's release", async () => {
  const { serve, expectRefusal } = cluster();
  await serve(as(28));
  await expectRefusal('1.28 does not have it', { 'feature-gates': { EnvFiles: 'true' } });
  expect((await serve({ 'feature-gates': { SidecarContainers: 'false' } })).result).toBe('28');
});
