// HTTP/1.1 as proxies and odd clients send it. Node's parser treats much of this differently from release to release.
import { once } from 'node:events';
import tls from 'node:tls';
import { expect, onTestFinished, test, vi } from 'vitest';
import { issueCertificate } from '../../src/config/pki/certificates.ts';
import { ca, useServer } from '../support/server.ts';
import { CONFIG_MAPS, holdCreation, openRequests, own, sendRaw } from './support.ts';

const api = useServer({ flags: (write) => ({ 'token-auth-file': write('tokens', 't,admin,1,system:masters') }) });

const ADMIN = 'Authorization: Bearer t';
const OFFER = ['Connection: Upgrade', 'Upgrade: h2c'];
const DRY = `POST ${CONFIG_MAPS}?dryRun=All`;
const WHO = 'POST /apis/authentication.k8s.io/v1/selfsubjectreviews';
const WATCH = `GET ${CONFIG_MAPS}?watch=1`;

const message = (line, headers = [ADMIN], body = '') =>
  [`${line} HTTP/1.1`, 'Host: localhost', ...headers, '', body].join('\r\n');
function withBody(line, object, headers = [ADMIN]) {
  const body = JSON.stringify(object);
  return message(line, [...headers, 'Content-Type: application/json', `Content-Length: ${body.length}`], body);
}
function inChunks(line, object, headers = [ADMIN], coding = 'chunked') {
  const body = JSON.stringify(object);
  return message(line, [...headers, `Transfer-Encoding: ${coding}`], `${body.length.toString(16)}\r\n${body}\r\n0\r\n\r\n`);
}
const named = (name) => ({ metadata: { name } });

async function dial(options = {}) {
  const socket = tls.connect({ host: '127.0.0.1', port: Number(new URL(api.url).port), ca: ca.cert, ...options });
  onTestFinished(() => void socket.destroy());
  await once(
    socket.on('error', () => {}),
    'secureConnect',
  );
  return socket;
}

/** Sends the messages in one write, then a last one. Gives all that came back before the server closed. */
async function repliesTo(...messages) {
  const socket = await dial();
  socket.write(messages.join('') + message('GET /livez/none', [ADMIN, 'Connection: close']), 'latin1');
  return (await socket.toArray()).join('');
}
const statusesOf = async (...messages) =>
  [...(await repliesTo(...messages)).matchAll(/HTTP\/1\.1 (\d+) /g)].map(([, status]) => status).join(' ');

// A last 404 shows that the connection was still good.
test.each([
  ['an absolute target', message(`GET https://elsewhere.test${CONFIG_MAPS}?limit=1`), '200 404'],
  ['a question to the server as a whole', message('OPTIONS *', []), '200 404'],
  ['CONNECT', message('CONNECT elsewhere.test:443'), '400'],
  ['two hosts', message('GET /version', ['Host: other']), '400'],
  ['a host with a space', 'GET /version HTTP/1.1\r\nHost: a b\r\n\r\n', '400'],
  ['a body in chunks', inChunks(DRY, named('a')), '201 404'],
  ['a body in a coding that would not be undone', inChunks(DRY, named('a'), [ADMIN], 'gzip, chunked'), '501'],
  ['a broken chunk', message(DRY, [ADMIN, 'Transfer-Encoding: chunked'], 'no size\r\n'), '400'],
  ['a body with an offer to upgrade', withBody(DRY, named('a'), [ADMIN, ...OFFER]), '201'],
  ['chunks with an offer to upgrade', inChunks(DRY, named('a'), [ADMIN, ...OFFER]), '201'],
  ['an offer to upgrade that is not taken', message('GET /version', OFFER), '200'],
  ['an offer to upgrade behind a write', withBody(DRY, named('a')) + message('GET /version', OFFER), '201 200'],
  ['nonsense behind a write', `${withBody(DRY, named('a'))}nonsense\r\n\r\n`, '201 400'],
  [
    'a broken chunk behind a write',
    withBody(DRY, named('a')) + message(DRY, [ADMIN, 'Transfer-Encoding: chunked'], 'x\r\n'),
    '201 400',
  ],
  ['a request behind the last', withBody(DRY, named('a'), [ADMIN, 'Connection: close']), '201'],
  ['a client that waits to be asked for its body', withBody(DRY, named('a'), [ADMIN, 'Expect: 100-continue']), '100 201 404'],
  ['the same from a stranger', withBody(DRY, named('a'), ['Expect: 100-continue']), '403'],
  ['two tokens, of which the first counts', message(`GET ${CONFIG_MAPS}`, [ADMIN, 'Authorization: Bearer x']), '200 404'],
  ['three hundred requests', message('GET /livez').repeat(300), `${'200 '.repeat(300)}404`],
])('%s', async (_, sent, expected) => {
  expect(await statusesOf(sent)).toBe(expected);
});

test('pipelined requests are served in turn', async () => {
  const [get, remove] = ['GET', 'DELETE'].map((method) => message(`${method} ${CONFIG_MAPS}/turns`));
  expect(await statusesOf(withBody(`POST ${CONFIG_MAPS}`, named('turns')), get, remove, get)).toBe('201 200 200 404 404');
});

test.each([withBody, inChunks])('a dry-run delete that offers an upgrade deletes nothing', async (framed) => {
  await api.post(CONFIG_MAPS, named('kept'));
  expect(await statusesOf(framed(`DELETE ${CONFIG_MAPS}/kept`, { dryRun: ['All'] }, [ADMIN, ...OFFER]))).toBe('200');
  expect((await api.get(`${CONFIG_MAPS}/kept`)).status).toBe(200);
});

test.each([
  ['Content-Length: 5', ''],
  ['Content-Length: 5', 'ab'],
  ['Transfer-Encoding: chunked', '5\r\nab'],
  ['Transfer-Encoding: chunked', 'no size\r\n'],
])('a stranger whose upgrade has %s and then %j is refused', async (framing, body) => {
  const socket = await dial();
  socket.write(message(`GET ${CONFIG_MAPS}`, ['Connection: Upgrade', 'Upgrade: websocket', framing], body));
  expect((await socket.toArray()).join('')).toMatch(/^HTTP\/1\.1 40[03] /);
});

test.each([1100, 2100, 40_000])('impersonation counts after %i other headers', async (count) => {
  const filler = Array.from({ length: count }, (_, index) => `B-${index}: x`);
  expect(await repliesTo(withBody(WHO, {}, [ADMIN, ...filler, 'Impersonate-User: guest']))).toContain('"username":"guest"');
});

test('an impersonated extra with a broken escape keeps its key', async () => {
  const headers = [ADMIN, 'Impersonate-User: a', 'Impersonate-Extra-A%2Fb: 1', 'Impersonate-Extra-%zz%41: 2'];
  expect(await repliesTo(withBody(WHO, {}, headers))).toContain('"extra":{"a/b":["1"],"%zz%41":["2"]}');
});

test('requests behind a watch do not begin, and end with their connection', async () => {
  const server = await own();
  const raw = await sendRaw(server, WATCH);
  raw.socket.write(withBody(`POST ${CONFIG_MAPS}`, named('never'), []) + message(WATCH, OFFER));
  await expect.poll(() => raw.text).toContain('HTTP/1.1 200');
  expect(await openRequests(server)).toBe(1);
  raw.socket.destroy();
  await vi.waitFor(async () => expect(await openRequests(server)).toBe(0));
  expect((await server.get(`${CONFIG_MAPS}/never`)).status).toBe(404);
});

test('a client that sends far ahead of its replies is made to wait', async () => {
  const server = await own();
  const hold = holdCreation(server);
  const body = JSON.stringify(named('held'));
  const raw = await sendRaw(server, `POST ${CONFIG_MAPS}`, `Content-Length: ${body.length}\r\n`);
  raw.socket.write(body);
  await hold.arrived;
  const request = message('GET /livez', [`Padding: ${'x'.repeat(200_000)}`]);
  let sent = 0;
  // It stops at the first write that the server has not taken after many of its own turns.
  for (let isTaken = true; isTaken && sent < 400; sent++) {
    isTaken = false;
    raw.socket.write(request, () => (isTaken = true));
    for (let turn = 0; turn < 50 && !isTaken; turn++) await server.get('/livez');
  }
  expect(sent).toBeLessThan(400);
  hold.release();
  await expect.poll(() => raw.text.split('HTTP/1.1 20').length - 1, { timeout: 20_000 }).toBe(sent + 1);
});

test('a TLS session cannot be renegotiated', async () => {
  const socket = await dial({ maxVersion: 'TLSv1.2', ...issueCertificate(ca, { commonName: 'dana' }) });
  const outcome = await new Promise((resolve) => {
    socket.on('close', () => resolve('refused')).resume();
    socket.on('error', () => resolve('refused')).renegotiate({}, (error) => resolve(error ? 'refused' : 'renegotiated'));
  });
  expect(outcome).toBe('refused');
});

test('a TLS session cannot be resumed', async () => {
  const first = await dial(issueCertificate(ca, { commonName: 'dana' }));
  const sessions = [];
  first.on('session', (session) => sessions.push(session)).write(message('GET /livez', ['Connection: close']));
  await first.toArray();
  expect((await dial({ session: sessions[0] })).isSessionReused()).toBe(false);
});
