// Where the verbs follow a habit of Go's libraries, or of the real server's storage, that clients have come to rely on.
import { expect, test } from 'vitest';
import { CONFIG_MAPS } from '../support/paths.ts';
import { causes, useServer } from '../support/server.ts';

const api = useServer();
const META = 'g=meta.k8s.io;v=v1';
const make = (name, data = {}) => api.post(CONFIG_MAPS, { metadata: { name }, data });

test('a continue token expires at a compaction, even if its collection has not changed', async () => {
  const templates = '/api/v1/namespaces/default/podtemplates';
  const template = { spec: { containers: [{ name: 'app', image: 'app' }] } };
  for (const name of ['a', 'b']) await api.post(templates, { metadata: { name }, template });
  const second = `${templates}?continue=${(await api.get(`${templates}?limit=1`)).body.metadata.continue}`;
  const { metadata } = (await make('later')).body;
  expect((await api.get(second)).status).toBe(200);
  await api.core.catalog.find('', 'v1', 'podtemplates').cache.store.compact(Number(metadata.resourceVersion));
  expect((await api.get(second)).body).toMatchObject({ code: 410, reason: 'Expired' });
});

test.each(['../a', 'a//b', 'a/'])('a continue token that starts at %s is refused', async (start) => {
  const token = Buffer.from(JSON.stringify({ v: 'meta.k8s.io/v1', rv: -1, start })).toString('base64url');
  expect((await api.get(`${CONFIG_MAPS}?continue=${token}`)).status).toBe(400);
});

test('a streamed list as a Table has its columns in the first event', async () => {
  await make('streamed');
  const query = 'watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true';
  const watch = await api.watch(`${CONFIG_MAPS}?${query}&fieldSelector=metadata.name%3Dstreamed`, {
    accept: `application/json;as=Table;${META}`,
  });
  const events = [await watch.next(), await watch.next()];
  expect(events.map(({ type, object }) => [type, object.columnDefinitions !== null])).toEqual([
    ['ADDED', true],
    ['BOOKMARK', false],
  ]);
  watch.close();
});

test("one object's metadata is served as v1beta1 protobuf", async () => {
  await make('partial');
  const accept = `application/vnd.kubernetes.protobuf;as=PartialObjectMetadata;${META}beta1`;
  const { status, bytes } = await api.get(`${CONFIG_MAPS}/partial`, { accept });
  expect([status, bytes.includes('meta.k8s.io/v1beta1'), bytes.includes('partial')]).toEqual([200, true, true]);
});

test('an entry of managedFields may not have an overlong manager', async () => {
  await make('managed', { a: 'b' });
  const patch = [{ op: 'add', path: '/metadata/managedFields/0/manager', value: 'm'.repeat(129) }];
  expect(causes(await api.patch(`${CONFIG_MAPS}/managed`, 'json', patch))).toEqual([
    'metadata.managedFields[0].manager: FieldValueTooLong',
  ]);
});

test('a new pod keeps the class of service that it was sent with', async () => {
  const spec = { containers: [{ name: 'app', image: 'app' }] };
  const pod = { metadata: { name: 'exported' }, spec, status: { qosClass: 'Burstable' } };
  expect((await api.post(`/api/v1/namespaces/${await api.namespace()}/pods`, pod)).body.status.qosClass).toBe('Burstable');
});

test.each([
  ['merge', '{"spec":{"leaseDurationSeconds":2.0}}', 422],
  ['json', '[{"op":"add","path":"/spec/leaseDurationSeconds","value":2e0}]', 422],
  ['strategic', '{"spec":{"leaseDurationSeconds":2.0}}', 200],
])('a %s patch that gives an integer as a fraction', async (type, patch, status) => {
  const leases = '/apis/coordination.k8s.io/v1/namespaces/default/leases';
  await api.post(leases, { metadata: { name: type } });
  expect((await api.patch(`${leases}/${type}`, type, patch)).status).toBe(status);
});

test.each([
  ['/data/a', '"x\\u0026y"', 200],
  ['/data/a', '"x&y"', 422],
  ['/data/b', '"é"', 200],
  ['/data/b', '"\\u00e9"', 422],
  ['/data', '{"\\u0061":"x\\u0026y","b":"é"}', 200],
])('a JSON patch that tests %s for %s gets %i', async (path, value, status) => {
  await make('spelled', { a: 'x&y', b: 'é' });
  const patch = `[{"op":"test","path":"${path}","value":${value}}]`;
  expect((await api.patch(`${CONFIG_MAPS}/spelled`, 'json', patch)).status).toBe(status);
});

test('a test may repeat the spelling of an earlier operation, and a repeated member is named as part of the patch', async () => {
  await make('repeated', { a: 'b' });
  const patch = '[{"op":"add","path":"/x","path":"/data/a","value":"<"},{"op":"test","path":"/data/a","value":"<"}]';
  const { status, headers } = await api.patch(`${CONFIG_MAPS}/repeated`, 'json', patch);
  expect([status, headers.warning]).toEqual([200, expect.stringContaining('json patch duplicate field \\"[0].path\\"')]);
});

test('a deletion that is meant for another object says so', async () => {
  await make('replaced');
  const { body } = await api.delete(`${CONFIG_MAPS}/replaced?uid=other`);
  expect(body).toMatchObject({ code: 409, message: expect.stringContaining('might have been deleted and then recreated') });
});
