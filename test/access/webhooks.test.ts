import { afterAll, expect, onTestFinished, test } from 'vitest';
import { serveOutside } from '../support/outside.ts';
import { launch, useServer } from '../support/server.ts';
import { controlledServer, statusOf, whoIs } from './support.ts';

const STATUSES = {
  'token-good': { authenticated: true, user: { username: 'hooked', groups: ['g'] } },
  'token-elsewhere': { authenticated: true, user: { username: 'hooked' }, audiences: ['vault'] },
  'token-unknown': { user: { username: 'hooked' } },
  'token-quoted': { error: 'token-quoted has expired' },
  'token-malformed': { authenticated: 'true', user: { username: 'hooked' } },
  allow: { allowed: true },
  deny: { denied: true },
  both: { allowed: true, denied: true },
  malformed: { denied: 'true' },
};
const hook = await serveOutside(({ spec }) => {
  const word = spec.token ?? spec.resourceAttributes?.name;
  return word?.endsWith('broken') ? 400 : { status: STATUSES[word] ?? {} };
});
afterAll(hook.close);

function chain(write, ...authorizers) {
  const connectionInfo = { type: 'KubeConfigFile', kubeConfigFile: write('hook', hook.kubeconfig) };
  const entryOf = ({ user, type = 'Webhook', ...settings }) => {
    const matchConditions = [{ expression: `request.user == '${user}'` }];
    const webhook = {
      timeout: '10s',
      subjectAccessReviewVersion: 'v1',
      failurePolicy: 'Deny',
      connectionInfo,
      matchConditions,
      ...settings,
    };
    return user ? { type, name: user, webhook } : { type, name: type.toLowerCase() };
  };
  const document = {
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'AuthorizationConfiguration',
    authorizers: authorizers.map(entryOf),
  };
  return { 'authorization-mode': [], 'authorization-config': write('authz.json', JSON.stringify(document)) };
}

const api = useServer({
  flags: (write) => chain(write, { user: 'strict' }, { user: 'lax', failurePolicy: 'NoOpinion' }, { type: 'AlwaysAllow' }),
});

test('the token webhook is asked once, fails closed, and gets no token into the log', async () => {
  const server = await controlledServer((write) => ({
    'authentication-token-webhook-config-file': write('hook', hook.kubeconfig),
  }));
  const ask = (word) => whoIs(server.as({ token: `token-${word}` }));
  const callCount = () => hook.calls.filter(({ spec }) => spec.token === 'token-good').length;
  expect(await ask('good')).toEqual({ username: 'hooked', groups: ['g', 'system:authenticated'] });
  await ask('good');
  expect(callCount()).toBe(1);
  server.clock.advance(121_000);
  await ask('good');
  expect(callCount()).toBe(2);

  for (const word of ['unknown', 'elsewhere', 'quoted', 'malformed', 'broken'])
    expect([word, await ask(word)]).toEqual([word, 401]);
  expect(server.lines.join()).toContain('<token> has expired');
  expect(server.lines.join()).not.toMatch(/token-(good|unknown|elsewhere|quoted|malformed|broken)/);
});

test('an approval in a reply that is an error does not count', async () => {
  const failing = await serveOutside(
    (_review, _request, response) => void response.writeHead(403).end(JSON.stringify({ status: STATUSES['token-good'] })),
  );
  onTestFinished(failing.close);
  const server = await controlledServer((write) => ({
    'authentication-token-webhook-config-file': write('hook', failing.kubeconfig),
  }));
  expect(await whoIs(server.as({ token: 'any' }))).toBe(401);
});

// The authorizer after the webhooks allows everything, and then nothing is found.
test.each([
  ['strict', 'allow', 404],
  ['strict', 'silent', 404],
  ['strict', 'deny', 403],
  ['strict', 'both', 500],
  ['strict', 'malformed', 500],
  ['strict', 'broken', 500],
  ['lax', 'broken', 404],
  ['unmatched', 'deny', 404],
])('%s, when the webhook answers "%s", gets %i', async (user, name, status) => {
  expect(await statusOf(api.as({ user }).get(`/api/v1/nodes/${name}`))).toBe(status);
});

test('the Webhook mode sends v1beta1, with the selectors of a list', async () => {
  const server = await controlledServer((write) => ({
    'authorization-mode': ['Webhook'],
    'authorization-webhook-config-file': write('hook', hook.kubeconfig),
  }));
  expect(await statusOf(server.as({ user: 'al' }).get('/api/v1/nodes?fieldSelector=metadata.name%3Dallow'))).toBe(200);
  expect(hook.calls.at(-1)).toMatchObject({
    apiVersion: 'authorization.k8s.io/v1beta1',
    spec: {
      user: 'al',
      group: ['system:authenticated'],
      resourceAttributes: {
        verb: 'list',
        resource: 'nodes',
        fieldSelector: { requirements: [{ key: 'metadata.name', operator: 'In', values: ['allow'] }] },
      },
    },
  });
});

test('a reload may add a webhook, but no other authorizer', async () => {
  const server = await controlledServer((write) => chain(write, { type: 'RBAC' }));
  const client = server.as({ user: 'late' });
  const ask = () => statusOf(client.get('/api/v1/nodes/allow'));
  chain(server.write, { type: 'RBAC' }, { type: 'AlwaysAllow' });
  await expect.poll(server.afterReload(() => server.lines.join())).toContain('only webhooks can be added');
  expect(await ask()).toBe(403);
  chain(server.write, { user: 'late' }, { type: 'RBAC' });
  await expect.poll(server.afterReload(ask), { timeout: 10_000 }).toBe(404);
});

test.each([
  [[], 'at least one'],
  [[{ type: 'RBAC' }, { type: 'RBAC' }], 'only once'],
  [[{ user: 'slow', timeout: '31s' }], 'at most 30s'],
  [[{ user: 'odd', matchConditions: [{ expression: 'request.user' }] }], 'must give a bool'],
])('the server does not start with the authorizers %j', async (authorizers, message) => {
  await expect(launch({ flags: (write) => chain(write, ...authorizers) })).rejects.toThrow(message);
});
