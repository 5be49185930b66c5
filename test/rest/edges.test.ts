// Where an empty value, an odd path or the order of checks changes the answer. `checks/parity/scenarios/rest/edges.mjs` asks the real server.
import { expect, test } from 'vitest';
import { CONFIG_MAPS, RBAC } from '../support/paths.ts';
import { causes, useServer } from '../support/server.ts';

const api = useServer();
const pod = (spec) => ({ metadata: { name: 'one' }, spec: { containers: [{ name: 'app', image: 'app' }], ...spec } });
const inDefault = (version, resource) => `/apis/${version}/namespaces/default/${resource}`;

/** Creates an object, and gives its path. */
async function create(path, name, fields?) {
  expect((await api.post(path, { metadata: { name }, ...fields })).status).toBe(201);
  return `${path}/${name}`;
}

test('an empty overhead or list of claims is refused in a pod', async () => {
  const pods = `/api/v1/namespaces/${await api.namespace()}/pods`;
  expect((await api.post(pods, pod({ overhead: {} }))).status).toBe(403);
  expect(causes(await api.post(pods, pod({ resources: { claims: [] } })))).toEqual([
    'spec.resources.claims: FieldValueForbidden',
  ]);
});

test('an empty list raises the generation of a NetworkPolicy', async () => {
  const path = await create(inDefault('networking.k8s.io/v1', 'networkpolicies'), 'one', { spec: { podSelector: {} } });
  expect((await api.patch(path, 'merge', { metadata: { labels: { a: 'b' } } })).body.metadata.generation).toBe(1);
  expect((await api.patch(path, 'merge', { spec: { podSelector: { matchExpressions: [] } } })).body.metadata.generation).toBe(2);
});

test('empty parameters count as a change to a StorageClass', async () => {
  const path = await create('/apis/storage.k8s.io/v1/storageclasses', 'one', { provisioner: 'example.com/disk' });
  expect(causes(await api.patch(path, 'merge', { parameters: {} }))).toEqual(['parameters: FieldValueForbidden']);
});

test('a claim template takes no empty finalizers', async () => {
  const template = { metadata: { name: 'one' }, spec: { metadata: { finalizers: [] }, spec: {} } };
  expect(causes(await api.post(inDefault('resource.k8s.io/v1', 'resourceclaimtemplates'), template))).toEqual([
    'spec.metadata.finalizers: FieldValueForbidden',
  ]);
});

test.each([
  [inDefault('coordination.k8s.io/v1', 'leases'), 200],
  [CONFIG_MAPS, 422],
])('a malformed generateName in an update of %s gets %i', async (collection, status) => {
  const path = await create(collection, 'generated');
  expect((await api.patch(path, 'merge', { metadata: { generateName: 'Not_Valid' } })).status).toBe(status);
});

test('an unknown member of a JSON patch is an unknown field, and apiVersion cannot be removed', async () => {
  const path = await create(CONFIG_MAPS, 'patched');
  const operations = [{ op: 'add', path: '/data', value: { a: '1' }, note: 'x' }];
  expect(causes(await api.patch(`${path}?fieldValidation=Strict`, 'json', operations))).toEqual(['patch: FieldValueInvalid']);
  expect((await api.patch(path, 'json', operations)).headers.warning).toContain('[0].note');
  expect((await api.patch(path, 'json', [{ op: 'remove', path: '/apiVersion' }])).status).toBe(400);
});

test('a Scale with another uid conflicts', async () => {
  const template = { metadata: { labels: { a: 'b' } }, spec: pod({}).spec };
  const path = await create('/api/v1/namespaces/default/replicationcontrollers', 'one', { spec: { template } });
  expect((await api.put(`${path}/scale`, { metadata: { name: 'one', uid: 'other' }, spec: { replicas: 2 } })).status).toBe(409);
});

test.each([
  ['/api/v1/namespaces/default?export=true', 400],
  [`${CONFIG_MAPS}?limit=9223372036854775807`, 200],
  [`${CONFIG_MAPS}?limit=9223372036854775808`, 400],
  [`${CONFIG_MAPS}?watch=1&continue=x`, 422],
  [`/${CONFIG_MAPS}`, 404],
  ['/version/more', 404],
  ['/api/v1/bindings', 404],
  ['/api/v1/namespaces/default/bindings', 405],
  ['/apis/authentication.k8s.io/v1/tokenreviews/one', 404],
])('GET %s gets %i', async (path, status) => {
  expect((await api.get(path)).status).toBe(status);
});

test('a path with two slashes is authorized as the resource that it names', async () => {
  expect((await api.as({ user: 'nobody' }).get(`/${CONFIG_MAPS}`)).body).toMatchObject({
    code: 403,
    details: { kind: 'configmaps' },
  });
});

test.each(['/version', '/api', '/apis/apps/v1', CONFIG_MAPS])('%s takes no partial wildcard as an offer', async (path) => {
  expect((await api.get(path, { accept: 'application/*' })).status).toBe(406);
});

test('escalation is refused before a conflict', async () => {
  const rules = [{ apiGroups: ['rbac.authorization.k8s.io'], resources: ['roles'], verbs: ['update'] }];
  const path = await create(`${RBAC}/namespaces/default/roles`, 'one', { rules });
  const { body: stale } = await api.get(path);
  await api.patch(path, 'merge', { metadata: { labels: { a: 'b' } } });
  const binding = { roleRef: { kind: 'Role', name: 'one' }, subjects: [{ kind: 'User', name: 'editor' }] };
  await create(`${RBAC}/namespaces/default/rolebindings`, 'one', binding);
  const editor = api.as({ user: 'editor' });
  expect((await editor.put(path, stale)).status).toBe(409);
  const wider = [{ apiGroups: [''], resources: ['secrets'], verbs: ['get'] }];
  expect((await editor.put(path, { ...stale, rules: wider })).status).toBe(403);
});

test('a patch that removes apiVersion is refused, with a warning for each part that can then not be read', async () => {
  const collection = `/api/v1/namespaces/${await api.namespace()}/configmaps`;
  await api.post(collection, { metadata: { name: 'a' }, data: { a: 'b' } });
  const { status, headers } = await api.patch(`${collection}/a`, 'merge', { apiVersion: null });
  expect([status, headers.warning.match(/unknown field/g).length]).toEqual([400, 2]);
});
