import { expect, test } from 'vitest';
import { createAuthority, issueCertificate } from '../../src/pki/certificates.ts';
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
