import { expect, test } from 'vitest';
import { controlledServer, named, pod, statusOf } from '../../access/support.ts';
import { useServer } from '../../support/server.ts';

const api = useServer();
const using = (requests, limits, name = 'app') => ({ name, image: 'app:1', resources: { requests, limits } });

/** Does the quota controller's part too. Gives the path of the namespace. */
async function underQuota(hard, spec, server = api) {
  const path = `/api/v1/namespaces/${await server.namespace()}`;
  const used = Object.fromEntries(Object.keys(hard).map((name) => [name, '0']));
  await server.post(`${path}/resourcequotas`, named('quota', { spec: { hard, ...spec } }));
  await server.patch(`${path}/resourcequotas/quota/status`, 'merge', { status: { hard, used } });
  return path;
}
const usage = async (path) => (await api.get(`${path}/resourcequotas/quota`)).body.status.used;

test.each([
  [
    { type: 'Container', default: { cpu: '2' }, defaultRequest: { cpu: '1' } },
    [using()],
    { requests: { cpu: '1' }, limits: { cpu: '2' } },
  ],
  [{ type: 'Container', min: { cpu: '100m' } }, [using({ cpu: '99m' })], 403],
  [{ type: 'Container', max: { memory: '1Gi' } }, [using(undefined, { memory: '1025Mi' })], 403],
  [{ type: 'Container', maxLimitRequestRatio: { cpu: '2' } }, [using({ cpu: '1' }, { cpu: '3' })], 403],
  [{ type: 'Pod', max: { cpu: '1' } }, [using(undefined, { cpu: '1' }), using(undefined, { cpu: '1m' }, 'side')], 403],
])('the limit range %j', async (item, containers, outcome) => {
  const path = `/api/v1/namespaces/${await api.namespace()}`;
  await api.post(`${path}/limitranges`, named('range', { spec: { limits: [item] } }));
  const { status, body } = await api.post(`${path}/pods`, pod('one', { containers }));
  expect(body.spec?.containers[0].resources ?? status).toEqual(outcome);
});

test('concurrent creates never exceed a quota', async () => {
  const path = await underQuota({ configmaps: '7' });
  const statuses = await Promise.all(
    Array.from({ length: 60 }, (_, index) => statusOf(api.post(`${path}/configmaps`, named(`map-${index}`)))),
  );
  expect([201, 403].map((code) => statuses.filter((status) => status === code).length)).toEqual([7, 53]);
  expect(await usage(path)).toEqual({ configmaps: '7' });
});

test('a pod is charged what it needs at most, and a dry run nothing', async () => {
  const path = await underQuota({ cpu: '3' });
  const object = (name) =>
    pod(name, { initContainers: [using({ cpu: '2' }, undefined, 'init')], containers: [using({ cpu: '1' })] });
  expect((await api.post(`${path}/pods`, pod('vague'))).body.message).toContain('must specify cpu');
  await api.post(`${path}/pods?dryRun=All`, object('one'));
  await api.post(`${path}/pods`, object('one'));
  expect((await api.post(`${path}/pods`, object('two'))).body.message).toContain(
    'exceeded quota: quota, requested: cpu=2, used: cpu=2, limited: cpu=3',
  );
});

test('a scope counts only its pods, and an update is charged what it adds', async () => {
  const scoped = await underQuota({ pods: '0' }, { scopes: ['Terminating'] });
  expect(await statusOf(api.post(`${scoped}/pods`, pod('one')))).toBe(201);
  expect(await statusOf(api.patch(`${scoped}/pods/one`, 'merge', { spec: { activeDeadlineSeconds: 5 } }))).toBe(403);

  const path = await underQuota({ services: '1', 'services.nodeports': '1' });
  await api.post(`${path}/services`, named('web', { spec: { ports: [{ port: 80 }] } }));
  await api.patch(`${path}/services/web`, 'merge', { spec: { type: 'NodePort' } });
  expect(await usage(path)).toEqual({ services: '1', 'services.nodeports': '1' });
});

test('a limited resource needs a quota that covers it', async () => {
  const apiVersion = 'apiserver.config.k8s.io/v1';
  const configuration = {
    apiVersion,
    kind: 'ResourceQuotaConfiguration',
    limitedResources: [{ resource: 'pods', matchContains: ['requests.cpu'] }],
  };
  const file = JSON.stringify({
    apiVersion,
    kind: 'AdmissionConfiguration',
    plugins: [{ name: 'ResourceQuota', configuration }],
  });
  const server = await controlledServer((write) => ({ 'admission-control-config-file': write('admission.json', file) }));
  const create = async (hard) =>
    statusOf(server.post(`${await underQuota(hard, {}, server)}/pods`, pod('one', { containers: [using({ cpu: '1' })] })));
  expect([await create({ pods: '1' }), await create({ 'requests.cpu': '1' })]).toEqual([403, 201]);
});

test("what a claim's status reports is counted, even past the quota", async () => {
  const path = await underQuota({ 'requests.storage': '2Gi' });
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  await api.post(`${path}/persistentvolumeclaims`, named('one', { spec }));
  await api.patch(`${path}/persistentvolumeclaims/one/status`, 'merge', { status: { allocatedResources: { storage: '5Gi' } } });
  expect(await usage(path)).toEqual({ 'requests.storage': '5Gi' });
});
