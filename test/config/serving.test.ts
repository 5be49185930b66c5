import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, renameSync, symlinkSync } from 'node:fs';
import http2 from 'node:http2';
import { createConnection } from 'node:net';
import { connect } from 'node:tls';
import { expect, onTestFinished, test, vi } from 'vitest';
import { silentLogger } from '../../src/base/log/logger.ts';
import { createAuthority, issueCertificate } from '../../src/config/pki/certificates.ts';
import { TestClock } from '../support/clock.ts';
import { useFolder } from '../support/files.ts';
import { launch, ownServer } from '../support/server.ts';

const files = useFolder();
const ca = createAuthority('serving');

function pairFor(commonName, hosts = ['127.0.0.1']) {
  const { cert, key } = issueCertificate(ca, { commonName, hosts });
  return [files.write(`${commonName}.crt`, cert), files.write(`${commonName}.key`, key)];
}

const own = (flags, options) => ownServer({ flags, ...options });

async function handshake({ url }, options = {}) {
  const socket = connect({ host: '127.0.0.1', port: new URL(url).port, rejectUnauthorized: false, ...options });
  try {
    await once(socket, 'secureConnect');
    return {
      name: socket.getPeerCertificate().subject.CN,
      cipher: socket.getCipher().standardName,
      isTrusted: socket.authorized,
      protocol: socket.alpnProtocol,
    };
  } finally {
    socket.destroy();
  }
}

test('a certificate is reloaded after a link swap, and a half-written one is passed over', async () => {
  const [clock, error] = [new TestClock(), vi.fn()];
  const bundle = (name) =>
    pairFor(name)
      .map((path) => readFileSync(path, 'utf8'))
      .join('');
  const link = files.path('current.pem');
  function swap(name, text) {
    symlinkSync(files.write(name, text), `${link}.new`);
    renameSync(`${link}.new`, link);
  }
  swap('a.pem', `\uFEFF${bundle('first').replaceAll('\n', '\r\n')}`);
  const server = await own({ 'tls-cert-file': link, 'tls-private-key-file': link }, { clock, log: { ...silentLogger, error } });
  swap('b.pem', bundle('second').slice(0, 300));
  await expect.poll(() => clock.advance(1000) ?? error.mock.calls.length).toBe(1);
  expect((await handshake(server)).name).toBe('first');
  swap('c.pem', bundle('third'));
  await expect.poll(async () => clock.advance(1000) ?? (await handshake(server)).name).toBe('third');
});

test('SNI prefers exact names to wildcards, and given names to those in certificates', async () => {
  const pairs = [pairFor('own', ['a.example', 'b.example']).join(), `${pairFor('given')}:B.example,*.example`];
  const server = await own({ 'tls-sni-cert-key': pairs });
  const nameFor = async (servername) => (await handshake(server, { servername })).name;
  expect(await Promise.all(['a.example', 'b.example', 'c.example'].map(nameFor))).toEqual(['own', 'given', 'given']);
  expect(await nameFor('x.y.example')).toBe((await handshake(server)).name);
});

test('the server picks the protocol, and refuses a client that offers none of its own', async () => {
  const server = await own();
  const protocolFor = async (...ALPNProtocols) => (await handshake(server, { ALPNProtocols })).protocol;
  expect(await protocolFor('http/1.1', 'h2')).toBe('h2');
  expect(await protocolFor('spdy/3', 'http/1.1')).toBe('http/1.1');
  expect(await protocolFor()).toBe(false);
  await expect(protocolFor('spdy/3')).rejects.toThrow(/no application protocol/);
});

test('a connection that ends, breaks or sends no TLS before its handshake is closed', async () => {
  const server = await own();
  for (const leave of [(socket) => socket.end(), (socket) => socket.resetAndDestroy(), (socket) => socket.write('hello')]) {
    const socket = createConnection(new URL(server.url).port, '127.0.0.1').resume();
    await once(socket, 'connect');
    await once(leave(socket) && socket, 'close');
  }
  expect((await server.get('/livez')).status).toBe(200);
});

test('a client CA need not be a root', async () => {
  const authority = createAuthority('lower');
  // The first name in a certificate is its issuer's.
  const bytes = new X509Certificate(authority.cert).raw.toString('latin1').replace('lower', 'upper');
  const server = await own({
    'client-ca-file': files.write('lower.crt', `${new X509Certificate(Buffer.from(bytes, 'latin1'))}`),
  });
  expect((await server.as(issueCertificate(authority, { commonName: 'ann' })).get('/livez')).status).toBe(200);
  expect((await server.as({ user: 'ann' }).get('/version')).status).toBe(401);
});

test('versions and cipher suites are limited', async () => {
  const suite = 'TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384';
  const limited = await own({ 'tls-cipher-suites': [suite, 'TLS_RSA_WITH_RC4_128_SHA'] });
  expect((await handshake(limited, { maxVersion: 'TLSv1.2' })).cipher).toBe(suite);
  await expect(handshake(await own({ 'tls-min-version': 'VersionTLS13' }), { maxVersion: 'TLSv1.2' })).rejects.toThrow(
    /protocol version/,
  );
  const old = { minVersion: 'TLSv1', maxVersion: 'TLSv1', ciphers: 'DEFAULT:@SECLEVEL=0' };
  await expect(handshake(limited, old)).rejects.toThrow(/protocol version/);
  expect((await handshake(await own({ 'tls-min-version': 'VersionTLS10' }), old)).cipher).toMatch(/CBC_SHA$/);
});

test('without a certificate, a self-signed one is kept in --cert-dir', async () => {
  const flags = { 'tls-cert-file': '', 'tls-private-key-file': '', 'cert-dir': files.path('certs') };
  await own(flags);
  const trusted = readFileSync(files.path('certs/apiserver.crt'));
  expect((await handshake(await own(flags), { ca: trusted })).isTrusted).toBe(true);
});

test('CORS answers a preflight from an allowed origin before authentication, and HSTS is on every reply', async () => {
  const server = await own({
    'cors-allowed-origins': ['//a\\.example$'],
    'strict-transport-security-directives': ['max-age=1', 'preload'],
  });
  const from = (origin) => server.as({}).request('OPTIONS', '/api', { headers: { origin } });
  expect(await from('https://a.example')).toMatchObject({
    status: 204,
    headers: { 'access-control-allow-origin': 'https://a.example' },
  });
  const { status, headers } = await from('https://a.example.org');
  expect([status, headers['access-control-allow-origin'], headers['strict-transport-security']]).toEqual([
    403,
    undefined,
    'max-age=1; preload',
  ]);
});

test('--goaway-chance ends a connection gently', async () => {
  const session = http2.connect((await own({ 'goaway-chance': 0.02 })).url, { rejectUnauthorized: false });
  const random = vi.spyOn(Math, 'random').mockReturnValue(0.01);
  onTestFinished(() => random.mockRestore());
  const [[code], [headers]] = await Promise.all([
    once(session, 'goaway'),
    once(session.request({ ':path': '/livez' }).resume(), 'response'),
  ]);
  expect([code, headers[':status']]).toEqual([0, 200]);
});

test.each([
  [{ 'tls-cipher-suites': ['TLS_NOPE'] }, /no cipher suite "TLS_NOPE"/],
  [{ 'tls-cert-file': pairFor('x')[0], 'tls-private-key-file': pairFor('y')[1] }, /not the key of the certificate/],
  [{ 'client-ca-file': files.write('empty.crt', '') }, /--client-ca-file: .* no certificate/],
  [{ 'cors-allowed-origins': ['example.com'] }, /must pin the host/],
  [{ 'strict-transport-security-directives': ['forever'] }, /not "forever"/],
])('bad setting %# stops the start', async (flags, message) => {
  await expect(launch({ flags })).rejects.toThrow(message);
});
