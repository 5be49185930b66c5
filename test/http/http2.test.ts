// HTTP/2 itself: through Node's client for what clients do, and through bare frames for what they must not.

import { once } from 'node:events';
import http2 from 'node:http2';
import tls from 'node:tls';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CODE, FLAG, FRAME, frame, uint32 } from '../../src/http/h2/frames.ts';
import { HeaderDecoder } from '../../src/http/h2/hpack.ts';
import { Inflow, STREAM_WINDOW } from '../../src/http/h2/inflow.ts';
import { configMaps } from '../rest/objects.ts';
import { ca, useServer } from '../support/server.ts';
import { block, head as plainHead, WHOLE } from './wire.ts';

const api = useServer({
  flags: (write) => ({ 'http2-max-streams-per-connection': 10, 'token-auth-file': write('tokens', 't,admin,1,system:masters') }),
});

const head = (method, path, ...more) => plainHead(method, path, ['authorization', 'Bearer t'], ...more);
const get = (id, ...more) => frame(FRAME.headers, WHOLE, id, head('GET', '/livez', ...more));
const post = (id, path, ...more) => frame(FRAME.headers, FLAG.endHeaders, id, head('POST', path, ...more));

async function dial() {
  const socket = tls.connect({ port: Number(new URL(api.url).port), host: '127.0.0.1', ca: ca.cert, ALPNProtocols: ['h2'] });
  await once(socket, 'secureConnect');
  socket.write(`PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n${frame(FRAME.settings, 0, 0, '')}`, 'latin1');
  return socket;
}

/** Sends frames, and tells the first thing that comes of them: a status, a reset, or the end of the connection. */
async function outcomeOf(frames) {
  const socket = await dial();
  socket.write(frames, 'latin1');
  let bytes = Buffer.alloc(0);
  for await (const chunk of socket) {
    for (bytes = Buffer.concat([bytes, chunk]); bytes.length >= 9 && bytes.length >= 9 + bytes.readUIntBE(0, 3); ) {
      const [type, payload] = [bytes[3], bytes.subarray(9, 9 + bytes.readUIntBE(0, 3))];
      if (type === FRAME.headers) return new HeaderDecoder().decode(payload, 100_000)[0].value;
      if (type === FRAME.reset) return `reset ${payload.readUInt32BE(0)}`;
      if (type === FRAME.goAway) return `closed ${payload.readUInt32BE(4)}`;
      bytes = bytes.subarray(9 + payload.length);
    }
  }
}

const CREATE = `${configMaps('default')}?dryRun=All`;
const BODY = '{"metadata":{"name":"a"}}';
const [reset, closed] = ['reset', 'closed'].map((what) => (code) => `${what} ${code}`);

test.each([
  ['a plain request', get(1), '200'],
  [
    'padding and a priority',
    frame(FRAME.headers, WHOLE | FLAG.padded | FLAG.priority, 1, `\x02\0\0\0\0\0${head('GET', '/livez')}\0\0`),
    '200',
  ],
  [
    'headers in two frames',
    frame(FRAME.headers, FLAG.endStream, 1, '') + frame(FRAME.continuation, FLAG.endHeaders, 1, head('GET', '/livez')),
    '200',
  ],
  ['a frame of an unknown type', frame(99, 0, 0, 'x') + get(1), '200'],
  ['a header named like a member of every object', get(1, ['__proto__', 'x'], ['constructor', 'y']), '200'],
  [
    'a body byte by byte, and trailers',
    post(1, CREATE) +
      [...BODY.padEnd(300)].map((byte) => frame(FRAME.data, 0, 1, byte)).join('') +
      frame(FRAME.headers, WHOLE, 1, block([['a', 'b']])),
    '201',
  ],
  [
    'a body shorter than its length',
    post(1, CREATE, ['content-length', '99']) + frame(FRAME.data, FLAG.endStream, 1, BODY),
    reset(CODE.protocol),
  ],
  [
    'a body longer than its length',
    post(1, CREATE, ['content-length', '2']) + frame(FRAME.data, 0, 1, BODY),
    reset(CODE.protocol),
  ],
  ['two lengths', post(1, CREATE, ['content-length', '2'], ['content-length', '3']), reset(CODE.protocol)],
  ['a line break in a header', get(1, ['audit-id', 'a\r\nb: c']), reset(CODE.protocol)],
  ['an upper-case header', get(1, ['Impersonate-User', 'a']), reset(CODE.protocol)],
  ['transfer-encoding', get(1, ['transfer-encoding', 'chunked']), reset(CODE.protocol)],
  ['a second path', get(1, [':path', '/']), reset(CODE.protocol)],
  ['a space in the path', frame(FRAME.headers, WHOLE, 1, head('GET', '/a b')), reset(CODE.protocol)],
  ['too many streams', Array.from({ length: 11 }, (_, n) => post(2 * n + 1, CREATE)).join(''), reset(CODE.refused)],
  ['an even stream', get(2), closed(CODE.protocol)],
  ['data before headers', frame(FRAME.data, 0, 1, 'x'), closed(CODE.protocol)],
  ['a frame inside a header block', frame(FRAME.headers, 0, 1, '') + get(3), closed(CODE.protocol)],
  [
    'a header block without end',
    frame(FRAME.headers, 0, 1, '') + frame(FRAME.continuation, 0, 1, '').repeat(120_000),
    closed(CODE.calmDown),
  ],
  ['too many headers', frame(FRAME.headers, WHOLE, 1, '\x82'.repeat(5000)), closed(CODE.calmDown)],
  [
    'a small block that unpacks to much',
    frame(FRAME.headers, WHOLE, 1, `${head('GET', '/livez')}\x40\x01a\x7e${'v'.repeat(126)}${'\xbe'.repeat(2000)}`),
    closed(CODE.calmDown),
  ],
  ['a client that waits to be asked for its body', post(1, CREATE, ['expect', '100-continue']), '100'],
  ['the same, for a request that is refused', post(1, '/api/v1/nothing', ['expect', '100-continue']), '404'],
  ['a frame size below the least', frame(FRAME.settings, 0, 0, `\0\x05${uint32(1)}`), closed(CODE.protocol)],
  ['an unknown table entry', frame(FRAME.headers, WHOLE, 1, '\xfe'), closed(CODE.compression)],
  ['more padding than payload', frame(FRAME.headers, WHOLE | FLAG.padded, 1, '\x09'), closed(CODE.protocol)],
  ['a frame over 16 KiB', frame(FRAME.data, 0, 1, 'x'.repeat(16_385)), closed(CODE.frameSize)],
  ['a window past 2 GiB', frame(FRAME.windowUpdate, 0, 0, uint32(2 ** 31 - 1)), closed(CODE.flowControl)],
])('%s', async (_, frames, expected) => {
  expect(await outcomeOf(frames)).toBe(expected);
});

test('a body that is broken off is not stored, although what came of it is valid', async () => {
  const path = configMaps(await api.namespace());
  const brokenOff = post(1, path) + frame(FRAME.data, 0, 1, BODY) + frame(FRAME.reset, 0, 1, uint32(CODE.none));
  expect(await outcomeOf(brokenOff + get(3))).toBe('200');
  expect((await api.post(path, BODY)).status).toBe(201);
});

test('any header comes back as it was sent, through the Huffman code and the table', async () => {
  const unit = fc
    .integer({ min: 0x21, max: 0xff })
    .filter((code) => code !== 0x7f)
    .map(String.fromCharCode);
  // Common letters make the client choose the Huffman code.
  const ids = fc.array(
    fc.string({ unit, maxLength: 40 }).map((text) => text.padEnd(text.length * 9 + 1, 'e')),
    { maxLength: 8 },
  );
  const property = fc.asyncProperty(ids, async (sent) => {
    for (const id of [...sent, ...sent]) expect((await api.get('/livez', { 'audit-id': id })).headers['audit-id']).toBe(id);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test('large bodies pass both ways at once, for a client with a small window and no header table', async () => {
  const path = configMaps(await api.namespace());
  const session = http2.connect(api.url, { ca: ca.cert, settings: { initialWindowSize: 3000, headerTableSize: 0 } });
  async function echo(name) {
    const stream = session.request({
      ':method': 'POST',
      ':path': path,
      authorization: 'Bearer t',
      'audit-id': name.repeat(30_000),
    });
    stream.end(JSON.stringify({ metadata: { name }, data: { key: name.repeat(600_000) } }));
    const [[headers], chunks] = await Promise.all([once(stream, 'response'), stream.toArray()]);
    return headers['audit-id'] === name.repeat(30_000) && JSON.parse(Buffer.concat(chunks)).data.key === name.repeat(600_000);
  }
  expect(await Promise.all([...'abc'].map(echo))).toEqual([true, true, true]);
  session.destroy();
});

test('a body of tiny frames waits in few pieces for a slow reader, and all of it arrives in order', async () => {
  let window = STREAM_WINDOW;
  const inflow = new Inflow(undefined, (bytes) => (window += bytes));
  const body = Buffer.from(Array.from({ length: 2 * STREAM_WINDOW }, (_, at) => at % 251));
  let sent = 0;
  function send() {
    for (; window > 0 && sent < body.length; window--) inflow.add(body.subarray(sent, ++sent), 1, sent === body.length);
  }
  const chunks = [];
  const { readable } = inflow;
  readable.on('data', (chunk) => {
    chunks.push(chunk);
    readable.pause();
  });
  while (!readable.readableEnded) {
    send();
    readable.resume();
    await new Promise(setImmediate);
  }
  expect(chunks.length).toBeLessThan(20);
  expect(Buffer.concat(chunks).equals(body)).toBe(true);
});

test('no sequence of frames does more than end its own connection', async () => {
  const payload = fc.oneof(
    fc.string({ unit: fc.nat(255).map(String.fromCharCode) }),
    fc.constantFrom(head('POST', CREATE), BODY, uint32(1)),
  );
  const frames = fc.array(fc.tuple(fc.nat(9), fc.constantFrom(0, 1, 4, 5, 8, 44), fc.constantFrom(0, 1, 3), payload));
  const property = fc.asyncProperty(frames, async (sent) => {
    const outcome = await outcomeOf(post(1, CREATE) + sent.map((parts) => frame(...parts)).join('') + get(5));
    expect(outcome).toMatch(/^([24]\d\d|(reset|closed) (?!2$)\d+)$/);
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test('events that a client has no room for yet are neither lost nor reordered by those that follow', async () => {
  const path = configMaps(await api.namespace());
  const session = http2.connect(api.url, { ca: ca.cert, settings: { initialWindowSize: 50 } });
  const watch = session.request({ ':path': `${path}?watch=1&timeoutSeconds=1`, authorization: 'Bearer t' });
  await once(watch, 'response');
  const names = [...'abcde'];
  for (const name of names) await api.post(path, { metadata: { name } });
  const lines = (await watch.toArray()).join('').trim().split('\n');
  session.destroy();
  expect(lines.map((line) => JSON.parse(line).object.metadata.name)).toEqual(names);
});
