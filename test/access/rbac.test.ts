import { expect, test } from 'vitest';
import { useServer } from '../support/server.ts';
import { AUTHZ, holderOf, named, RBAC, rule, statusOf } from './support.ts';

const api = useServer();
const IN_RBAC = { apiGroups: ['rbac.authorization.k8s.io'] };
const onlyWeb = { resourceNames: ['web'] };

test.each([
  [rule('get', 'pods'), 'pods/web', 404],
  [rule('get', 'pods'), 'pods', 403],
  [rule('get', 'pods'), 'pods/web/status', 403],
  [rule('get', 'pods', { apiGroups: ['apps'] }), 'pods/web', 403],
  [rule('get', '*/status'), 'pods/web/status', 404],
  [rule('get', 'pods/*'), 'pods/web/status', 403],
  [rule('*', 'pods', onlyWeb), 'pods/other', 403],
  [rule('*', 'pods', onlyWeb), 'pods', 403],
  [rule('*', 'pods', onlyWeb), 'pods?fieldSelector=metadata.name%3Dweb', 200],
  [rule('get', 'pods'), 'nonsense/web', 403],
])('%j answers %s with %i, in its namespace only', async (granted, path, status) => {
  const client = await holderOf(api, 'default', [granted]);
  expect(await statusOf(client.get(`/api/v1/namespaces/default/${path}`))).toBe(status);
  expect(await statusOf(client.get(`/api/v1/namespaces/kube-system/${path}`))).toBe(403);
});

test('each change of a role or binding applies to the very next request', async () => {
  const client = await holderOf(api, '', []);
  const ask = () => statusOf(client.get('/api/v1/nodes'));
  for (const [verb, status] of [
    ['list', 200],
    ['get', 403],
    ['list', 200],
  ]) {
    await api.patch(`${RBAC}/clusterroles/${client.user}`, 'merge', { rules: [rule(verb, 'nodes')] });
    expect(await ask()).toBe(status);
  }
  await api.patch(`${RBAC}/clusterrolebindings/${client.user}`, 'merge', { subjects: null });
  expect(await ask()).toBe(403);
});

test.each([
  [rule('get', 'pods'), rule('get', 'pods', onlyWeb), 201],
  [rule('get', 'pods', onlyWeb), rule('get', 'pods'), 403],
  [rule('get', 'pods'), rule('get list', 'pods'), 403],
  [rule('get', 'pods'), rule('get', '*'), 403],
  [rule('get', 'pods'), rule('get', 'pods/'), 403],
  [rule('get', '*/scale'), rule('get', 'jobs/scale'), 201],
  [rule('escalate', 'roles', IN_RBAC), rule('*', '*'), 201],
])('holding %j, a role with %j gets %i', async (held, wanted, status) => {
  const client = await holderOf(api, 'default', [rule('create', 'roles', IN_RBAC), held]);
  expect(await statusOf(client.post(`${RBAC}/namespaces/default/roles?dryRun=All`, named('new', { rules: [wanted] })))).toBe(
    status,
  );
});

test.each([
  ['ClusterRole', 'system:basic-user', 201],
  ['ClusterRole', 'system:node', 201],
  ['ClusterRole', 'cluster-admin', 403],
  ['Role', 'absent', 404],
  ['Role', '', 400],
  ['Other', 'a', 500],
])('binding the %s "%s" gets %i', async (kind, name, status) => {
  const client = await holderOf(api, 'default', [
    rule('create', 'rolebindings', IN_RBAC),
    rule('bind', 'clusterroles', { ...IN_RBAC, resourceNames: ['system:node'] }),
  ]);
  expect(
    await statusOf(client.post(`${RBAC}/namespaces/default/rolebindings?dryRun=All`, named('new', { roleRef: { kind, name } }))),
  ).toBe(status);
});

test('an aggregation rule needs every right', async () => {
  const client = await holderOf(api, '', [rule('create', 'clusterroles', IN_RBAC)]);
  const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { a: 'b' } }] };
  expect(await statusOf(client.post(`${RBAC}/clusterroles`, named('gathering', { aggregationRule })))).toBe(403);
});

test('the access reviews agree', async () => {
  const client = await holderOf(api, 'default', [rule('get', 'secrets')]);
  for (const [verb, allowed] of [
    ['get', true],
    ['list', false],
  ]) {
    const resourceAttributes = { verb, resource: 'secrets', namespace: 'default' };
    const replies = await Promise.all([
      client.post(`${AUTHZ}/selfsubjectaccessreviews`, { spec: { resourceAttributes } }),
      api.post(`${AUTHZ}/subjectaccessreviews`, { spec: { user: client.user, resourceAttributes } }),
      api.post(`${AUTHZ}/namespaces/default/localsubjectaccessreviews`, { spec: { user: client.user, resourceAttributes } }),
    ]);
    expect(replies.map(({ body }) => body.status.allowed)).toEqual([allowed, allowed, allowed]);
  }
  const { body } = await client.post(`${AUTHZ}/selfsubjectrulesreviews`, { spec: { namespace: 'default' } });
  expect(body.status.resourceRules).toContainEqual(rule('get', 'secrets'));
});

test('a review says when it ignores a selector', async () => {
  const resourceAttributes = { verb: 'list', resource: 'pods', labelSelector: { rawSelector: '(((' } };
  const { body } = await api.post(`${AUTHZ}/subjectaccessreviews`, { spec: { user: 'al', resourceAttributes } });
  expect(body.status).toEqual({ allowed: false, evaluationError: expect.stringContaining('labelSelector') });
});
