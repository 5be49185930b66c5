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

test.each([
  [{ verbs: ['get'], nonResourceURLs: ['/metrics'] }, '/metrics', 200],
  [{ verbs: ['get'], nonResourceURLs: ['/metrics'] }, '/metrics/slis', 403],
  [{ verbs: ['get'], nonResourceURLs: ['/metrics/*'] }, '/metrics/slis', 200],
  [{ verbs: ['get'], nonResourceURLs: ['/metrics/*'] }, '/metrics', 403],
  [{ verbs: ['*'], nonResourceURLs: ['*'] }, '/api/v1/nodes', 403],
  [rule('*', '*', { apiGroups: ['*'] }), '/metrics', 403],
])('%j answers %s with %i', async (granted, path, status) => {
  expect(await statusOf((await holderOf(api, '', [granted])).get(path))).toBe(status);
});

test('a binding holds for its very subjects, and for the role of its kind', async () => {
  const ns = await api.namespace();
  const subjects = [
    { kind: 'Group', name: 'crew' },
    { kind: 'ServiceAccount', name: 'robot' },
  ];
  await api.post(`${RBAC}/namespaces/${ns}/roles`, named('cluster-admin', { rules: [rule('list', 'pods')] }));
  await api.post(
    `${RBAC}/namespaces/${ns}/rolebindings`,
    named('crew', { roleRef: { kind: 'Role', name: 'cluster-admin' }, subjects }),
  );
  const ask = (identity, resource = 'pods') => statusOf(api.as(identity).get(`/api/v1/namespaces/${ns}/${resource}`));
  const robot = (namespace) => ({ user: `system:serviceaccount:${namespace}:robot` });
  expect([await ask({ user: 'a', groups: ['crew'] }), await ask(robot(ns))]).toEqual([200, 200]);
  expect([await ask({ user: 'crew' }), await ask({ user: 'robot' }), await ask(robot('default'))]).toEqual([403, 403, 403]);
  expect(await ask(robot(ns), 'secrets')).toBe(403);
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
  [rule('get', 'pods'), rule('get', 'pods', { apiGroups: ['', 'apps'] }), 403],
  [rule('get', 'pods', onlyWeb), rule('get', 'pods', { resourceNames: ['web', 'db'] }), 403],
  [rule('escalate', 'clusterroles', IN_RBAC), rule('*', '*'), 403],
  [rule('escalate', 'roles', { ...IN_RBAC, resourceNames: ['new'] }), rule('*', '*'), 403],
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

test('a path is a right like any other', async () => {
  const path = (url) => ({ verbs: ['get'], nonResourceURLs: [url] });
  const client = await holderOf(api, '', [rule('create', 'clusterroles', IN_RBAC), path('/logs/*')]);
  const grant = (url) => statusOf(client.post(`${RBAC}/clusterroles?dryRun=All`, named('new', { rules: [path(url)] })));
  expect([await grant('/logs/a'), await grant('/metrics')]).toEqual([201, 403]);
});

test('rights in one namespace can be handed out neither in another nor everywhere', async () => {
  const client = await holderOf(api, '', [rule('create', '*', IN_RBAC)]);
  const roleRef = { kind: 'ClusterRole', name: 'cluster-admin' };
  await api.post(
    `${RBAC}/namespaces/default/rolebindings`,
    named(client.user, { roleRef, subjects: [{ kind: 'User', name: client.user }] }),
  );
  for (const [where, status] of [
    ['namespaces/default/', 201],
    ['namespaces/kube-system/', 403],
    ['cluster', 403],
  ]) {
    expect(await statusOf(client.post(`${RBAC}/${where}rolebindings?dryRun=All`, named('new', { roleRef })))).toBe(status);
    expect(await statusOf(client.post(`${RBAC}/${where}roles?dryRun=All`, named('new', { rules: [rule('*', '*')] })))).toBe(
      status,
    );
  }
});

test('a change is held to the same rules by any verb, unless it is only to what the garbage collector sets', async () => {
  const client = await holderOf(api, '', [rule('patch update', '*', IN_RBAC)]);
  const role = `${RBAC}/clusterroles/${client.user}`;
  const type = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole' };
  const grown = named(client.user, { ...type, rules: [rule('*', 'secrets')] });
  const joined = { subjects: [{ kind: 'User', name: client.user }] };
  const refused = await Promise.all([
    client.put(role, grown),
    client.patch(role, 'merge', grown),
    client.patch(`${role}?fieldManager=m&force=true`, 'apply', grown),
    client.patch(`${RBAC}/clusterrolebindings/cluster-admin`, 'merge', joined),
    client.patch(`${RBAC}/clusterroles/admin`, 'merge', { aggregationRule: null, rules: null }),
  ]);
  expect(refused.map(({ status }) => status)).toEqual([403, 403, 403, 403, 403]);
  const finalized = { metadata: { finalizers: ['example.com/hold'] } };
  expect(await statusOf(client.patch(`${RBAC}/clusterrolebindings/cluster-admin?dryRun=All`, 'merge', finalized))).toBe(200);
});

test('the right to patch creates nothing', async () => {
  const client = await holderOf(api, 'default', [rule('patch update', 'configmaps endpoints')]);
  const core = '/api/v1/namespaces/default';
  const applied = named('new', { apiVersion: 'v1', kind: 'ConfigMap' });
  expect(await statusOf(client.patch(`${core}/configmaps/new?fieldManager=m`, 'apply', applied))).toBe(403);
  expect(await statusOf(client.put(`${core}/endpoints/new`, named('new')))).toBe(403);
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
