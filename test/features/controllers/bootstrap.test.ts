import { describe, expect, onTestFinished, test } from 'vitest';
import { eventually } from '../../kinds/proxy/backend.ts';
import { TestClock } from '../../support/clock.ts';
import { hasEtcd, startEtcd } from '../../support/etcd.ts';
import { ca, launch, ownServer, useServer } from '../../support/server.ts';

const API_SERVICES = '/apis/apiregistration.k8s.io/v1/apiservices';
const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases';
const MAPS = '/api/v1/namespaces/kube-system/configmaps';
const AUTHENTICATION = `${MAPS}/extension-apiserver-authentication`;
const TRACKING = `${MAPS}/kube-apiserver-legacy-service-account-token-tracking`;
const ENDPOINTS = '/api/v1/namespaces/default/endpoints/kubernetes';
const MANAGED = 'kube-aggregator.kubernetes.io/automanaged';
const IDENTITY = 'apiserver.kubernetes.io/identity';

const clock = new TestClock();
const today = new Date(clock.now()).toISOString().slice(0, 10);
const api = useServer({
  clock,
  flags: (write) => ({
    'requestheader-client-ca-file': write('proxy-ca.crt', ca.cert),
    'requestheader-username-headers': ['X-Remote-User'],
  }),
});
const shows = (path, expected, client = api) =>
  eventually(async () => expect((await client.get(path)).body).toMatchObject(expected));
const LOCAL = { conditions: [{ type: 'Available', status: 'True', reason: 'Local' }] };

const OBJECTS = {
  '/api/v1/namespaces/default/services/kubernetes': { spec: { clusterIP: '10.96.0.1', ports: [{ name: 'https', port: 443 }] } },
  [ENDPOINTS]: { subsets: [{ addresses: [{ ip: '192.0.2.1' }] }] },
  '/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes': { endpoints: [{ addresses: ['192.0.2.1'] }] },
  [AUTHENTICATION]: { data: { 'client-ca-file': ca.cert, 'requestheader-username-headers': '["X-Remote-User"]' } },
  [TRACKING]: { data: { since: today } },
  [`${API_SERVICES}/v1.`]: { spec: { version: 'v1', groupPriorityMinimum: 18_000 }, status: LOCAL },
  [`${API_SERVICES}/v1.batch`]: { metadata: { labels: { [MANAGED]: 'onstart' } }, status: LOCAL },
};

test.each(Object.entries(OBJECTS))('%s is there at start, and comes back when it is deleted', async (path, expected) => {
  expect((await api.get(path)).body).toMatchObject(expected);
  expect((await api.delete(path)).status).toBe(200);
  await shows(path, expected);
});

test('the system namespaces and priority classes are there, and a finalized namespace comes back', async () => {
  const namesIn = async (path) => (await api.get(path)).body.items.map(({ metadata }) => metadata.name);
  expect(await namesIn('/api/v1/namespaces')).toEqual(['default', 'kube-node-lease', 'kube-public', 'kube-system']);
  expect(await namesIn('/apis/scheduling.k8s.io/v1/priorityclasses')).toEqual([
    'system-cluster-critical',
    'system-node-critical',
  ]);
  const { body } = await api.delete('/api/v1/namespaces/kube-node-lease');
  await api.put('/api/v1/namespaces/kube-node-lease/finalize', { ...body, spec: { finalizers: [] } });
  await shows('/api/v1/namespaces/kube-node-lease', { status: { phase: 'Active' } });
});

test.each([
  [
    AUTHENTICATION,
    { data: { 'requestheader-username-headers': '["Other"]' } },
    { data: { 'requestheader-username-headers': '["Other","X-Remote-User"]' } },
  ],
  [TRACKING, { data: { since: 'long ago' } }, OBJECTS[TRACKING]],
  [`${API_SERVICES}/v1.apps/status`, { status: { conditions: null } }, { status: LOCAL }],
])('an edit of %s is mended', async (path, patch, expected) => {
  expect((await api.patch(path, 'merge', patch)).status).toBe(200);
  await shows(path, expected);
});

test('in each round the endpoints are mended, the lease is renewed, and those of servers long gone are removed', async () => {
  const [own] = (await api.get(LEASES)).body.items;
  const spec = { leaseDurationSeconds: 10, renewTime: '2020-01-01T00:00:00.000000Z' };
  await api.post(LEASES, { metadata: { name: 'gone', labels: { [IDENTITY]: 'kube-apiserver' } }, spec });
  await api.post(LEASES, { metadata: { name: 'other' }, spec });
  await api.patch(ENDPOINTS, 'json', [{ op: 'replace', path: '/subsets/0/addresses/0/ip', value: '192.0.2.99' }]);
  clock.advance(10_000);
  await shows(ENDPOINTS, OBJECTS[ENDPOINTS]);
  const renewed = {
    metadata: { name: own.metadata.name },
    spec: { renewTime: new Date(clock.now()).toISOString().replace('Z', '000Z') },
  };
  await shows(LEASES, { items: [renewed, { metadata: { name: 'other' } }] });
});

test('each served version of a custom resource has an APIService, for as long as it is served', async () => {
  const version = (name) => ({ name, served: true, storage: name === 'v1', schema: { openAPIV3Schema: { type: 'object' } } });
  const spec = {
    group: 'example.com',
    scope: 'Cluster',
    names: { plural: 'widgets', kind: 'Widget' },
    versions: [version('v1'), version('v2')],
  };
  const own = { group: 'example.com', version: 'v3', groupPriorityMinimum: 1, versionPriority: 1 };
  await api.post(API_SERVICES, { metadata: { name: 'v3.example.com' }, spec: own });
  await api.post(DEFINITIONS, { metadata: { name: 'widgets.example.com' }, spec });
  await shows(`${API_SERVICES}/v2.example.com`, { metadata: { labels: { [MANAGED]: 'true' } }, status: LOCAL });
  await api.patch(`${DEFINITIONS}/widgets.example.com`, 'json', [
    { op: 'replace', path: '/spec/versions/1/served', value: false },
  ]);
  await shows(`${API_SERVICES}/v2.example.com`, { code: 404 });
  await api.delete(`${DEFINITIONS}/widgets.example.com`);
  await shows(`${API_SERVICES}/v1.example.com`, { code: 404 });
  await shows(`${API_SERVICES}/v3.example.com`, { spec: own });
});

describe.skipIf(!hasEtcd)('on etcd (needs the etcd program)', () => {
  test('each running server is an endpoint', async () => {
    const etcd = await startEtcd();
    onTestFinished(etcd.stop);
    const first = await ownServer({ flags: { 'etcd-servers': etcd.urls } });
    const flags = { 'etcd-servers': etcd.urls, 'advertise-address': '192.0.2.2' };
    const second = await launch({ flags });
    await shows(ENDPOINTS, { subsets: [{ addresses: [{ ip: '192.0.2.1' }, { ip: '192.0.2.2' }] }] }, first);
    await second.stop();
    await shows(ENDPOINTS, { subsets: [{ addresses: [{ ip: '192.0.2.1' }] }] }, first);
  });
});
