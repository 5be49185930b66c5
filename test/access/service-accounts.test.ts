import { createPublicKey, generateKeyPairSync } from 'node:crypto';
import { createLocalJWKSet, decodeJwt, jwtVerify } from 'jose';
import { expect, test } from 'vitest';
import { createSigningKey } from '../../src/config/pki/certificates.ts';
import { launch, useServer } from '../support/server.ts';
import { controlledServer, named, pod, signToken, statusOf, whoIs } from './support.ts';

const [key, oldKey] = [createSigningKey(), createSigningKey()];
const flags = (write) => ({
  'service-account-issuer': ['https://new.example', 'https://old.example'],
  'service-account-key-file': [
    write('new.key', key),
    write('old.pub', createPublicKey(oldKey).export({ type: 'spki', format: 'pem' })),
  ],
  'service-account-signing-key-file': write('new.key', key),
});
const api = useServer({ flags });

const requestToken = (server, ns, spec = {}) => server.post(`/api/v1/namespaces/${ns}/serviceaccounts/default/token`, { spec });
const tokenFor = async (...args) => (await requestToken(...args)).body.status.token;

test.each([
  ['ServiceAccount', 'namespaces/NS/serviceaccounts', named('default')],
  ['Pod', 'namespaces/NS/pods', pod('owner')],
  ['Secret', 'namespaces/NS/secrets', named('owner')],
  ['Node', 'nodes', named('owner')],
])('deleting its %s revokes a token at once, and making another does not restore it', async (kind, collection, object) => {
  const ns = await api.namespace();
  const path = `/api/v1/${collection.replace('NS', ns)}`;
  await api.post(path, object);
  const client = api.as({
    token: await tokenFor(
      api,
      ns,
      kind === 'ServiceAccount' ? {} : { boundObjectRef: { apiVersion: 'v1', kind, name: 'owner' } },
    ),
  });
  expect((await whoIs(client)).username).toBe(`system:serviceaccount:${ns}:default`);
  await api.delete(`${path}/${object.metadata.name}`);
  expect(await whoIs(client)).toBe(401);
  await api.post(path, object);
  expect(await whoIs(client)).toBe(401);
});

test.each([
  ['the earlier issuer and key', oldKey, { iss: 'https://old.example' }, {}, 200],
  ['another issuer', key, { iss: 'https://other.example' }, {}, 401],
  ['another key', createSigningKey(), {}, {}, 401],
  ['the name of another key', key, {}, { kid: 'other' }, 401],
  ['no algorithm', key, {}, { alg: 'none' }, 401],
  ['another audience', key, { aud: ['vault'] }, {}, 401],
  ['a start in the future', key, { nbf: 2 ** 33 }, {}, 401],
  ['an expiry that is no number', key, { exp: '99999999999' }, {}, 401],
])('a token with %s', async (_, signer, claims, header, status) => {
  const token = signToken(signer, { ...decodeJwt(await tokenFor(api, await api.namespace())), ...claims }, header);
  expect(await statusOf(api.as({ token }).get('/api'))).toBe(status);
});

test.each([
  [{ expirationSeconds: 599 }, 422],
  [{ expirationSeconds: 2 ** 32 + 1 }, 422],
  [{ boundObjectRef: { apiVersion: 'v1', kind: 'Secret' } }, 400],
  [{ boundObjectRef: { apiVersion: 'v1', kind: 'Secret', name: 'absent' } }, 404],
  [{ boundObjectRef: { apiVersion: 'v1', kind: 'Service', name: 'a' } }, 400],
])('no token is issued for %j', async (spec, status) => {
  expect(await statusOf(requestToken(api, await api.namespace(), spec))).toBe(status);
});

test('a token is issued only for the very account and pod that were named', async () => {
  const ns = await api.namespace();
  const core = `/api/v1/namespaces/${ns}`;
  await api.post(`${core}/serviceaccounts`, named('other'));
  await Promise.all([pod('own'), pod('foreign', { serviceAccountName: 'other' })].map((one) => api.post(`${core}/pods`, one)));
  const bound = (name, uid) => statusOf(requestToken(api, ns, { boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name, uid } }));
  expect([await bound('own'), await bound('foreign'), await bound('own', 'earlier')]).toEqual([201, 400, 409]);
  const asking = (metadata) => statusOf(api.post(`${core}/serviceaccounts/default/token`, { metadata, spec: {} }));
  expect([await asking({ name: 'other' }), await asking({ uid: 'earlier' })]).toEqual([422, 409]);
});

test("a token's life is cut to the limit, and stretched only for a pod's use of this server", async () => {
  const server = await controlledServer((write) => ({ ...flags(write), 'service-account-max-token-expiration': 7_200_000 }));
  const ns = await server.namespace();
  await server.post(`/api/v1/namespaces/${ns}/pods`, pod('own'));
  async function lifeOf(spec) {
    const { exp, iat } = decodeJwt(await tokenFor(server, ns, spec));
    return exp - iat;
  }
  const projected = { expirationSeconds: 3607, boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name: 'own' } };
  expect(await lifeOf({ expirationSeconds: 86_400 })).toBe(7200);
  expect(await lifeOf(projected)).toBeGreaterThan(3607);
  expect(await lifeOf({ ...projected, audiences: ['vault'] })).toBe(3607);
  expect(await lifeOf({ expirationSeconds: 3607 })).toBe(3607);
});

test('a token ends a minute after the deletion of its owner was due', async () => {
  const server = await controlledServer(flags);
  const ns = await server.namespace();
  await server.post(`/api/v1/namespaces/${ns}/secrets`, named('owner', {}, { finalizers: ['example.com/hold'] }));
  const client = server.as({
    token: await tokenFor(server, ns, { boundObjectRef: { apiVersion: 'v1', kind: 'Secret', name: 'owner' } }),
  });
  await server.delete(`/api/v1/namespaces/${ns}/secrets/owner`);
  expect(await statusOf(client.get('/api'))).toBe(200);
  server.clock.advance(61_000);
  expect(await statusOf(client.get('/api'))).toBe(401);
});

test('a weak key stops the start', async () => {
  const weak = generateKeyPairSync('rsa', { modulusLength: 1024 }).publicKey.export({ type: 'spki', format: 'pem' });
  await expect(launch({ flags: (write) => ({ 'service-account-key-file': [write('weak.pub', weak)] }) })).rejects.toThrow('2048');
});

test('a token that has been verified still expires, and is never logged', async () => {
  const server = await controlledServer(flags);
  const token = await tokenFor(server, await server.namespace(), { expirationSeconds: 600 });
  const client = server.as({ token });
  expect(await statusOf(client.get('/api'))).toBe(200);
  server.clock.advance(661_000);
  expect(await statusOf(client.get('/api'))).toBe(401);
  expect(server.lines.join()).toContain('has expired');
  expect(server.lines.join()).not.toContain(token.split('.')[2]);
});

test('a token of 1.28 has no ID, and cannot be bound to a Node', async () => {
  const server = await controlledServer({ 'emulated-version': ['1.28'] });
  const ns = await server.namespace();
  await server.post('/api/v1/nodes', named('one'));
  expect(decodeJwt(await tokenFor(server, ns))).not.toHaveProperty('jti');
  expect(await statusOf(requestToken(server, ns, { boundObjectRef: { apiVersion: 'v1', kind: 'Node', name: 'one' } }))).toBe(400);
});

async function legacyToken(more = {}) {
  const ns = await api.namespace();
  const { uid } = (await api.get(`/api/v1/namespaces/${ns}/serviceaccounts/default`)).body.metadata;
  const facts = { namespace: ns, 'secret.name': 'legacy', 'service-account.name': 'default', 'service-account.uid': uid };
  const claims = Object.fromEntries(
    Object.entries(facts).map(([name, value]) => [`kubernetes.io/serviceaccount/${name}`, value]),
  );
  const token = signToken(key, {
    iss: 'kubernetes/serviceaccount',
    sub: `system:serviceaccount:${ns}:default`,
    ...claims,
    ...more,
  });
  return { ns, uid, token };
}

async function beginDeleting(path) {
  await api.patch(path, 'merge', { metadata: { finalizers: ['example.com/hold'] } });
  await api.delete(path);
}

test.each([
  ['names another subject', { sub: 'system:serviceaccount:kube-system:default' }, () => {}],
  ['is for an earlier account', { 'kubernetes.io/serviceaccount/service-account.uid': 'earlier' }, () => {}],
  ['was replaced in its Secret', {}, (core) => api.patch(`${core}/secrets/legacy`, 'merge', { stringData: { token: 'new' } })],
  ['has a Secret that is being deleted', {}, (core) => beginDeleting(`${core}/secrets/legacy`)],
  ['has an account that is being deleted', {}, (core) => beginDeleting(`${core}/serviceaccounts/default`)],
])('a legacy token that %s is refused', async (_, claims, change) => {
  const { ns, token } = await legacyToken(claims);
  await api.post(`/api/v1/namespaces/${ns}/secrets`, named('legacy', { stringData: { token } }));
  await change(`/api/v1/namespaces/${ns}`);
  expect(await whoIs(api.as({ token }))).toBe(401);
});

test('a legacy token holds while its Secret does, and its use is recorded there', async () => {
  const { ns, uid, token } = await legacyToken();
  const client = api.as({ token });
  const secrets = `/api/v1/namespaces/${ns}/secrets`;
  expect(await whoIs(client)).toBe(401);

  await api.post(secrets, named('legacy', { stringData: { token } }));
  expect((await whoIs(client)).uid).toBe(uid);
  const labels = async () => (await api.get(`${secrets}/legacy`)).body.metadata.labels;
  await expect.poll(labels).toEqual({ 'kubernetes.io/legacy-token-last-used': expect.stringMatching(/^\d{4}-\d\d-\d\d$/) });
  await api.patch(`${secrets}/legacy`, 'merge', {
    metadata: { labels: { 'kubernetes.io/legacy-token-invalid-since': '2020-01-01' } },
  });
  expect(await whoIs(client)).toBe(401);
});

test('the published keys verify a token, and hold nothing private', async () => {
  const token = await tokenFor(api, await api.namespace());
  const client = api.as({ token });
  const { issuer } = (await client.get('/.well-known/openid-configuration')).body;
  const published = JSON.parse((await client.get('/openid/v1/jwks')).bytes);
  expect((await jwtVerify(token, createLocalJWKSet(published), { issuer })).payload.iss).toBe('https://new.example');
  expect(await statusOf(client.get('/openid/v1/jwks', { accept: 'application/json' }))).toBe(406);
  expect(published.keys.map(({ d }) => d)).toEqual([undefined, undefined]);
});
