// Who the server takes a caller to be: certificates, tokens, front proxies, impersonation and OIDC.
import { generateKeyPairSync, sign } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, copyFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import tls from 'node:tls';
import { issue, makeAuthority } from '../../../harness/pki.mjs';
import {
  AUTHN,
  askWho,
  core,
  holderOf,
  make,
  named,
  outcome,
  remove,
  reviewToken,
  rule,
  untilKnown,
  visitor,
} from './_common.mjs';

const ISSUER_PORT = 18443;
const ISSUER = `https://127.0.0.1:${ISSUER_PORT}`;
const issuerKeys = generateKeyPairSync('rsa', { modulusLength: 2048 });
let issuer;

function serveIssuer({ cert, key }) {
  const documents = {
    '/.well-known/openid-configuration': {
      issuer: ISSUER,
      jwks_uri: `${ISSUER}/keys`,
      id_token_signing_alg_values_supported: ['RS256'],
    },
    '/keys': { keys: [{ ...issuerKeys.publicKey.export({ format: 'jwk' }), kid: 'one', alg: 'RS256', use: 'sig' }] },
  };
  issuer ??= createServer((request, response) => {
    response.writeHead(request.url in documents ? 200 : 404, { 'content-type': 'application/json' });
    response.end(JSON.stringify(documents[request.url] ?? {}));
  })
    .listen(ISSUER_PORT, '127.0.0.1')
    .unref();
  issuer.setSecureContext({ cert: readFileSync(cert), key: readFileSync(key) });
}

function idToken(claims = {}, privateKey = issuerKeys.privateKey) {
  const payload = {
    iss: ISSUER,
    aud: 'harness',
    sub: 'ida',
    tenant: 'blue',
    exp: Math.floor(Date.now() / 1000) + 600,
    ...claims,
  };
  const signed = [{ alg: 'RS256', kid: 'one' }, payload]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  return `${signed}.${sign('sha256', Buffer.from(signed), privateKey).toString('base64url')}`;
}

export function flags({ dir, pki }) {
  serveIssuer(issue(dir, 'issuer', pki.ca, { hosts: ['IP:127.0.0.1'] }));
  copyFileSync(pki.ca.cert, join(dir, 'client-authorities.crt'));
  return {
    'client-ca-file': join(dir, 'client-authorities.crt'),
    'oidc-issuer-url': ISSUER,
    'oidc-ca-file': pki.ca.cert,
    'oidc-client-id': 'harness',
    'oidc-username-prefix': 'oidc:',
    'oidc-groups-claim': 'teams',
    'oidc-groups-prefix': 'team:',
    'oidc-required-claim': 'tenant=blue',
  };
}

export const prepare = (t) => untilKnown(t, visitor(t, { token: idToken() }));

const SYSTEM_SECRETS = '/api/v1/namespaces/kube-system/secrets';
const TOKEN_SECRET = '0123456789abcdef';

/** Stores a bootstrap token and returns a caller that presents it. */
async function bootstrapCaller(t, id, data = {}, type = 'bootstrap.kubernetes.io/token') {
  const stringData = { 'token-id': id, 'token-secret': TOKEN_SECRET, 'usage-bootstrap-authentication': 'true', ...data };
  await make(t, SYSTEM_SECRETS, named(`bootstrap-token-${id}`, { type, stringData }));
  return visitor(t, { token: `${id}.${TOKEN_SECRET}` });
}

const stranger = (t) => issue(t.server.dir, 'stranger', makeAuthority(t.server.dir, 'foreign-ca'), { groups: ['visitors'] });
const mayImpersonate = (resources, fields) => rule('impersonate', resources, fields);

export default {
  async 'a client certificate gives the user, the groups and a credential id'(t) {
    await askWho(t.as({ user: 'carla', groups: ['ops', 'dev'] }));
    await askWho(t.as({ user: 'solo' }));
  },

  async 'a certificate from an unknown authority gets 401, not a failed handshake or anonymous access'(t) {
    const caller = visitor(t, stranger(t));
    await caller.get(core(t, 'configmaps'), { says: ['Unauthorized'] });
    await caller.get('/version');
  },

  async 'a serving certificate does not authenticate a client'(t) {
    await askWho(t.as(t.server.pki.serving));
  },

  async 'a valid certificate wins over a bearer token, valid or not'(t) {
    await askWho(t.as({ user: 'carla' }), { authorization: 'Bearer user-token' });
    await askWho(t.as({ user: 'carla' }), { authorization: 'Bearer unknown' });
  },

  async 'a valid bearer token rescues a certificate from an unknown authority'(t) {
    await askWho(t.as({ ...stranger(t), token: 'user-token' }));
  },

  async 'the token file gives the name, uid and groups'(t) {
    await askWho(t.as({ token: 'user-token' }));
    await askWho(t.as({ token: 'admin-token' }));
    await askWho(t.as({}), { authorization: 'bearer user-token' });
  },

  async 'an unknown bearer token gets 401 even on a public path'(t) {
    await t.as({ token: 'unknown' }).get('/healthz', { headers: ['www-authenticate'] });
    await t.as({ token: 'USER-TOKEN' }).get('/version');
  },

  async 'another authorization scheme or an empty token counts as anonymous'(t) {
    for (const authorization of ['Basic dXNlcjpwYXNz', 'Bearer', 'user-token']) {
      await t.as({}).get(core(t, 'configmaps'), { send: { authorization }, says: ['system:anonymous'] });
    }
  },

  async 'an anonymous caller reads health and version, and nothing else'(t) {
    const caller = visitor(t, {});
    for (const path of [
      '/healthz',
      '/livez',
      '/readyz',
      '/version',
      '/',
      '/api',
      '/apis',
      '/openapi/v3',
      '/metrics',
      '/readyz/ping',
    ]) {
      await caller.get(path, outcome);
    }
    await askWho(caller);
  },

  async 'any authenticated caller reads discovery, but not metrics'(t) {
    const caller = t.as({ token: 'user-token' });
    for (const path of ['/api', '/api/v1', '/apis', '/apis/apps/v1', '/openapi/v3', '/metrics', '/'])
      await caller.get(path, outcome);
  },

  async 'a bootstrap token authenticates with its extra groups'(t) {
    const caller = await bootstrapCaller(t, 'aaaaa1', {
      'auth-extra-groups': 'system:bootstrappers:workers,system:bootstrappers:edge',
    });
    await untilKnown(t, caller);
    await askWho(caller);
    await askWho(t.as({ token: 'aaaaa1.fedcba9876543210' }));
  },

  async 'a bootstrap token that is expired, mistyped, not for authentication or in a foreign group is refused'(t) {
    const refused = [
      await bootstrapCaller(t, 'bbbbb1', { expiration: '2001-01-01T00:00:00Z' }),
      await bootstrapCaller(t, 'bbbbb2', {}, 'Opaque'),
      await bootstrapCaller(t, 'bbbbb3', { 'usage-bootstrap-authentication': 'false' }),
      await bootstrapCaller(t, 'bbbbb4', { 'auth-extra-groups': 'system:masters' }),
    ];
    const accepted = await bootstrapCaller(t, 'bbbbb5', { expiration: '2099-01-01T00:00:00Z' });
    await untilKnown(t, accepted);
    for (const caller of [...refused, accepted]) await askWho(caller);
  },

  async 'a bootstrap token stops working once its secret is deleted'(t) {
    const caller = await bootstrapCaller(t, 'ccccc1');
    await untilKnown(t, caller);
    await remove(t, `${SYSTEM_SECRETS}/bootstrap-token-ccccc1`);
    await untilKnown(t, caller, 401);
    await askWho(caller);
  },

  async 'TokenReview answers 201 for good and bad tokens, and 400 for none'(t) {
    await t.post(`${AUTHN}/tokenreviews`, { spec: { token: 'user-token' } });
    await reviewToken(t, 'unknown');
    await reviewToken(t, '');
    await reviewToken(t.as({ token: 'user-token' }), 'user-token');
  },

  async 'a token without audiences of its own is valid only for the audience of the server'(t) {
    await reviewToken(t, 'user-token', ['vault']);
    await reviewToken(t, 'user-token', ['vault', 'https://kubernetes.default.svc.cluster.local']);
  },

  async 'reviews can only be created'(t) {
    await t.as({ token: 'user-token' }).post(`${AUTHN}/selfsubjectreviews`, {});
    await t.get(`${AUTHN}/tokenreviews`);
    await t.get(`${AUTHN}/selfsubjectreviews`);
  },

  async 'the front proxy names the user, groups and extras in headers'(t) {
    await askWho(t.as(t.server.pki.frontProxyClient), {
      'x-remote-user': 'proxied',
      'x-remote-group': ['one', 'two, three'],
      'x-remote-extra-scopes': ['read', 'write'],
      'x-remote-extra-example.com%2fproject': 'p1',
      'x-remote-uid': 'not-configured',
    });
  },

  async 'front proxy headers mean nothing without the front proxy certificate'(t) {
    const headers = { 'x-remote-user': 'proxied', 'x-remote-group': 'system:masters' };
    await askWho(t.as({ user: 'front-proxy-client' }), headers);
    await askWho(t.as({ token: 'user-token' }), headers);
    await t.as({}).get(core(t, 'secrets'), { send: headers, says: ['system:anonymous'] });
  },

  async 'a front proxy certificate with a name that is not allowed is refused'(t) {
    await askWho(t.as(issue(t.server.dir, 'other-proxy', t.server.pki.frontProxyCa)), { 'x-remote-user': 'proxied' });
  },

  async 'the front proxy certificate is not a client certificate'(t) {
    await askWho(t.as(t.server.pki.frontProxyClient));
    await askWho(t.as(t.server.pki.frontProxyClient), { 'x-remote-group': 'system:masters' });
  },

  async 'impersonation replaces the user, uid, groups and extras'(t) {
    await askWho(t, { 'impersonate-user': 'mia' });
    await askWho(t, {
      'impersonate-user': 'mia',
      'impersonate-uid': 'u-7',
      'impersonate-group': ['b', 'a'],
      'impersonate-extra-example.com%2freason': ['x', 'y'],
    });
    await t.get(core(t, 'secrets'), { send: { 'impersonate-user': 'mia' }, says: ['User "mia"'] });
  },

  async 'an impersonated service account gets its groups only when none are given'(t) {
    const account = { 'impersonate-user': `system:serviceaccount:${t.ns}:absent` };
    await askWho(t, account);
    await askWho(t, { ...account, 'impersonate-group': 'chosen' });
  },

  async 'impersonating the anonymous user or group does not add system:authenticated'(t) {
    await askWho(t, { 'impersonate-user': 'system:anonymous' });
    await askWho(t, { 'impersonate-user': 'mia', 'impersonate-group': 'system:unauthenticated' });
    await askWho(t, { 'impersonate-user': 'system:anonymous', 'impersonate-group': 'system:masters' });
  },

  async 'impersonating a group or uid without a user is an error'(t) {
    await askWho(t, { 'impersonate-group': 'ops' });
    await askWho(t, { 'impersonate-uid': 'u-7' });
  },

  async 'each impersonated user, group, uid and extra needs its own permission'(t) {
    const caller = await holderOf(t, {
      global: [
        mayImpersonate('users groups', { resourceNames: ['mia', 'ops'] }),
        mayImpersonate('userextras/scopes', { apiGroups: ['authentication.k8s.io'], resourceNames: ['read'] }),
      ],
    });
    const mia = { 'impersonate-user': 'mia' };
    await askWho(caller, { ...mia, 'impersonate-group': 'ops', 'impersonate-extra-scopes': 'read' });
    await askWho(caller, { 'impersonate-user': 'noa' });
    await askWho(caller, { ...mia, 'impersonate-group': ['ops', 'system:masters'] });
    await askWho(caller, { ...mia, 'impersonate-uid': 'u-7' });
    await askWho(caller, { ...mia, 'impersonate-extra-scopes': ['read', 'write'] });
  },

  async 'impersonating a service account is a right in its namespace, not a right over users'(t) {
    const caller = await holderOf(t, { local: [mayImpersonate('serviceaccounts')], global: [mayImpersonate('users')] });
    await askWho(caller, { 'impersonate-user': `system:serviceaccount:${t.ns}:default` });
    await askWho(caller, { 'impersonate-user': 'system:serviceaccount:kube-system:default' });
  },

  async 'an OIDC token gives a prefixed user and prefixed groups'(t) {
    await askWho(t.as({ token: idToken({ teams: ['red', 'system:masters'] }) }));
    await askWho(t.as({ token: idToken({ teams: 'single', aud: ['other', 'harness'], jti: 'id-1' }) }));
  },

  async 'an OIDC token with a wrong audience, issuer, time, claim or signature is refused'(t) {
    const later = Math.floor(Date.now() / 1000) + 3600;
    for (const claims of [
      { aud: 'other' },
      { iss: `${ISSUER}/` },
      { exp: 1000 },
      { nbf: later },
      { tenant: 'green' },
      { tenant: undefined },
    ]) {
      await askWho(t.as({ token: idToken(claims) }));
    }
    await askWho(t.as({ token: idToken({}, generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey) }));
  },

  async 'an authority added to the client CA file is trusted without a restart'(t) {
    const authority = makeAuthority(t.server.dir, 'added-ca');
    const newcomer = visitor(t, issue(t.server.dir, 'newcomer', authority));
    await askWho(newcomer);
    appendFileSync(join(t.server.dir, 'client-authorities.crt'), readFileSync(authority.cert));
    await untilKnown(t, newcomer, 201, 90_000);
    await askWho(newcomer);
    await askWho(t.as({ user: 'carla' }));
  },

  async 'a renewed serving certificate is served without a restart, and open connections stay'(t) {
    const { dir, pki, port } = t.server;
    async function servedNames() {
      const socket = tls.connect({ host: '127.0.0.1', port, ca: readFileSync(pki.ca.cert) });
      await once(socket, 'secureConnect');
      const { subjectaltname } = socket.getPeerCertificate();
      socket.destroy();
      return subjectaltname;
    }
    t.record('before', await servedNames());
    const renewed = issue(dir, 'renewed', pki.ca, { hosts: ['IP:127.0.0.1', 'DNS:renewed.example'] });
    for (const part of ['key', 'cert']) copyFileSync(renewed[part], pki.serving[part]);
    await t.eventually('the new certificate is served', async () => (await servedNames()).includes('renewed'), 90_000);
    t.record('after', await servedNames());
    await t.get('/version', outcome);
  },
};
