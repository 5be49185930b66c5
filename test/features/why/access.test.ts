import { expect, test } from 'vitest';
import { useServer } from '../../support/server.ts';
import { grant } from './support.ts';

const api = useServer();
const ask = async (query) => (await api.get(`/debug/pinnace/why/access?${new URLSearchParams(query)}`)).body;
const LOGS = { verbs: ['get'], resources: ['pods/log'] };

test.each([
  [{ rule: { ...LOGS, verbs: ['list'] } }, ['verbs']],
  [{ rule: { ...LOGS, resources: ['pods'] } }, ['resources']],
  [{ rule: { ...LOGS, apiGroups: ['v1'] } }, ['apiGroups']],
  [{ rule: { ...LOGS, resourceNames: ['other'] } }, ['resourceNames']],
  [{ rule: { verbs: ['list'], resources: ['pod'] } }, ['verbs', 'resources']],
  [{ rule: LOGS, subject: { namespace: 'default' } }, ['subject']],
  [{ rule: LOGS, subject: { kind: 'User' } }, ['subject']],
  [{ rule: LOGS, isElsewhere: true }, ['namespace']],
  [{}, ['role']],
])('%j is a near miss by %j', async ({ rule, subject, isElsewhere }, mismatches) => {
  const ns = await api.namespace();
  await grant(api, ns, 'almost', { kind: 'ServiceAccount', name: ns, ...subject }, rule);
  const question = { verb: 'get', resource: 'po/log', name: 'web', namespace: isElsewhere ? 'default' : ns };
  const report = await ask({ user: `system:serviceaccount:${ns}:${ns}`, ...question });
  expect(report.allowed).toBe(false);
  expect(report.nearMisses).toMatchObject([{ binding: { name: 'almost' }, mismatches }]);
});

test.each([
  { verb: 'get', resource: 'deploy/scale', namespace: 'default', name: 'web' },
  { verb: 'create', resource: 'secrets', namespace: 'default', name: 'ignored' },
  { verb: 'list', resource: 'nodes', namespace: 'ignored' },
  { verb: 'watch', resource: 'events.events.k8s.io' },
  { verb: 'delete', resource: 'namespaces', name: 'default' },
  { verb: 'get', resource: '/metrics' },
])('the smallest role for %j allows it, and is then named', async (question) => {
  for (const user of ['Sam@example.com', 'system:serviceaccount:default:robot']) {
    const { remedy } = await ask({ user, ...question });
    for (const object of remedy) {
      const scope = object.metadata.namespace ? `namespaces/${object.metadata.namespace}/` : '';
      expect((await api.post(`/apis/${object.apiVersion}/${scope}${object.kind.toLowerCase()}s`, object)).status).toBe(201);
    }
    const grants = [{ binding: { kind: remedy[1].kind, name: remedy[1].metadata.name }, rule: remedy[0].rules[0] }];
    expect(await ask({ user, ...question })).toMatchObject({ allowed: true, grants, nearMisses: [] });
  }
});

test('it tells what allows besides roles', async () => {
  const question = { verb: 'get', resource: 'nodes', name: 'one' };
  expect((await ask({ user: 'a', group: 'system:masters', ...question })).notes).toEqual([
    expect.stringContaining('system:masters'),
  ]);
  expect((await ask({ user: 'system:node:one', group: 'system:nodes', ...question })).notes).toEqual([
    expect.stringContaining('other than RBAC'),
  ]);
});
