// The guards of 1.35 and 1.36, each from both sides, and beside a release that lacks it.
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { useFolder } from '../support/files.ts';
import { causes, useServer } from '../support/server.ts';
import { holderOf, named, pod, RBAC, rule, statusOf, whoIs } from './support.ts';

const files = useFolder();
const api = useServer({
  flags: {
    'emulated-version': ['1.36'],
    'audit-policy-file': files.write('policy', { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules: [{ level: 'Metadata' }] }),
    'audit-log-path': files.path('audit.log'),
  },
});
const earlier = useServer();
const NS = '/api/v1/namespaces/default';

/** A client with the token of a pod on the node `one`, whose account has these rules. */
async function podOnNode(rules) {
  const namespace = await api.namespace();
  const inside = `/api/v1/namespaces/${namespace}`;
  await api.post('/api/v1/nodes', named('one'));
  await api.post(`${inside}/pods`, pod('agent', { nodeName: 'one' }));
  await api.post(`${RBAC}/clusterroles`, named(namespace, { rules }));
  const subjects = [{ kind: 'ServiceAccount', namespace, name: 'default' }];
  await api.post(
    `${RBAC}/clusterrolebindings`,
    named(namespace, { roleRef: { kind: 'ClusterRole', name: namespace }, subjects }),
  );
  const spec = { boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name: 'agent' } };
  return api.as({ token: (await api.post(`${inside}/serviceaccounts/default/token`, { spec })).body.status.token });
}

test.each(['exec', 'attach', 'portforward'])('%s by GET needs the right to create too', async (action) => {
  const ask = async (server, verbs) =>
    statusOf((await holderOf(server, '', [rule(verbs, `pods/${action}`)])).get(`${NS}/pods/absent/${action}`));
  expect([await ask(api, 'get'), await ask(api, 'get create'), await ask(earlier, 'get')]).toEqual([403, 404, 404]);
});

describe('constrained impersonation', () => {
  const inAuthentication = (verbs, resources, ...resourceNames) =>
    rule(verbs, resources, { apiGroups: ['authentication.k8s.io'], ...(resourceNames.length > 0 && { resourceNames }) });
  const toAskWho = (mode) => inAuthentication(`impersonate-on:${mode}:create`, 'selfsubjectreviews');
  const toBe = (mode, resources, ...names) => inAuthentication(`impersonate:${mode}`, resources, ...names);
  const as = (user, more = {}) => ({ 'impersonate-user': user, ...more });
  const ANN = [toAskWho('user-info'), toBe('user-info', 'users', 'ann')];
  const ANY_GROUP = [...ANN, toBe('user-info', 'groups')];
  const ANY_EXTRA = [...ANN, toBe('user-info', 'userextras/example.com/team userextras/team')];
  const NODE = [toAskWho('arbitrary-node'), toBe('arbitrary-node', 'nodes', 'one'), ...ANY_GROUP, toBe('user-info', 'users')];
  const ACCOUNT = 'system:serviceaccount:shop:web';
  const AS_ACCOUNT = [toAskWho('serviceaccount'), toBe('serviceaccount', 'serviceaccounts', 'web')];

  test.each([
    ['both rights', ANN, as('ann'), ['system:authenticated']],
    ['only the right to be her', ANN.slice(1), as('ann'), 403],
    ['only the right to the request', ANN.slice(0, 1), as('ann'), 403],
    ['another user', ANN, as('bob'), 403],
    ['a group that is not granted', ANN, as('ann', { 'impersonate-group': 'dev' }), 403],
    ['a uid that is not granted', ANN, as('ann', { 'impersonate-uid': '7' }), 403],
    ['an extra that is not granted', ANN, as('ann', { 'impersonate-extra-example.com%2fteam': 'a' }), 403],
    ['a group that is granted', ANY_GROUP, as('ann', { 'impersonate-group': 'dev' }), ['dev', 'system:authenticated']],
    ['system:masters', ANY_GROUP, as('ann', { 'impersonate-group': 'system:masters' }), 403],
    ['an extra with a domain', ANY_EXTRA, as('ann', { 'impersonate-extra-example.com%2fteam': 'a' }), ['system:authenticated']],
    ['an extra without one', ANY_EXTRA, as('ann', { 'impersonate-extra-team': 'a' }), 403],
    ['a node', NODE, as('system:node:one'), ['system:nodes', 'system:authenticated']],
    ['another node', NODE, as('system:node:two'), 403],
    ['a node with a group', NODE, as('system:node:one', { 'impersonate-group': 'dev' }), 403],
    ['an account', AS_ACCOUNT, as(ACCOUNT), ['system:serviceaccounts', 'system:serviceaccounts:shop', 'system:authenticated']],
    ['an account with a group', AS_ACCOUNT, as(ACCOUNT, { 'impersonate-group': 'system:masters' }), 403],
    ['the older right', [rule('impersonate', 'users')], as('ann'), ['system:authenticated']],
    ['a group and no user', ANY_GROUP, { 'impersonate-group': 'dev' }, 400],
  ])('with %s', async (_, rules, headers, expected) => {
    const answer = await whoIs(await holderOf(api, '', rules), headers);
    expect(answer.groups ?? answer).toEqual(expected);
  });

  test('the right is for that request alone, and is audited', async () => {
    const holder = await holderOf(api, '', ANN);
    const refused = await holder.get('/api', as('ann'));
    expect([refused.status, refused.body.message]).toEqual([403, expect.stringContaining('cannot impersonate-on:user-info:get')]);
    await whoIs(holder, as('ann'));
    await expect
      .poll(() => readFileSync(files.path('audit.log'), 'utf8'))
      .toContain('{"impersonationConstraint":"impersonate:user-info"}');
    expect(await whoIs(await holderOf(earlier, '', ANN), as('ann'))).toBe(403);
  });

  test('a pod may be its own node, and no other', async () => {
    const rules = [toAskWho('associated-node'), toBe('associated-node', 'nodes')];
    const agent = await podOnNode(rules);
    expect((await whoIs(agent, as('system:node:one'))).username).toBe('system:node:one');
    expect(await whoIs(agent, as('system:node:two'))).toBe(403);
    expect(await whoIs(await holderOf(api, '', rules), as('system:node:one'))).toBe(403);
  });
});

describe("a claim's status", () => {
  const CLAIMS = '/apis/resource.k8s.io/v1/namespaces/default/resourceclaims';
  const device = { driver: 'gpu.example.com', pool: 'one', device: 'a' };
  const onClaims = (verbs, part, ...resourceNames) =>
    rule(verbs, `resourceclaims/${part}`, { apiGroups: ['resource.k8s.io'], ...(resourceNames.length > 0 && { resourceNames }) });
  const STATUS = onClaims('patch', 'status');
  const allocationOn = (node) => ({
    devices: { results: [{ request: 'main', ...device }] },
    nodeSelector: { nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }] },
  });
  async function claim(server, status?) {
    const spec = { devices: { requests: [{ name: 'main', exactly: { deviceClassName: 'gpu' } }] } };
    const { body } = await server.post(CLAIMS, { metadata: { generateName: 'claim-' }, spec });
    const path = `${CLAIMS}/${body.metadata.name}/status`;
    if (status) expect(await statusOf(server.patch(path, 'merge', { status }))).toBe(200);
    return path;
  }
  const write = async (client, path, status) => causes(await client.patch(path, 'merge', { status }));

  test('an allocation needs the right to bind', async () => {
    const allocate = async (server, rules) =>
      write(await holderOf(server, '', rules), await claim(server), { allocation: allocationOn('one') });
    expect(await allocate(api, [STATUS])).toEqual(['status.allocation: FieldValueForbidden']);
    expect(await allocate(api, [STATUS, onClaims('patch', 'binding')])).toEqual([]);
    expect(await allocate(earlier, [STATUS])).toEqual([]);
  });

  test("a device's report needs the right for its driver", async () => {
    const report = async (client, node = 'one') =>
      write(client, await claim(api, { allocation: allocationOn(node) }), { devices: [device] });
    const FORBIDDEN = ['status.devices: FieldValueForbidden'];
    const anywhere = (driver) => holderOf(api, '', [STATUS, onClaims('arbitrary-node:patch', 'driver', driver)]);
    expect([await report(await anywhere(device.driver)), await report(await anywhere('other.example.com'))]).toEqual([
      [],
      FORBIDDEN,
    ]);
    const agent = await podOnNode([STATUS, onClaims('associated-node:patch', 'driver', device.driver)]);
    expect([await report(agent), await report(agent, 'two')]).toEqual([[], FORBIDDEN]);
  });

  test('whoever may bind can take a device away, with its report', async () => {
    const path = await claim(api, { allocation: allocationOn('one'), devices: [device] });
    expect(await write(await holderOf(api, '', [STATUS, onClaims('patch', 'binding')]), path, { allocation: null })).toEqual([]);
  });
});
