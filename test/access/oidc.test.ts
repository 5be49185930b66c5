import { createPublicKey, generateKeyPairSync, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { createSigningKey } from '../../src/config/pki/certificates.ts';
import { serveOutside } from '../support/outside.ts';
import { ca, launch, useServer } from '../support/server.ts';
import { AUTHN, controlledServer, signToken, statusOf, whoIs } from './support.ts';

const key = createSigningKey();
const published = [key];
const issuer = await serveOutside((_, { url }) =>
  url === '/keys'
    ? { keys: published.map((one, index) => ({ ...createPublicKey(one).export({ format: 'jwk' }), kid: `k${index}` })) }
    : { issuer: issuer.url, jwks_uri: `${issuer.url}/keys` },
);
afterAll(issuer.close);

const now = Math.floor(Date.now() / 1000);
const idToken = (claims, signer = key, header) =>
  signToken(signer, { iss: issuer.url, aud: 'app', sub: 'ida', exp: now + 3600, team: 'blue', ...claims }, header);
const configuration = (jwt, more) =>
  JSON.stringify({
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'AuthenticationConfiguration',
    jwt: [{ issuer: { url: issuer.url, audiences: ['app'], certificateAuthority: ca.cert }, ...jwt }],
    ...more,
  });
const fromFile = (jwt, more) => (write) => ({ 'authentication-config': write('authn.json', configuration(jwt, more)) });
const BY_SUBJECT = { claimMappings: { username: { claim: 'sub', prefix: '' } } };

const byFlags = useServer({
  flags: (write) => ({
    'oidc-issuer-url': issuer.url,
    'oidc-client-id': 'app',
    'oidc-ca-file': write('issuer.crt', ca.cert),
    'oidc-signing-algs': ['ES256'],
    'oidc-groups-claim': 'groups',
    'oidc-groups-prefix': 'idp:',
    'oidc-required-claim': { team: 'blue' },
  }),
});
const byFile = useServer({
  flags: fromFile(
    {
      claimValidationRules: [{ expression: 'claims.?email_verified.orValue(true) == true' }],
      claimMappings: {
        username: { expression: 'claims.email' },
        uid: { expression: "claims.?id.orValue('')" },
        extra: [{ key: 'example.com/team', valueExpression: 'claims.team' }],
      },
      userValidationRules: [{ expression: "!user.username.startsWith('system:')" }],
    },
    { anonymous: { enabled: true, conditions: [{ path: '/livez' }] } },
  ),
});

test('the flags map claims to a user', async () => {
  const user = await whoIs(byFlags.as({ token: idToken({ groups: ['dev'], exp: String(now + 3600) }) }));
  expect(user).toEqual({ username: `${issuer.url}#ida`, groups: ['idp:dev', 'system:authenticated'] });
});

test.each([
  { aud: 'other' },
  { iss: 'https://other.example' },
  { exp: now - 1 },
  { exp: undefined },
  { nbf: now + 240 },
  { team: 'red' },
  { sub: '' },
  { groups: [1] },
  { _claim_names: { groups: 'far' }, _claim_sources: { far: { endpoint: issuer.url } } },
])('a token with %j is refused', async (claims) => {
  expect(await whoIs(byFlags.as({ token: idToken(claims) }))).toBe(401);
});

test('a token does not hold for another audience of a review', async () => {
  const { body } = await byFlags.post(`${AUTHN}/tokenreviews`, { spec: { token: idToken(), audiences: ['vault'] } });
  expect(body.status.error).toContain('audiences');
});

const flagsFor = (more) => (write) => ({
  ...{ 'oidc-issuer-url': issuer.url, 'oidc-client-id': 'app', 'oidc-signing-algs': ['ES256'] },
  ...{ 'oidc-ca-file': write('issuer.crt', ca.cert), ...more },
});

test('a token with an algorithm that the flags do not name is refused', async () => {
  const server = await controlledServer(flagsFor({ 'oidc-signing-algs': ['RS256'] }));
  expect(await whoIs(server.as({ token: idToken() }))).toBe(401);
});

test('an address counts as a name only if it is verified, and a token that was verified still expires', async () => {
  const server = await controlledServer(flagsFor({ 'oidc-username-claim': 'email' }));
  const exp = Math.ceil(server.clock.now() / 1000) + 2;
  const [verified, claimed] = [true, false].map((email_verified) =>
    server.as({ token: idToken({ email: 'a@b', email_verified, exp }) }),
  );
  expect([(await whoIs(verified)).username, await whoIs(claimed)]).toEqual(['a@b', 401]);
  server.clock.advance(4000);
  expect(await whoIs(verified)).toBe(401);
});

test.each([
  ['names another issuer', () => ({ issuer: 'https://other.example', jwks_uri: `${issuer.url}/keys` }), 'names the issuer'],
  ['has its keys in a file', () => ({ issuer: issuer.url, jwks_uri: 'file:///keys' }), 'not an http or https URL'],
])('a discovery document that %s is not believed', async (_, answer, complaint) => {
  const mirror = await serveOutside(answer);
  onTestFinished(mirror.close);
  const moved = { url: issuer.url, discoveryURL: mirror.url, audiences: ['app'], certificateAuthority: ca.cert };
  const server = await controlledServer(fromFile({ ...BY_SUBJECT, issuer: moved }));
  expect(await whoIs(server.as({ token: idToken() }))).toBe(401);
  expect(server.lines.join()).toContain(complaint);
});

test('a key counts once the issuer publishes it', async () => {
  const next = createSigningKey();
  const client = byFlags.as({ token: idToken({}, next, { kid: 'k1' }) });
  expect(await whoIs(client)).toBe(401);
  published.push(next);
  expect((await whoIs(client)).username).toContain('ida');
});

test.each([
  [
    { email: 'ida@example.com' },
    { username: 'ida@example.com', groups: ['system:authenticated'], extra: { 'example.com/team': ['blue'] } },
  ],
  [{ email: 'ida@example.com', email_verified: false }, 401],
  [{ email: 'system:admin' }, 401],
  [{}, 401],
])('expressions judge %j', async (claims, outcome) => {
  expect(await whoIs(byFile.as({ token: idToken(claims) }))).toEqual(outcome);
});

test('anonymous callers get only the paths that the file lists', async () => {
  expect(await Promise.all(['/livez', '/version'].map((path) => statusOf(byFile.as({}).get(path))))).toEqual([200, 401]);
});

test('the file is followed, and a broken one leaves the old in force', async () => {
  const server = await controlledServer(fromFile(BY_SUBJECT));
  const client = server.as({ token: idToken() });
  const name = async () => (await whoIs(client)).username;
  server.write('authn.json', '{"apiVersion":');
  await expect.poll(server.afterReload(() => server.lines.join())).toContain('stay in force');
  expect(await name()).toBe('ida');
  server.write('authn.json', configuration({ claimMappings: { username: { claim: 'sub', prefix: 'new:' } } }));
  await expect.poll(server.afterReload(name), { timeout: 10_000 }).toBe('new:ida');
});

test('a change that names a failing issuer waits for it, and its users keep their access meanwhile', async () => {
  let isUp = false;
  const mirror = await serveOutside(() => (isUp ? { issuer: issuer.url, jwks_uri: `${issuer.url}/keys` } : 404));
  onTestFinished(mirror.close);
  const server = await controlledServer(fromFile(BY_SUBJECT));
  const name = async () => (await whoIs(server.as({ token: idToken() }))).username;
  const moved = { url: issuer.url, discoveryURL: mirror.url, audiences: ['app'], certificateAuthority: ca.cert };
  server.write('authn.json', configuration({ issuer: moved, claimMappings: { username: { claim: 'sub', prefix: 'new:' } } }));
  await expect
    .poll(
      server.afterReload(() => server.lines.join()),
      { timeout: 10_000 },
    )
    .toContain('waits for an issuer');
  expect(await name()).toBe('ida');
  isUp = true;
  await expect.poll(server.afterReload(name), { timeout: 20_000 }).toBe('new:ida');
});

test.each([
  [{ claimMappings: { username: { claim: 'sub' } } }, 'prefix is required'],
  [{ claimMappings: { username: { expression: 'claims.email' } } }, 'email_verified'],
  [{ ...BY_SUBJECT, userValidationRules: [{ expression: 'user.nothing' }] }, 'does not compile'],
  [
    { claimMappings: { ...BY_SUBJECT.claimMappings, extra: [{ key: 'a.kubernetes.io/b', valueExpression: "''" }] } },
    'of your own',
  ],
  [{ ...BY_SUBJECT, issuer: { url: 'https://kubernetes.default.svc.cluster.local', audiences: ['app'] } }, 'twice'],
  [{ ...BY_SUBJECT, userValidationRule: [] }, 'unknown field'],
  [{ ...BY_SUBJECT, issuer: { url: 'http://plain.example', audiences: ['app'] } }, 'https'],
])('the server does not start with %j', async (jwt, message) => {
  await expect(launch({ flags: fromFile(jwt) })).rejects.toThrow(message);
});

test('groups are fetched from where the token says, and must be signed by their own issuer', async () => {
  const source = await serveOutside((_, { url, headers }, response) => {
    const claims = { groups: [headers.authorization], ...(url === '/other' && { aud: 'other' }) };
    response.end(idToken(claims, url === '/forged' ? createSigningKey() : key));
  });
  onTestFinished(source.close);
  const from = (path) => ({
    _claim_names: { groups: 'far' },
    _claim_sources: { far: { endpoint: source.url + path, access_token: 'key' } },
  });
  const ask = (claims) => whoIs(byFlags.as({ token: idToken(claims) }));
  expect((await ask(from('/'))).groups).toContain('idp:Bearer key');
  expect([await ask(from('/forged')), await ask(from('/other')), await ask({ _claim_names: { groups: 'far' } })]).toEqual([
    401, 401, 401,
  ]);
});

test("a key of 1,024 bits at an http address serves, and Google's issuer needs no scheme", async () => {
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 1024 });
  const plain = createServer((_, response) => response.end(JSON.stringify({ keys: [publicKey.export({ format: 'jwk' })] })));
  await once(plain.listen(0, '127.0.0.1'), 'listening');
  const url = 'https://accounts.google.com';
  const discovery = await serveOutside(() => ({ issuer: url, jwks_uri: `http://127.0.0.1:${plain.address().port}` }));
  const settings = { url, discoveryURL: discovery.url, audiences: ['app'], certificateAuthority: ca.cert };
  const api = await launch({ flags: fromFile({ issuer: settings, ...BY_SUBJECT }) });
  onTestFinished(() => Promise.all([api.stop(), discovery.close(), plain.close()]));
  const claims = { iss: 'accounts.google.com', aud: 'app', sub: 'ida', exp: now + 3600 };
  const signed = [{ alg: 'RS256' }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
  const signing = (text) => api.as({ token: `${signed}.${sign('sha256', Buffer.from(text), privateKey).toString('base64url')}` });
  expect([(await whoIs(signing(signed))).username, await whoIs(signing('other'))]).toEqual(['ida', 401]);
});

test.each([
  ['StructuredAuthenticationConfiguration', '1.33', fromFile(BY_SUBJECT)],
  ['AnonymousAuthConfigurableEndpoints', '1.33', fromFile(BY_SUBJECT, { anonymous: { enabled: false } })],
  ['StructuredAuthorizationConfiguration', '1.31', () => ({ 'authorization-mode': [], 'authorization-config': 'any' })],
  [
    'StructuredAuthenticationConfigurationEgressSelector',
    '1.34',
    fromFile({ ...BY_SUBJECT, issuer: { url: issuer.url, audiences: ['app'], egressSelectorType: 'cluster' } }),
  ],
  [
    'ExternalServiceAccountTokenSigner',
    '1.34',
    () => ({ 'service-account-key-file': [], 'service-account-signing-key-file': '', 'service-account-signing-endpoint': 'any' }),
  ],
])('with %s off, what needs it stops the start', async (gate, release, given) => {
  const flags = (write) => ({ ...given(write), 'emulated-version': [release], 'feature-gates': { [gate]: 'false' } });
  await expect(launch({ flags })).rejects.toThrow(`needs the feature gate ${gate}`);
});
