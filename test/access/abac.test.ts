import { expect, test } from 'vitest';
import { launch, useServer } from '../support/server.ts';

const line = (spec) => JSON.stringify({ apiVersion: 'abac.authorization.kubernetes.io/v1beta1', kind: 'Policy', spec });
const withLines = (...lines) => ({
  flags: (write) => ({
    'authorization-mode': ['ABAC'],
    'authorization-policy-file': write('policy', `\uFEFF${lines.join('\r\n')}`),
  }),
});
const api = useServer(
  withLines(
    '# A comment',
    '',
    line({ user: 'bob', namespace: 'shop', resource: 'pods', readonly: true }),
    line({ user: 'cy', group: 'night', resource: 'nodes' }),
    line({ user: '*', nonResourcePath: '/healthz/*' }),
    line({ namespace: '*', resource: 'secrets' }),
    '{"user": "old", "resource": "events"}',
  ),
);

test.each([
  [{ user: 'bob' }, '/api/v1/namespaces/shop/pods', 200],
  [{ user: 'bob' }, '/api/v1/pods', 403],
  [{ user: 'bob' }, '/api/v1/namespaces/shop/services', 403],
  [{ user: 'bob' }, '/api/v1/secrets', 403],
  [{ user: 'cy', groups: ['night'] }, '/api/v1/nodes', 200],
  [{ user: 'cy' }, '/api/v1/nodes', 403],
  [{ user: 'eve' }, '/healthz/ping', 200],
  [{}, '/healthz/ping', 403],
  [{ user: 'old' }, '/apis/events.k8s.io/v1/events', 200],
  [{ user: 'old' }, '/metrics', 403],
])('%o gets %s with %i', async (caller, path, status) => {
  expect((await api.as(caller).get(path)).status).toBe(status);
});

test('readonly allows no write', async () => {
  expect((await api.as({ user: 'bob' }).post('/api/v1/namespaces/shop/pods', {})).body.message).toContain('no ABAC policy');
});

test('a line that has lost its apiVersion does not open the cluster', async () => {
  await expect(launch(withLines('', '{"spec": {"user": "bob"}}'))).rejects.toThrow(/line 2: .* needs the apiVersion/);
});
