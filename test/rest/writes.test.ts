import { expect, test } from 'vitest';
import { useServer } from '../support/server.ts';
import { configMaps, deployment, deployments, namesIn, outcome } from './objects.ts';

const api = useServer();

test('a create sets the system fields, whatever the client sent for them', async () => {
  const ns = await api.namespace();
  const metadata = { generateName: 'a-', uid: 'mine', deletionTimestamp: '2020-01-01T00:00:00Z' };
  const { status, body } = await api.post(configMaps(ns), { metadata });
  expect(status).toBe(201);
  expect(body.metadata).toMatchObject({ name: expect.stringMatching(/^a-\w{5}$/), namespace: ns });
  expect(body.metadata.uid).toHaveLength(36);
  expect(body.metadata.deletionTimestamp).toBeUndefined();
  expect((await api.get(configMaps(ns, body.metadata.name))).body).toEqual(body);
});

test.each([
  ['a taken name', { metadata: { name: 'taken' } }, '409 AlreadyExists'],
  ['no name', {}, '422 Invalid'],
  ['another namespace', { metadata: { name: 'a', namespace: 'other' } }, '400 BadRequest'],
  ['another kind', { kind: 'Secret', apiVersion: 'v1', metadata: { name: 'a' } }, '400 BadRequest'],
  ['a wrong type', { metadata: { name: 'a' }, data: { key: 1 } }, '400 BadRequest'],
  ['a resourceVersion', { metadata: { name: 'a', resourceVersion: '5' } }, '500 Failure'],
  ['broken JSON', '{"metadata":', '400 BadRequest'],
  ['more than 3 MiB', { metadata: { name: 'a' }, data: { key: 'x'.repeat(3 << 20) } }, '413 RequestEntityTooLarge'],
  ['nesting past 10,000 levels', `{"a":${'['.repeat(10_001)}${']'.repeat(10_001)}}`, '400 BadRequest'],
])('a create with %s is refused and changes nothing', async (_, body, expected) => {
  const ns = await api.namespace();
  await api.post(configMaps(ns), { metadata: { name: 'taken' } });
  expect(outcome(await api.post(configMaps(ns), body))).toBe(expected);
  expect(namesIn(await api.get(configMaps(ns)))).toBe('taken');
});

test('fieldValidation ignores, warns of or refuses unknown and repeated fields', async () => {
  const path = `${configMaps(await api.namespace())}?dryRun=All&fieldValidation=`;
  const body = '{"metadata":{"name":"a"},"extra":1,"data":{"k":"1","k":"2"}}';
  expect((await api.post(`${path}Ignore`, body)).headers.warning).toBeUndefined();
  expect((await api.post(`${path}Warn`, body)).headers.warning).toMatch(
    /unknown field \\"extra\\".*duplicate field \\"data.k\\"/,
  );
  expect(outcome(await api.post(`${path}Strict`, body))).toBe('400 BadRequest');
});

test('an update needs the current resourceVersion and uid, if it gives them', async () => {
  const ns = await api.namespace();
  const { body: first } = await api.post(configMaps(ns), { metadata: { name: 'a' } });
  const put = (metadata, key) => api.put(configMaps(ns, 'a'), { metadata: { name: 'a', ...metadata }, data: { key } });
  expect((await put(first.metadata, '1')).status).toBe(200);
  expect(outcome(await put(first.metadata, '2'))).toBe('409 Conflict');
  expect(outcome(await put({ uid: 'other' }, '3'))).toBe('409 Conflict');
  expect((await put({}, '4')).body.data).toEqual({ key: '4' });
  expect(outcome(await api.put(configMaps(ns, 'b'), { metadata: { name: 'b' } }))).toBe('404 NotFound');
});

test('a write that changes nothing, or is a dry run, stores nothing', async () => {
  const ns = await api.namespace();
  const { body } = await api.post(configMaps(ns), { metadata: { name: 'a' }, data: { key: '1' } });
  await api.put(configMaps(ns, 'a'), body);
  await api.patch(configMaps(ns, 'a'), 'merge', { data: { key: '1' } });
  expect((await api.patch(`${configMaps(ns, 'a')}?dryRun=All`, 'merge', { data: { key: '2' } })).body.data.key).toBe('2');
  expect((await api.delete(`${configMaps(ns, 'a')}?dryRun=All`)).status).toBe(200);
  expect((await api.post(`${configMaps(ns)}?dryRun=All`, { metadata: { name: 'b' } })).status).toBe(201);
  expect((await api.get(configMaps(ns, 'a'))).body).toEqual(body);
  expect(namesIn(await api.get(configMaps(ns)))).toBe('a');
});

test('concurrent patches of one object all take effect', async () => {
  const ns = await api.namespace();
  await api.post(configMaps(ns), { metadata: { name: 'a' } });
  await Promise.all(Array.from({ length: 40 }, (_, n) => api.patch(configMaps(ns, 'a'), 'merge', { data: { [`k${n}`]: '' } })));
  expect(Object.keys((await api.get(configMaps(ns, 'a'))).body.data)).toHaveLength(40);
});

test('the spec, the status and the scale are each written through their own path', async () => {
  const ns = await api.namespace();
  const path = deployments(ns, 'web');
  await api.post(deployments(ns), deployment('web'));
  const seen = ({ body }) => [body.spec.replicas, body.status.replicas, body.metadata.generation];
  expect(seen(await api.patch(path, 'merge', { spec: { replicas: 2 }, status: { replicas: 9 } }))).toEqual([2, undefined, 2]);
  expect(seen(await api.patch(`${path}/status`, 'merge', { spec: { replicas: 9 }, status: { replicas: 3 } }))).toEqual([2, 3, 2]);
  const scale = await api.patch(`${path}/scale`, 'json', [{ op: 'replace', path: '/spec/replicas', value: 5 }]);
  expect(scale.body).toMatchObject({ kind: 'Scale', spec: { replicas: 5 }, status: { replicas: 3, selector: 'app=web' } });
  expect(seen(await api.get(path))).toEqual([5, 3, 3]);
});

test.each([
  ['json', [{ op: 'test', path: '/data/key', value: 'other' }], '422 Invalid'],
  ['merge', { metadata: { name: 'b' } }, '400 BadRequest'],
  ['merge', { data: { key: 1 } }, '422 Invalid'],
  ['merge', { metadata: { resourceVersion: '1' } }, '409 Conflict'],
  ['strategic', '[', '400 BadRequest'],
])('the %s patch %j is refused', async (type, patch, expected) => {
  const ns = await api.namespace();
  await api.post(configMaps(ns), { metadata: { name: 'a' }, data: { key: '1' } });
  expect(outcome(await api.patch(configMaps(ns, 'a'), type, patch))).toBe(expected);
});
