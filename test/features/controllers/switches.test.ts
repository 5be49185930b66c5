// What only the built-in controllers promise: their switches, and how they get on with failures and races.
import { expect, test } from 'vitest';
import { CONFIG_MAPS, configMap, named, serve, WIDGETS, widget, widgets } from '../../server/library/support.ts';
import { claimNamed } from './cluster.ts';

const DEFAULT = '/api/v1/namespaces/default';
const ghost = { apiVersion: 'v1', kind: 'ConfigMap', name: 'ghost', uid: 'none' };
const owned = (name, owner) => ({ metadata: { name, ownerReferences: [owner] } });

test.each([
  'garbageCollection',
  'namespaceDeletion',
  'defaultServiceAccounts',
  'rootCaConfigMap',
  'clusterRoleAggregation',
  'quotaUsage',
  'volumeProtection',
])('%s is switched off alone', async (name) => {
  const { server, api } = await serve({ controllers: { [name]: false } });
  await api.post(CONFIG_MAPS, owned('garbage', ghost));
  await api.post('/api/v1/namespaces', named('doomed'));
  await api.delete('/api/v1/namespaces/doomed');
  await api.post(`${DEFAULT}/persistentvolumeclaims`, claimNamed('data'));
  await api.delete(`${DEFAULT}/persistentvolumeclaims/data`);
  await api.post(`${DEFAULT}/resourcequotas`, named('quota', { spec: { hard: { pods: '1' } } }));
  await server.settled();
  const exists = async (path) => (await api.get(path)).status === 200;
  const worked = {
    garbageCollection: !(await exists(`${CONFIG_MAPS}/garbage`)),
    namespaceDeletion: !(await exists('/api/v1/namespaces/doomed')),
    defaultServiceAccounts: await exists(`${DEFAULT}/serviceaccounts/default`),
    rootCaConfigMap: await exists(`${CONFIG_MAPS}/kube-root-ca.crt`),
    clusterRoleAggregation: (await api.get('/apis/rbac.authorization.k8s.io/v1/clusterroles/view')).body.rules?.length,
    quotaUsage: (await api.get(`${DEFAULT}/resourcequotas/quota`)).body.status.used,
    volumeProtection: !(await exists(`${DEFAULT}/persistentvolumeclaims/data`)),
  };
  expect(Object.keys(worked).filter((other) => !worked[other])).toEqual([name]);
});

test('a deletion that admission refuses shows in the namespace, and is tried again', async () => {
  let refusedUser = '';
  function protect({ operation, resource, user }) {
    if (operation !== 'DELETE' || resource !== 'configmaps' || refusedUser === null) return;
    refusedUser = user.name;
    throw new Error('not yet');
  }
  const { server, api } = await serve({ admission: { validate: [protect] } });
  await api.post('/api/v1/namespaces', named('doomed'));
  await server.settled();
  await api.delete('/api/v1/namespaces/doomed');
  await server.settled();
  expect((await api.get('/api/v1/namespaces/doomed')).body.status.conditions).toContainEqual(
    expect.objectContaining({ reason: 'ContentDeletionFailed', message: expect.stringContaining('not yet') }),
  );
  expect(refusedUser).toBe('system:serviceaccount:kube-system:namespace-controller');
  refusedUser = null;
  await server.clock.advance(60_000);
  expect((await api.get('/api/v1/namespaces/doomed')).status).toBe(404);
});

test('an object that is stored just after its namespace has gone is deleted too', async () => {
  const { server, api } = await serve();
  await api.post('/api/v1/namespaces', named('doomed'));
  const stall = server.faults.stallStorage({ resource: 'secrets' });
  const creating = api.post('/api/v1/namespaces/doomed/secrets', named('late'));
  await expect.poll(() => stall.hits).toBe(1);
  await api.delete('/api/v1/namespaces/doomed');
  await server.settled();
  stall.remove();
  expect((await creating).status).toBe(201);
  await server.settled();
  expect((await api.get('/api/v1/secrets')).body.items).toEqual([]);
});

test('an object is collected once the kind of its missing owner is served', async () => {
  const { api } = await serve();
  await api.post(CONFIG_MAPS, owned('child', { ...ghost, apiVersion: 'example.com/v1', kind: 'Widget' }));
  await api.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', widgets());
  await expect.poll(async () => (await api.get(`${CONFIG_MAPS}/child`)).status, { timeout: 30_000 }).toBe(404);
});

test('work that was left undone is taken up at the start', async () => {
  const children = Array.from({ length: 300 }, (_, at) => configMap('', owned(`child-${at}`, ghost)));
  const { server, api } = await serve({ controllers: false, manifests: [widgets(), widget('w'), ...children] });
  await api.delete(`${WIDGETS}/w`, { propagationPolicy: 'Orphan' });
  const copy = await serve({ snapshot: await server.snapshot(), controllers: { rootCaConfigMap: false } });
  for (const path of [CONFIG_MAPS, WIDGETS]) expect((await copy.api.get(path)).body.items).toEqual([]);
});

test('a quota is never exceeded by creates that race, and gets back the charge of one that failed', async () => {
  const quota = { apiVersion: 'v1', kind: 'ResourceQuota', ...named('quota', { spec: { hard: { secrets: '10' } } }) };
  const { server, api } = await serve({ manifests: quota });
  const create = async (name) => (await api.post(`${DEFAULT}/secrets`, named(name))).status;
  expect([await create('twice'), await create('twice')]).toEqual([201, 409]);
  await server.clock.advance(5 * 60_000);
  const statuses = await Promise.all(Array.from({ length: 30 }, (_, at) => create(`secret-${at}`)));
  expect(statuses.filter((status) => status === 201)).toHaveLength(9);
});
