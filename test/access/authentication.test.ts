import { expect, test } from 'vitest';
import { createAuthority, issueCertificate } from '../../src/config/pki/certificates.ts';
import { askForUpgrade } from '../kinds/proxy/backend.ts';
import { bmp, CN, certificate, intermediate, nameOf } from '../support/certificates.ts';
import { ca, useServer } from '../support/server.ts';
import { AUTHN, controlledServer, holderOf, named, rule, statusOf, whoIs } from './support.ts';

const proxyCa = createAuthority('front-proxy-ca');
const proxy = issueCertificate(proxyCa, { commonName: 'proxy' });
const stranger = issueCertificate(createAuthority('test-ca'), { commonName: 'stranger', organizations: ['system:masters'] });
const proxyFlags = (write) => ({
  'requestheader-client-ca-file': write('proxy-ca.crt', proxyCa.cert),
  'requestheader-allowed-names': ['proxy'],
  'requestheader-username-headers': ['X-Remote-User'],
  'requestheader-group-headers': ['X-Remote-Group'],
  'requestheader-extra-headers-prefix': ['X-Remote-Extra-'],
});
const api = useServer({
  flags: (write) => ({
    ...proxyFlags(write),
    'enable-bootstrap-token-auth': true,
    'token-auth-file': write('tokens.csv', '\uFEFFfixed,fay,u1,"a,b"\r\n\r\n'),
  }),
});
const REMOTE = { 'x-remote-user': 'remy', 'x-remote-group': ['one', 'two'], 'x-remote-extra-a%2fb': 'c' };

test.each([
  ['a certificate', { user: 'cy', groups: ['ops'] }, {}, { username: 'cy', groups: ['ops', 'system:authenticated'] }],
  ['a token from the file', { token: 'fixed' }, {}, { username: 'fay', uid: 'u1', groups: ['a', 'b', 'system:authenticated'] }],
  ['a certificate before a token', { user: 'cy' }, { authorization: 'Bearer fixed' }, { username: 'cy' }],
  ['a token after an untrusted certificate', { ...stranger, token: 'fixed' }, {}, { username: 'fay' }],
  [
    'the word of the front proxy',
    proxy,
    REMOTE,
    { username: 'remy', groups: ['one', 'two', 'system:authenticated'], extra: { 'a/b': ['c'] } },
  ],
  ["a client's certificate, not its headers", issueCertificate(ca, { commonName: 'proxy' }), REMOTE, { username: 'proxy' }],
])('it accepts %s', async (_, credentials, headers, user) => {
  expect(await whoIs(api.as(credentials), headers)).toMatchObject(user);
});

test.each([
  ['an authority that only shares the name of ours', stranger, {}, 401],
  ['a serving certificate', issueCertificate(ca, { commonName: 'host', hosts: ['localhost'] }), {}, 401],
  ['a certificate with no name', issueCertificate(ca, { commonName: '', organizations: ['ops'] }), {}, 401],
  ['an unknown token', { token: 'guess' }, {}, 401],
  ["the front proxy's certificate as a client's", proxy, {}, 401],
  ['a front proxy of another name', issueCertificate(proxyCa, { commonName: 'other' }), REMOTE, 401],
  ['headers alone', {}, REMOTE, 403],
  ['a token under another scheme', {}, { authorization: 'Digest fixed' }, 403],
])('it does not accept %s', async (_, credentials, headers, status) => {
  expect(await whoIs(api.as(credentials), headers)).toBe(status);
});

test.each([
  [
    'good00',
    { 'auth-extra-groups': 'system:bootstrappers:x' },
    ['system:bootstrappers', 'system:bootstrappers:x', 'system:authenticated'],
  ],
  ['expire', { expiration: '2020-01-01T00:00:00Z' }, 401],
  ['garble', { expiration: 'never' }, 401],
  ['unused', { 'usage-bootstrap-authentication': 'false' }, 401],
  ['master', { 'auth-extra-groups': 'system:masters' }, 401],
  ['twins0', { 'token-id': 'other0' }, 401],
  ['secret', { 'token-secret': 'ffffffffffffffff' }, 401],
])('the bootstrap token %s', async (id, data, outcome) => {
  const stringData = { 'token-id': id, 'token-secret': '0123456789abcdef', 'usage-bootstrap-authentication': 'true', ...data };
  await api.post(
    '/api/v1/namespaces/kube-system/secrets',
    named(`bootstrap-token-${id}`, { type: 'bootstrap.kubernetes.io/token', stringData }),
  );
  const user = await whoIs(api.as({ token: `${id}.0123456789abcdef` }));
  expect(user.groups ?? user).toEqual(outcome);
});

test('a bootstrap token needs its type, holds for the server alone, and ends when its deletion begins', async () => {
  const secrets = '/api/v1/namespaces/kube-system/secrets';
  async function tokenIn(id, type) {
    const stringData = { 'token-id': id, 'token-secret': '0123456789abcdef', 'usage-bootstrap-authentication': 'true' };
    await api.post(secrets, named(`bootstrap-token-${id}`, { type, stringData }, { finalizers: ['example.com/hold'] }));
    return `${id}.0123456789abcdef`;
  }
  expect(await whoIs(api.as({ token: await tokenIn('opaque', 'Opaque') }))).toBe(401);
  const token = await tokenIn('ending', 'bootstrap.kubernetes.io/token');
  const review = async (audiences) => (await api.post(`${AUTHN}/tokenreviews`, { spec: { token, audiences } })).body.status;
  expect([(await review()).authenticated, (await review(['vault'])).authenticated]).toEqual([true, undefined]);
  await api.delete(`${secrets}/bootstrap-token-ending`);
  expect(await whoIs(api.as({ token }))).toBe(401);
});

test("a token does not hold for the connection's later requests", async () => {
  const client = api.as({ token: 'fixed' });
  expect((await whoIs(client)).username).toBe('fay');
  expect(await whoIs(client, { authorization: 'Bearer guess' })).toBe(401);
});

test.each([
  [['fixed'], ['v4.channel.k8s.io'], 403],
  [['fixed', 'guess'], ['v4.channel.k8s.io'], 401],
  [['fixed'], [], 401],
])('a WebSocket with the tokens %j beside %j gets %i', async (tokens, others, status) => {
  const carriers = tokens.map((token) => `base64url.bearer.authorization.k8s.io.${Buffer.from(token).toString('base64url')}`);
  const headers = { upgrade: 'websocket', 'sec-websocket-protocol': [...carriers, ...others].join() };
  const reply = await askForUpgrade(api, '/api/v1/pods', headers, { ca: ca.cert });
  expect([reply.status, reply.body.includes('fay')]).toEqual([status, status === 403]);
});

test('a client is no front proxy for sending along a certificate of its authority', async () => {
  const { cert, key } = certificate(ca, nameOf([CN, bmp('proxy')]));
  const user = await whoIs(api.as({ cert: cert + intermediate(proxyCa, 'test-ca').cert, key }), REMOTE);
  expect(user.username).toBe('proxy');
});

test.each([
  [9, 'deep'],
  [10, 401],
])('a certificate below %i intermediates', async (count, expected) => {
  const links = [ca];
  while (links.length <= count) links.unshift(intermediate(links[0], `middle ${links.length}`));
  const { cert, key } = issueCertificate(links[0], { commonName: 'deep' });
  const user = await whoIs(api.as({ key, cert: [cert, ...links.slice(0, -1).map((link) => link.cert)].join('') }));
  expect(user.username ?? user).toBe(expected);
});

test('a service account is impersonated by a right over it, in its namespace', async () => {
  const as = (namespace) => ({ 'impersonate-user': `system:serviceaccount:${namespace}:builder` });
  const overAccounts = await holderOf(api, 'default', [rule('impersonate', 'serviceaccounts')]);
  expect((await whoIs(overAccounts, as('default'))).groups).toContain('system:serviceaccounts:default');
  expect(await whoIs(overAccounts, as('kube-system'))).toBe(403);
  expect(await whoIs(await holderOf(api, '', [rule('impersonate', 'users')]), as('default'))).toBe(403);
});

test('an impersonated user has only its own rights', async () => {
  expect(await statusOf(api.get('/api/v1/nodes', { 'impersonate-user': 'mia' }))).toBe(403);
  expect(await statusOf(api.get('/api', { 'impersonate-user': 'system:anonymous' }))).toBe(403);
});

test('each part of an impersonated user needs its own right', async () => {
  const client = await holderOf(api, '', [rule('impersonate', 'users', { resourceNames: ['mia'] })]);
  const mia = { 'impersonate-user': 'mia' };
  expect(await whoIs(client, mia)).toEqual({ username: 'mia', groups: ['system:authenticated'] });
  for (const more of [
    { 'impersonate-user': 'max' },
    { 'impersonate-group': 'g' },
    { 'impersonate-uid': 'u' },
    { 'impersonate-extra-k': 'v' },
  ]) {
    expect(await whoIs(client, { ...mia, ...more })).toBe(403);
  }
  expect(await whoIs(api, { 'impersonate-group': 'g' })).toBe(500);
});

test('a TokenReview tells of good and bad tokens', async () => {
  const review = async (spec) => (await api.post(`${AUTHN}/tokenreviews`, { spec })).body.status;
  expect(await review({ token: 'fixed' })).toMatchObject({ authenticated: true, user: { username: 'fay' } });
  expect(await review({ token: 'fixed', audiences: ['other'] })).toEqual({
    user: {},
    error: expect.stringContaining('audiences'),
  });
  expect(await review({ token: 'guess' })).toEqual({ user: {}, error: 'invalid bearer token' });
});

test('a certificate that expires stops working on its open connection', async () => {
  const server = await controlledServer({});
  expect(await statusOf(server.get('/api'))).toBe(200);
  const middle = intermediate(ca, 'for a day');
  const { cert, key } = issueCertificate(middle, { commonName: 'below' });
  const below = server.as({ cert: cert + middle.cert, key });
  expect(await statusOf(below.get('/api'))).toBe(200);
  server.clock.now = () => Date.now() + 2 * 24 * 3600_000;
  expect([await statusOf(below.get('/api')), await statusOf(server.get('/api'))]).toEqual([401, 200]);
  server.clock.now = () => Date.now() + 400 * 24 * 3600_000;
  expect(await statusOf(server.get('/api'))).toBe(401);
});

test.each([
  ['ca.crt', ca, {}],
  ['proxy-ca.crt', proxyCa, REMOTE],
])(
  '%s is followed: an authority is added, a half-written file is ignored, and one that is taken out stops counting',
  async (file, old, headers) => {
    const server = await controlledServer(proxyFlags);
    const next = createAuthority('next');
    const visit = (client) => whoIs(client, headers).then((user) => user.username ?? user);
    const clientOf = (authority) => server.as(issueCertificate(authority, { commonName: 'proxy' }));
    const name = headers['x-remote-user'] ?? 'proxy';
    const open = clientOf(old);
    expect([await visit(open), await visit(clientOf(next))]).toEqual([name, 401]);

    server.write(file, old.cert + next.cert);
    await expect.poll(server.afterReload(() => visit(clientOf(next)))).toBe(name);
    server.write(file, next.cert + old.cert.slice(0, 200));
    await expect.poll(server.afterReload(() => server.lines.join())).toContain('cut short');
    expect([await visit(open), await visit(clientOf(old))]).toEqual([name, name]);
    server.write(file, next.cert);
    await expect.poll(server.afterReload(() => visit(open))).toBe(401);
  },
);
