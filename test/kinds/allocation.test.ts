import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { StoreError } from '../../src/storage/store.ts';
import { TestClock } from '../support/clock.ts';
import { hasEtcd, startEtcd } from '../support/etcd.ts';
import { scratchFolder } from '../support/files.ts';
import { causes, launch, ownServer } from '../support/server.ts';
import { times } from './tables/table.ts';

const SERVICES = '/api/v1/namespaces/default/services';
const ADDRESSES = '/apis/networking.k8s.io/v1/ipaddresses';
const REPAIR_INTERVAL_MS = 3 * 60_000;
/** 14 addresses, of which the `kubernetes` Service has one, and 10 ports. */
const SMALL_RANGES = { 'service-cluster-ip-range': '10.96.0.0/28', 'service-node-port-range': '30000-30009' };

const service = (name, spec = {}) => ({ metadata: { name }, spec: { ports: [{ port: 80 }], ...spec } });
const fixed = (name) => service(name, { type: 'NodePort', clusterIP: '10.96.0.5', ports: [{ port: 80, nodePort: 30_005 }] });
const created = (replies) => replies.filter(({ status }) => status === 201).map(({ body }) => body.spec);

const start = (flags, more) => ownServer({ flags: { ...SMALL_RANGES, ...flags }, ...more });

/** Leaves what a crash between taking the allocations and storing the Service would. */
async function leak(api) {
  const { store } = api.core.cache;
  const commit = store.commit.bind(store);
  const spy = vi
    .spyOn(store, 'commit')
    .mockImplementation((writes, caller) =>
      writes[0].key.endsWith('/lost') ? Promise.reject(new StoreError('unknown', 'no answer')) : commit(writes, caller),
    );
  expect((await api.post(SERVICES, fixed('lost'))).status).toBe(500);
  spy.mockRestore();
  expect((await api.post(SERVICES, fixed('next'))).status).toBe(422);
}

describe.each(['1.34', '1.33', '1.28'])('release %s', (release) => {
  const flags = { 'emulated-version': [release] };

  test('writers at once share out the ranges, and those that lose hold nothing', async () => {
    const api = await start(flags);
    const withPorts = created(await Promise.all(times(13, (n) => api.post(SERVICES, service(`a${n}`, { type: 'NodePort' })))));
    expect(withPorts.map(({ ports }) => ports[0].nodePort).sort()).toEqual(times(10, (n) => 30_000 + n));
    const others = created(await Promise.all(times(6, (n) => api.post(SERVICES, service(`b${n}`)))));
    expect(others).toHaveLength(3);
    expect(new Set([...withPorts, ...others].map(({ clusterIP }) => clusterIP)).size).toBe(13);
  });

  test('one of several that ask for the same address and port gets them', async () => {
    const api = await start(flags);
    expect(created(await Promise.all(times(8, (n) => api.post(SERVICES, fixed(`a${n}`)))))).toHaveLength(1);
  });

  test('a restart frees what a crash left taken, and keeps what is in use', async () => {
    const folder = scratchFolder();
    const first = await launch({ flags: { ...SMALL_RANGES, ...flags, 'data-dir': folder } });
    await leak(first);
    const { spec } = (await first.post(SERVICES, service('kept', { type: 'NodePort' }))).body;
    await first.stop();

    const api = await start({ ...flags, 'data-dir': folder });
    await vi.waitFor(async () => expect((await api.post(SERVICES, fixed('next'))).status).toBe(201), 10_000);
    expect(causes(await api.post(SERVICES, service('a', { clusterIP: spec.clusterIP })))).toEqual([
      'spec.clusterIPs: FieldValueInvalid',
    ]);
    expect((await api.post(SERVICES, service('b', { type: 'NodePort', ports: spec.ports }))).status).toBe(422);
  });
});

test('a running server frees a leak in time, and restores a deleted IPAddress', async () => {
  const clock = new TestClock();
  const api = await start({}, { clock });
  await leak(api);
  await api.delete(`${ADDRESSES}/10.96.0.1`);
  clock.advance(REPAIR_INTERVAL_MS);
  await vi.waitFor(async () => expect((await api.get(`${ADDRESSES}/10.96.0.1`)).status).toBe(200), 10_000);
  // It might still belong to a write in flight.
  expect((await api.post(SERVICES, fixed('next'))).status).toBe(422);
  await vi.waitFor(async () => {
    clock.advance(REPAIR_INTERVAL_MS);
    expect((await api.post(SERVICES, fixed('next'))).status).toBe(201);
  }, 10_000);
});

test.each([
  ['a refused create', (api) => api.post(SERVICES, { ...fixed('a'), metadata: { name: 'Bad' } })],
  ['a dry run', (api) => api.post(`${SERVICES}?dryRun=All`, fixed('a'))],
  ['a create under a name that is taken', (api) => api.post(SERVICES, fixed('kubernetes'))],
  ['a deletion', (api) => api.post(SERVICES, fixed('a')).then(() => api.delete(`${SERVICES}/a`))],
  [
    'a change to ExternalName',
    async (api) => {
      await api.post(SERVICES, fixed('a'));
      await api.patch(`${SERVICES}/a`, 'merge', { spec: { type: 'ExternalName', externalName: 'a.example' } });
    },
  ],
  [
    'a patch that drops the node port and the last finalizer',
    async (api) => {
      await api.post(SERVICES, { ...fixed('a'), metadata: { name: 'a', finalizers: ['example.com/hold'] } });
      await api.delete(`${SERVICES}/a`);
      await api.patch(`${SERVICES}/a`, 'merge', { metadata: { finalizers: null }, spec: { type: 'ClusterIP' } });
    },
  ],
])('nothing stays taken after %s', async (_what, act) => {
  const api = await start();
  await act(api);
  expect((await api.post(SERVICES, fixed('next'))).status).toBe(201);
});

test('a dry run shows node ports that no one can have', async () => {
  const api = await start();
  const ports = times(2, (n) => ({ name: `p${n}`, port: n + 1 }));
  const { body } = await api.post(`${SERVICES}?dryRun=All`, service('a', { type: 'NodePort', ports }));
  expect(body.spec.ports.map(({ nodePort }) => nodePort)).toEqual([32_769, 32_770]);
});

test('a second family comes and goes with the policy', async () => {
  const api = await start({ 'service-cluster-ip-range': '10.96.0.0/28,fd00::/120' });
  await api.post(SERVICES, service('a', { ipFamilies: ['IPv6'] }));
  const withPolicy = async (ipFamilyPolicy) =>
    (await api.patch(`${SERVICES}/a`, 'merge', { spec: { ipFamilyPolicy } })).body.spec;
  const { ipFamilies, clusterIPs } = await withPolicy('RequireDualStack');
  expect(ipFamilies).toEqual(['IPv6', 'IPv4']);
  expect((await api.get(`${ADDRESSES}/${clusterIPs[1]}`)).body.spec.parentRef.name).toBe('a');
  expect((await withPolicy('SingleStack')).clusterIPs).toEqual(clusterIPs.slice(0, 1));
  expect((await api.get(`${ADDRESSES}/${clusterIPs[1]}`)).status).toBe(404);
});

test.skipIf(!hasEtcd)('two servers on one etcd never give out the same address or port', async () => {
  const etcd = await startEtcd();
  onTestFinished(etcd.stop);
  const servers = [await start({ 'etcd-servers': etcd.urls }), await start({ 'etcd-servers': etcd.urls })];
  const specs = created(
    await Promise.all(times(13, (n) => servers[n % 2].post(SERVICES, service(`a${n}`, { type: 'NodePort' })))),
  );
  expect(specs.map(({ ports }) => ports[0].nodePort).sort()).toEqual(times(10, (n) => 30_000 + n));
  expect(new Set(specs.map(({ clusterIP }) => clusterIP)).size).toBe(10);
});
