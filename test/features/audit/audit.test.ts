import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { createAuthority, issueCertificate } from '../../../src/config/pki/certificates.ts';
import { kubeconfigText } from '../../../src/config/pki/kubeconfig.ts';
import { TestClock } from '../../support/clock.ts';
import { useFolder } from '../../support/files.ts';
import { CONFIG_MAPS } from '../../support/paths.ts';
import { launch, ownServer, useServer } from '../../support/server.ts';

const files = useFolder();
const policyOf = (...rules) => ({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules });
const POLICY = files.write(
  'policy.json',
  policyOf(
    { level: 'None', nonResourceURLs: ['/livez*'] },
    {
      level: 'RequestResponse',
      resources: [{ resources: ['configmaps'] }],
      omitStages: ['RequestReceived'],
      omitManagedFields: true,
    },
    { level: 'RequestResponse', nonResourceURLs: ['/apis'] },
    { level: 'Metadata' },
  ),
);
const api = useServer({ flags: { 'audit-policy-file': POLICY, 'audit-log-path': files.path('audit.log') } });

function eventsOf({ headers }) {
  const lines = readFileSync(files.path('audit.log'), 'utf8').split('\n');
  return lines.filter((line) => line.includes(headers['audit-id'])).map((line) => JSON.parse(line));
}

async function lastEventOf(reply, stage = 'ResponseComplete') {
  await expect.poll(() => eventsOf(reply).at(-1)?.stage).toBe(stage);
  return eventsOf(reply).at(-1);
}

/** A webhook that answers with the given statuses, and then with 200. */
async function startWebhook(...statuses) {
  const ca = createAuthority('audit');
  const batches = [];
  const options = { ...issueCertificate(ca, { commonName: 'hook', hosts: ['127.0.0.1'] }), ca: ca.cert, requestCert: true };
  const server = createServer(options, async (request, response) => {
    batches.push((await json(request)).items);
    response.writeHead(statuses.shift() ?? 200).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close());
  const kubeconfig = kubeconfigText(
    `https://127.0.0.1:${server.address().port}`,
    ca.cert,
    issueCertificate(ca, { commonName: 'api' }),
  );
  return { batches, flags: { 'audit-policy-file': POLICY, 'audit-webhook-config-file': files.write('hook.yaml', kubeconfig) } };
}

test('Metadata records both stages and the name, and no body', async () => {
  const reply = await api.post('/api/v1/namespaces/default/secrets', { metadata: { name: 'one' }, stringData: { a: 'hunter2' } });
  expect(await lastEventOf(reply)).toMatchObject({
    verb: 'create',
    objectRef: { resource: 'secrets', namespace: 'default', name: 'one' },
    responseStatus: { code: 201 },
    sourceIPs: ['127.0.0.1'],
    annotations: { 'authorization.k8s.io/decision': 'allow' },
  });
  expect(eventsOf(reply).map(({ stage }) => stage)).toEqual(['RequestReceived', 'ResponseComplete']);
  expect(JSON.stringify(eventsOf(reply))).not.toMatch(/requestObject|responseObject/);
});

test('RequestResponse records both bodies, and None nothing', async () => {
  const unlogged = await api.get('/livez/ping');
  const event = await lastEventOf(await api.post(CONFIG_MAPS, { metadata: { name: 'one' }, data: { a: '1' } }));
  expect(event).toMatchObject({ requestObject: { data: { a: '1' } }, responseObject: { metadata: { uid: expect.any(String) } } });
  expect(event.responseObject.metadata).not.toHaveProperty('managedFields');
  expect(eventsOf(unlogged)).toEqual([]);
});

test('refusals and impersonation are recorded', async () => {
  const unknown = await lastEventOf(await api.as({ token: 'wrong' }).get('/api'), 'ResponseStarted');
  expect([unknown.user, unknown.responseStatus.code]).toEqual([{}, 401]);
  const reply = await api.request('GET', '/api/v1/pods', {
    headers: { 'impersonate-user': 'mia', 'x-forwarded-for': '192.0.2.7, junk' },
  });
  expect(await lastEventOf(reply)).toMatchObject({
    impersonatedUser: { username: 'mia' },
    sourceIPs: ['192.0.2.7', '127.0.0.1'],
    responseStatus: { code: 403, reason: 'Forbidden' },
  });
});

test('the log is rotated by size, and old files are compressed and removed', async () => {
  const rotation = { 'audit-log-maxsize': 1, 'audit-log-maxbackup': 2, 'audit-log-compress': true };
  const server = await launch({
    flags: { 'audit-policy-file': POLICY, 'audit-log-path': files.path('logs/a.log'), ...rotation },
  });
  for (const name of 'abcde') await server.post(CONFIG_MAPS, { metadata: { name }, data: { a: 'x'.repeat(300_000) } });
  await server.stop();
  const names = readdirSync(files.path('logs'));
  expect(names).toEqual([expect.stringMatching(/^a-[\dT.-]+\.log\.gz$/), expect.stringMatching(/\.gz$/), 'a.log']);
  expect(JSON.parse(gunzipSync(readFileSync(files.path(`logs/${names[0]}`)))).objectRef.name).toBe('c');
});

test('the legacy format is one line of quoted pairs', async () => {
  const server = await launch({
    flags: { 'audit-policy-file': POLICY, 'audit-log-path': files.path('old.log'), 'audit-log-format': 'legacy' },
  });
  await server.as({ user: 'a"nn' }).get(CONFIG_MAPS);
  await server.stop();
  expect(readFileSync(files.path('old.log'), 'utf8')).toMatch(
    /^\S+ AUDIT: id=.* method="list" user="a\\"nn" .* response="403"$/m,
  );
});

test('the webhook gets truncated batches, again after a failure, and the rest at shutdown', async () => {
  const { batches, flags } = await startWebhook(503);
  const clock = new TestClock();
  const server = await launch({
    clock,
    flags: { ...flags, 'audit-webhook-batch-max-size': 2, 'audit-webhook-truncate-enabled': true },
  });
  for (const name of 'abc')
    await server.post(CONFIG_MAPS, { metadata: { name }, data: { a: 'x'.repeat(name === 'a' ? 200_000 : 1) } });
  await expect.poll(() => clock.advance(5000) ?? batches.length).toBeGreaterThanOrEqual(2);
  await server.stop();
  expect(batches.map((batch) => batch.map(({ objectRef }) => objectRef.name).join(''))).toEqual(['ab', 'ab', 'c']);
  expect(batches[1].map(({ annotations }) => annotations['audit.k8s.io/truncated'])).toEqual(['true', undefined]);
});

test.each([302, 400, 404, 500])('a batch that gets %i is sent again, and meanwhile holds up no other', async (status) => {
  const { batches, flags } = await startWebhook(status);
  const clock = new TestClock();
  const server = await ownServer({ clock, flags: { ...flags, 'audit-webhook-batch-max-size': 1 } });
  const names = () => batches.map(([{ objectRef }]) => objectRef.name).join('');
  for (const sent of ['a', 'ab', 'abc']) {
    await server.post(CONFIG_MAPS, { metadata: { name: sent.at(-1) } });
    await expect.poll(names).toBe(sent);
  }
  await expect.poll(() => clock.advance(5000) ?? names()).toBe('abca');
});

test('in blocking-strict mode, a request that cannot be audited is not served', async () => {
  const { flags } = await startWebhook(400, 400, 400, 400, 400);
  const server = await launch({
    flags: { ...flags, 'audit-webhook-mode': 'blocking-strict', 'audit-webhook-initial-backoff': 1 },
  });
  expect((await server.post('/api/v1/namespaces', { metadata: { name: 'unaudited' } })).status).toBe(500);
  expect((await server.get('/api/v1/namespaces/unaudited')).status).toBe(404);
  await server.stop();
});

test.each([
  [policyOf(), /it has no rules/],
  [policyOf({ level: 'All' }), /rules\[0\]\.level must be one of/],
  [policyOf({ level: 'None', namespaces: ['a'], nonResourceURLs: ['/a'] }), /not both/],
])('a bad policy stops the start: %j', async (policy, message) => {
  await expect(launch({ flags: { 'audit-policy-file': files.write('bad.json', policy) } })).rejects.toThrow(message);
});

test.each([undefined, 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList'])(
  'RequestResponse records discovery that is asked for as %s',
  async (accept) => {
    const reply = await api.get('/apis', accept && { accept });
    expect((await lastEventOf(reply)).responseObject.kind).toBe(reply.body.kind);
  },
);

test('a long list is logged whole, and the events that come meanwhile keep to their own lines', async () => {
  const path = `/api/v1/namespaces/${await api.namespace()}/configmaps`;
  for (let count = 0; count < 30; count++)
    await api.post(path, { metadata: { name: `m${count}` }, data: { text: 'é'.repeat(5000) } });
  const [list, ...others] = await Promise.all([api.get(path), ...Array.from({ length: 20 }, () => api.get('/version'))]);
  await expect.poll(() => readFileSync(files.path('audit.log'), 'utf8').endsWith('\n') && eventsOf(list).length).toBe(1);
  const items = list.body.items.map((item) => ({ ...item, metadata: { ...item.metadata, managedFields: undefined } }));
  expect(eventsOf(list)[0].responseObject).toEqual({ ...list.body, items });
  for (const other of others) await lastEventOf(other);
});
