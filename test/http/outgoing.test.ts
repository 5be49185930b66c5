// Calls that leave the server. Every name under .test here is only ever given to a proxy on loopback, and never looked up.
import { once } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import net from 'node:net';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { createAuthority, issueCertificate } from '../../src/config/pki/certificates.ts';
import { Client } from '../../src/http/client/client.ts';
import { CN, certificate, intermediate, nameOf, utf8 } from '../support/certificates.ts';
import { useFolder } from '../support/files.ts';
import { serveOutside } from '../support/outside.ts';
import { CONFIG_MAPS } from '../support/paths.ts';
import { ca, ownServer, useServer } from '../support/server.ts';

const api = useServer();
const files = useFolder();
afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

const base64 = (text) => Buffer.from(text).toString('base64');
const servingPair = (issuer, host = '127.0.0.1') => issueCertificate(issuer, { commonName: 'outside', hosts: [host] });
const refusal = ({ request, ...type }) => ({ ...type, response: { uid: request.uid, allowed: false, status: { code: 403 } } });

async function outside(answer, tls?) {
  const service = await serveOutside(answer, tls);
  onTestFinished(service.close);
  return service;
}

async function listen(server) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

/** 403 if a webhook that refuses everything was reached, and 201 if it failed open. */
async function createUnder(clientConfig) {
  const path = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
  const rules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }];
  const settings = { sideEffects: 'None', admissionReviewVersions: ['v1'], failurePolicy: 'Ignore' };
  await api.post(path, {
    metadata: { name: 'policy' },
    webhooks: [{ name: 'policy.example.test', clientConfig, rules, ...settings }],
  });
  const { status } = await api.post(`${CONFIG_MAPS}?dryRun=All`, { metadata: { name: 'one' } });
  await api.delete(`${path}/policy`);
  return status;
}

/** A server whose token webhook has this cluster and user. `ask` gives the status that a new token gets. */
async function withTokenWebhook(cluster, user = {}) {
  const kubeconfig = {
    'current-context': 'hook',
    contexts: [{ name: 'hook', context: { cluster: 'hook', user: 'hook' } }],
    clusters: [{ name: 'hook', cluster }],
    users: [{ name: 'hook', user }],
  };
  const server = await ownServer({ flags: { 'authentication-token-webhook-config-file': files.write('hook', kubeconfig) } });
  let count = 0;
  return async () => (await server.as({ token: `token-${++count}` }).get('/version')).status;
}
const KNOWN = { status: { authenticated: true, user: { username: 'known' } } };
const clusterOf = ({ url }, trusted = ca) => ({ server: url, 'certificate-authority-data': base64(trusted.cert) });

test.each(['SSL_CERT_FILE', 'SSL_CERT_DIR', 'NODE_EXTRA_CA_CERTS'])(
  'without a caBundle, %s says who is believed',
  async (name) => {
    const company = createAuthority('company');
    const [unknown, known] = await Promise.all([1, 2].map(() => outside(refusal, servingPair(company))));
    expect(await createUnder({ url: unknown.url })).toBe(201);
    const path = files.write('company.crt', company.cert);
    vi.stubEnv(name, name === 'SSL_CERT_DIR' ? files.folder : path);
    expect(await createUnder({ url: known.url })).toBe(403);
    expect(await createUnder({ url: known.url, caBundle: base64(ca.cert) })).toBe(201);
  },
);

test('a certificate for another host, or with only a common name, is not believed', async () => {
  vi.stubEnv('NO_PROXY', '*');
  for (const pair of [servingPair(ca, 'other.test'), certificate(ca, nameOf([CN, utf8('localhost')]))]) {
    const { port, caBundle, calls } = await outside(refusal, pair);
    expect([await createUnder({ url: `https://localhost:${port}`, caBundle }), calls]).toEqual([201, []]);
  }
});

async function startProxy(targetPort, scheme = 'http') {
  const seen = [];
  const server = scheme === 'https' ? https.createServer(servingPair(ca)) : http.createServer();
  server.on('connect', ({ url, headers }, near) => {
    seen.push([url, headers['proxy-authorization']]);
    if (!headers['proxy-authorization']) return near.end('HTTP/1.1 407 Who are you\r\n\r\n');
    near.write('HTTP/1.1 200 OK\r\n\r\n');
    near.pipe(net.connect(targetPort, '127.0.0.1').on('error', () => {})).pipe(near);
  });
  server.on('request', ({ url, headers }, response) => {
    seen.push([url, headers['proxy-authorization']]);
    response.end(JSON.stringify(KNOWN));
  });
  return { seen, address: `127.0.0.1:${await listen(server)}` };
}

test.each(['http', 'https'])('a webhook is reached through an %s proxy, which gets the password in its URL', async (scheme) => {
  const host = `${scheme}.example.test`;
  const { port, caBundle } = await outside(refusal, servingPair(ca, host));
  const { address, seen } = await startProxy(port, scheme);
  vi.stubEnv('NO_PROXY', 'elsewhere.test').stubEnv('SSL_CERT_FILE', files.write('proxy.crt', ca.cert));
  vi.stubEnv('HTTPS_PROXY', `${scheme}://${address}`);
  expect(await createUnder({ url: `https://${host}/`, caBundle })).toBe(201);
  vi.stubEnv('HTTPS_PROXY', `${scheme}://me:p%40ss@${address}`);
  expect(await createUnder({ url: `https://${host}/`, caBundle })).toBe(403);
  expect(seen.at(-1)).toEqual([`${host}:443`, `Basic ${base64('me:p@ss')}`]);
});

test('a plain webhook is reached through the proxy-url of its kubeconfig', async () => {
  const { address, seen } = await startProxy();
  const ask = await withTokenWebhook({ server: 'http://tokens.example.test/review', 'proxy-url': `http://me:pw@${address}` });
  expect(await ask()).toBe(200);
  expect(seen).toEqual([['http://tokens.example.test/review', `Basic ${base64('me:pw')}`]]);
});

test('a webhook is reached through a SOCKS proxy', async () => {
  const { port, caBundle } = await outside(refusal, servingPair(ca, 'socks.example.test'));
  const heard = [];
  const proxy = net.createServer(async (near) => {
    for (const reply of [
      [5, 2],
      [1, 0],
      [5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
    ]) {
      heard.push((await once(near, 'data'))[0].toString('latin1'));
      near.write(Buffer.from(reply));
    }
    near.pipe(net.connect(port, '127.0.0.1').on('error', () => {})).pipe(near);
  });
  vi.stubEnv('NO_PROXY', 'elsewhere.test').stubEnv('HTTPS_PROXY', `socks5://me:pw@127.0.0.1:${await listen(proxy)}`);
  expect(await createUnder({ url: 'https://socks.example.test/', caBundle })).toBe(403);
  expect(heard).toEqual(['\x05\x02\x00\x02', '\x01\x02me\x02pw', '\x05\x01\x00\x03\x12socks.example.test\x01\xbb']);
});

test.each([
  ['//validate-thing', '/validate-thing'],
  ['/a//b/../c/', '/a/c'],
  ['/a%20b', '/a%20b'],
  ['', '/'],
])("a webhook's path %s is called as %s, by the real server's name", async (written, called) => {
  const { url, caBundle, requests } = await outside(refusal);
  expect(await createUnder({ url: url + written, caBundle })).toBe(403);
  expect(requests).toMatchObject([{ url: `${called}?timeout=10s`, headers: { 'user-agent': 'kube-apiserver-admission' } }]);
});

const redirectTo = (location) => (_review, _request, response) => {
  response.setHeader('location', location);
  return 307;
};

test('a redirect that keeps the body is followed, and a token does not go with it to another origin', async () => {
  const moved = await outside(() => KNOWN);
  const first = await outside(redirectTo(moved.url));
  expect(await (await withTokenWebhook(clusterOf(first), { token: 'ours' }))()).toBe(200);
  expect([first, moved].map(({ requests }) => requests[0].headers.authorization)).toEqual(['Bearer ours', undefined]);
});

test('endless redirects are given up', async () => {
  const { url, caBundle, calls } = await outside(redirectTo('/again'));
  expect([await createUnder({ url, caBundle }), calls.length]).toEqual([201, 10]);
});

test('a CA file may hold only an intermediate', async () => {
  const middle = intermediate(ca, 'middle');
  const service = await outside(() => KNOWN, servingPair(middle));
  expect(await (await withTokenWebhook(clusterOf(service, middle)))()).toBe(200);
  expect(await (await withTokenWebhook(clusterOf(service, intermediate(ca, 'middle'))))()).toBe(401);
});

test('a rotated client certificate is shown from the next call on, once both of its files are there', async () => {
  const tls = { ...servingPair(ca), ca: ca.cert, requestCert: true };
  const service = await outside(() => KNOWN, tls);
  const [old, fresh] = ['old', 'fresh'].map((commonName) => issueCertificate(ca, { commonName }));
  const user = { 'client-certificate': files.write('client.crt', old.cert), 'client-key': files.write('client.key', old.key) };
  const ask = await withTokenWebhook(clusterOf(service), user);
  await ask();
  files.write('client.crt', fresh.cert);
  await ask();
  files.write('client.key', fresh.key);
  await ask();
  expect(service.requests.map(({ caller }) => caller)).toEqual(['old', 'old', 'fresh']);
});

test.each([{ token: 'ours' }, { username: 'me', password: 'pw' }])('%j is not sent without TLS', async (user) => {
  const received = {};
  const plain = http.createServer(({ headers }, response) => {
    Object.assign(received, headers);
    response.end(JSON.stringify(KNOWN));
  });
  expect(await (await withTokenWebhook({ server: `http://127.0.0.1:${await listen(plain)}` }, user))()).toBe(200);
  expect([received.authorization, received['user-agent']]).toEqual([undefined, expect.stringMatching(/^kube-apiserver\/v1\./)]);
});

test.each([502, 503])('a review that gets %i is asked again', async (status) => {
  const service = await outside(() => (service.calls.length === 1 ? status : KNOWN));
  expect(await (await withTokenWebhook(clusterOf(service)))()).toBe(200);
});

test('a review is asked again no sooner than Retry-After says', async () => {
  const moments = [];
  const service = await outside((_review, _request, response) => {
    response.setHeader('retry-after', '1');
    return moments.push(performance.now()) === 1 ? 503 : KNOWN;
  });
  expect(await (await withTokenWebhook(clusterOf(service)))()).toBe(200);
  expect(moments[1] - moments[0]).toBeGreaterThan(950);
});

/** A server with HTTP/2, as a kubelet is, whose replies never end. `link.isCut` makes it silent, with its connections open. */
async function startStreaming(settings = {}) {
  const streams = [];
  const server = http2.createSecureServer({ ...servingPair(ca), settings }).on('stream', (stream) => {
    streams.push(stream.on('error', () => {}));
    stream.respond();
    stream.write('first');
  });
  const port = await listen(server);
  const link = { isCut: false, count: 0 };
  const relay = net.createServer((near) => {
    const far = net.connect(port, '127.0.0.1').on('error', () => {});
    link.count++;
    near.on('data', (bytes) => link.isCut || far.write(bytes));
    far.on('data', (bytes) => link.isCut || near.write(bytes));
  });
  const to = { isSecure: true, host: '127.0.0.1', port: await listen(relay) };
  const client = new Client({ ca: ca.cert, offersHttp2: true });
  onTestFinished(() => client.close());
  return { link, streams, open: () => client.send(to, { method: 'GET', path: '/', signal: new AbortController().signal }) };
}

test('a stream lasts while its node answers pings, and is broken off when that falls silent', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  const { link, streams, open } = await startStreaming();
  const { body } = await open();
  for (let seconds = 0; seconds < 120; seconds += 14) {
    vi.advanceTimersByTime(14_000);
    // A reply that is asked for after a ping comes after its answer.
    (await open()).body.destroy();
  }
  expect([body.destroyed, streams[0].closed]).toEqual([false, false]);
  link.isCut = true;
  vi.advanceTimersByTime(43_000);
  await expect(body.toArray()).rejects.toThrow('broken off');
});

test('streams share a connection up to its limit, and then take another', async () => {
  const { link, open } = await startStreaming({ maxConcurrentStreams: 3 });
  await Promise.all(Array.from({ length: 7 }, open));
  expect(link.count).toBe(3);
});

test('a stream that is reset does not pass for a whole reply', async () => {
  const { streams, open } = await startStreaming();
  const { body } = await open();
  streams[0].session.destroy();
  await expect(body.toArray()).rejects.toThrow('broken off');
});
