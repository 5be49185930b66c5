import { expect, test } from 'vitest';
import { useServer } from '../support/server.ts';
import { configMaps, namesIn, outcome, pod, podSpec, pods } from './objects.ts';

const api = useServer();

test('a finalizer keeps a deleted object until an update removes it', async () => {
  const ns = await api.namespace();
  const path = configMaps(ns, 'a');
  await api.post(configMaps(ns), { metadata: { name: 'a', finalizers: ['example.com/hold'] } });
  expect((await api.delete(path)).body.metadata.deletionTimestamp).toBeDefined();
  const finalizers = ['example.com/hold', 'example.com/more'];
  expect(outcome(await api.patch(path, 'merge', { metadata: { finalizers } }))).toBe('422 Invalid');
  expect((await api.patch(path, 'merge', { metadata: { finalizers: null } })).status).toBe(200);
  expect(outcome(await api.get(path))).toBe('404 NotFound');
});

test.each([
  [{ propagationPolicy: 'Foreground' }, ['foregroundDeletion']],
  [{ propagationPolicy: 'Orphan' }, ['orphan']],
  [{ orphanDependents: true }, ['orphan']],
])('%j leaves the finalizers %j', async (options, finalizers) => {
  const ns = await api.namespace();
  await api.post(configMaps(ns), { metadata: { name: 'a' } });
  expect((await api.delete(configMaps(ns, 'a'), options)).body.metadata.finalizers).toEqual(finalizers);
});

test.each([
  [{ preconditions: { uid: 'other' } }, '409 Conflict'],
  [{ preconditions: { resourceVersion: '1' } }, '409 Conflict'],
  [{ propagationPolicy: 'orphan' }, '422 Invalid'],
  [{}, '200 Success'],
])('a delete with %j answers %s', async (options, expected) => {
  const ns = await api.namespace();
  await api.post(configMaps(ns), { metadata: { name: 'a' } });
  expect(outcome(await api.delete(configMaps(ns, 'a'), options))).toBe(expected);
});

test('a grace period can be shortened and not lengthened', async () => {
  const ns = await api.namespace();
  await api.post(pods(ns), pod('a', { nodeName: 'node' }));
  const grace = async (gracePeriodSeconds) =>
    (await api.delete(pods(ns, 'a'), { gracePeriodSeconds })).body.metadata.deletionGracePeriodSeconds;
  expect([await grace(undefined), await grace(60), await grace(10), await grace(0)]).toEqual([30, 30, 10, 0]);
  expect((await api.get(pods(ns, 'a'))).status).toBe(404);
});

test('deleting a Job without a propagation policy warns that its pods stay', async () => {
  const jobs = `/apis/batch/v1/namespaces/${await api.namespace()}/jobs`;
  for (const name of 'ab')
    await api.post(jobs, { metadata: { name }, spec: { template: { spec: { ...podSpec, restartPolicy: 'Never' } } } });
  expect((await api.delete(`${jobs}/a`)).headers.warning).toContain('propagationPolicy=Background');
  expect((await api.delete(`${jobs}/b?propagationPolicy=Orphan`)).headers.warning).toBeUndefined();
});

test('a collection is deleted by its selector', async () => {
  const ns = await api.namespace();
  for (const name of 'abc') await api.post(configMaps(ns), { metadata: { name, labels: { name } } });
  expect(namesIn(await api.delete(`${configMaps(ns)}?labelSelector=name!%3Db`))).toBe('a c');
  expect(namesIn(await api.get(configMaps(ns)))).toBe('b');
});
