// Each bound of our HTTP/2, on a connection with no network under it.
import { expect, test } from 'vitest';
import { CODE, FLAG, FRAME, frame, headerFrames, MAX_WINDOW, SETTING, uint32 } from '../../src/http/h2/frames.ts';
import { encodeHeaders, HeaderDecoder } from '../../src/http/h2/hpack.ts';
import { STREAM_WINDOW } from '../../src/http/h2/inflow.ts';
import { block, head, integer, openWire, string, turn, WHOLE } from './wire.ts';

const GET = head('GET', '/');
const headers = (text, id = 1) => frame(FRAME.headers, WHOLE, id, text);
const post = (id = 1) => frame(FRAME.headers, FLAG.endHeaders, id, head('POST', '/'));
const settings = (id, value) => frame(FRAME.settings, 0, 0, `\0${String.fromCharCode(id)}${uint32(value)}`);
const PING = frame(FRAME.ping, 0, 0, '12345678');
const FULL = frame(FRAME.data, 0, 1, 'x'.repeat(16_384));
const [reset, closed] = ['reset', 'closed'].map((what) => (code) => `${what} ${code}`);
const remembered = (bytes) => `\x40${string('a')}${string('v'.repeat(bytes))}`;

test.each([
  ['a ping of the wrong size', frame(FRAME.ping, 0, 0, 'x'), closed(CODE.frameSize)],
  ['a reset of the wrong size', post() + frame(FRAME.reset, 0, 1, ''), closed(CODE.frameSize)],
  ['a window update of the wrong size', frame(FRAME.windowUpdate, 0, 0, 'x'), closed(CODE.frameSize)],
  ['a ping on a stream', frame(FRAME.ping, 0, 1, '12345678'), closed(CODE.protocol)],
  ['a push', frame(FRAME.pushPromise, 0, 1, uint32(2)), closed(CODE.protocol)],
  ['a reset of a stream that was never opened', frame(FRAME.reset, 0, 9, uint32(0)), closed(CODE.protocol)],
  ['a continuation of nothing', frame(FRAME.continuation, FLAG.endHeaders, 1, GET), closed(CODE.protocol)],
  [
    'a continuation on another stream',
    frame(FRAME.headers, 0, 1, '') + frame(FRAME.continuation, FLAG.endHeaders, 3, GET),
    closed(CODE.protocol),
  ],
  ['settings that are cut short', frame(FRAME.settings, 0, 0, 'x'), closed(CODE.frameSize)],
  ['33 settings', frame(FRAME.settings, 0, 0, `\0\x63${uint32(0)}`.repeat(33)), closed(CODE.frameSize)],
  ['a push setting of 2', settings(SETTING.enablePush, 2), closed(CODE.protocol)],
  ['a frame size of 16 MiB', settings(SETTING.maxFrameSize, 2 ** 24), closed(CODE.protocol)],
  ['a first window of 2 GiB', settings(SETTING.initialWindow, 2 ** 31), closed(CODE.flowControl)],
  ['a window that grows by nothing', frame(FRAME.windowUpdate, 0, 0, uint32(0)), closed(CODE.protocol)],
  ["a stream's window past 2 GiB", post() + frame(FRAME.windowUpdate, 0, 1, uint32(MAX_WINDOW)), reset(CODE.flowControl)],
  ['a body that fills its window', post() + FULL.repeat(STREAM_WINDOW / 16_384), undefined],
  ['a body past its window', post() + FULL.repeat(STREAM_WINDOW / 16_384 + 1), reset(CODE.flowControl)],
  [
    'padding past the window',
    post() + frame(FRAME.data, FLAG.padded, 1, `\xff${'\0'.repeat(255)}`).repeat(1025),
    reset(CODE.flowControl),
  ],
  ['data after the end', headers(GET) + frame(FRAME.data, 0, 1, 'x'), reset(CODE.streamClosed)],
  [
    'trailers that do not end the body',
    post() + frame(FRAME.headers, FLAG.endHeaders, 1, block([['a', 'b']])),
    reset(CODE.protocol),
  ],
  [
    'no method',
    headers(
      block([
        [':scheme', 'https'],
        [':path', '/'],
      ]),
    ),
    reset(CODE.protocol),
  ],
  ['a space in the method', headers(head('GET /x', '/')), reset(CODE.protocol)],
  [
    'no scheme',
    headers(
      block([
        [':method', 'GET'],
        [':path', '/'],
      ]),
    ),
    reset(CODE.protocol),
  ],
  ['an unknown pseudo-header', headers(head('GET', '/', [':status', '200'])), reset(CODE.protocol)],
  ['a late pseudo-header', headers(head('GET', '/', ['a', 'b'], [':authority', 'a'])), reset(CODE.protocol)],
  ['a second authority', headers(head('GET', '/', [':authority', 'a'], [':authority', 'b'])), reset(CODE.protocol)],
  ['a te other than trailers', headers(head('GET', '/', ['te', 'gzip'])), reset(CODE.protocol)],
  [
    'a bad name that comes back from the table',
    headers(`${GET}\x40${string('A')}${string('')}`) + headers(`${GET}\x7e${string('')}`, 3),
    reset(CODE.protocol),
    0,
  ],
  ['a table past its size', headers(integer(0x20, 0x1f, 4097) + GET), closed(CODE.compression)],
  ['a table that is resized late', headers(GET + integer(0x20, 0x1f, 0)), closed(CODE.compression)],
  ['an entry that has left the table', headers(`${GET}${remembered(3000)}${remembered(3000)}\xbf`), closed(CODE.compression)],
  ['a number without end', headers(`\x3f${'\x80'.repeat(5)}\0${GET}`), closed(CODE.compression)],
  ['a header that is cut short', headers(`${GET}\0${string('a')}\x05b`), closed(CODE.compression)],
  ['the end-of-string code', headers(`${GET}\0${string('a')}\x84\xff\xff\xff\xff`), closed(CODE.compression)],
  ['a whole byte of padding', headers(`${GET}\0${string('a')}\x82\x1f\xff`), closed(CODE.compression)],
  ['nothing but a byte of padding', headers(`${GET}\0${string('a')}\x81\xff`), closed(CODE.compression)],
  ['padding with zeros', headers(`${GET}\0${string('a')}\x81\x18`), closed(CODE.compression)],
  ['2,100 headers', headerFrames(1, GET + block(Array.from({ length: 2100 }, (_, n) => [`b-${n}`, 'x']))), undefined],
  [
    'headers that unpack past 1 MiB',
    headerFrames(1, `${GET}${block([['b', 'x'.repeat(200_000)]])}${remembered(4000)}${'\xbe'.repeat(300)}`),
    closed(CODE.calmDown),
  ],
])('%s', async (_, frames, expected, streams?) => {
  const wire = openWire();
  wire.send(frames);
  await wire.settle(20);
  expect([wire.objection(), wire.faults]).toEqual([expected, []]);
  if (streams !== undefined) expect(wire.streams).toHaveLength(streams);
});

test('what is not HTTP/2 is told so, and nothing after a breach is read', async () => {
  const stranger = openWire({ opening: `GET / HTTP/1.1\r\nHost: ab${headers(GET)}` });
  const breaker = openWire();
  breaker.send(frame(FRAME.ping, 0, 0, ''));
  await breaker.settle();
  breaker.send(frame(FRAME.headers, WHOLE, 1, '\xfe'));
  await breaker.settle();
  expect([stranger.objection(), stranger.streams]).toEqual([closed(CODE.protocol), []]);
  expect(breaker.socket.listenerCount('data')).toBe(0);
});

test('a stream cannot be opened again, or below a later one', async () => {
  const wire = openWire();
  wire.send(headers(GET, 3) + frame(FRAME.reset, 0, 3, uint32(0)) + headers(GET, 3) + headers(GET, 1));
  await wire.settle();
  expect(wire.streams.map(({ id }) => id)).toEqual([3]);
});

test('a flood of frames is taken a few at a time, and large headers count for more', async () => {
  const [pinged, loaded] = [openWire(), openWire()];
  await turn();
  pinged.send(PING.repeat(1000));
  loaded.send(Array.from({ length: 50 }, (_, n) => headers(`${GET}${remembered(4000)}${'\xbe'.repeat(30)}`, 2 * n + 1)).join(''));
  await new Promise(process.nextTick);
  expect(pinged.frames(FRAME.ping).length).toBeLessThanOrEqual(128);
  expect(loaded.streams.length).toBeLessThanOrEqual(5);
  await pinged.settle(20);
  expect([pinged.frames(FRAME.ping).length, loaded.streams.length]).toEqual([1000, 50]);
});

test('a client that does not read what it is owed is not heard', async () => {
  const wire = openWire();
  wire.isDeaf = true;
  wire.send(PING.repeat(20_000) + headers(GET));
  await wire.settle(200);
  expect([wire.streams, wire.socket.isPaused()]).toEqual([[], true]);
});

const sentOf = (wire) => wire.frames(FRAME.data).map(({ payload }) => payload.length);
const total = (sizes) => sizes.reduce((sum, size) => sum + size, 0);
const replyingWith = (bytes) => ({ onStream: (stream) => stream.send(200, {}, Buffer.alloc(bytes)) });

test.each([
  ["its stream's window", settings(SETTING.initialWindow, 1000), 1000],
  ["its connection's window", settings(SETTING.initialWindow, 500_000), 65_535],
  ['its end', settings(SETTING.initialWindow, 500_000) + frame(FRAME.windowUpdate, 0, 0, uint32(500_000)), 400_000],
])('a reply goes up to %s, in frames that any client takes', async (_, opening, bytes) => {
  const wire = openWire(replyingWith(400_000));
  wire.send(opening + headers(GET));
  await wire.settle();
  expect(total(sentOf(wire))).toBe(bytes);
  expect(Math.max(...sentOf(wire))).toBeLessThanOrEqual(16_384);
});

test('a client may send more only when its body has been taken', async () => {
  const wire = openWire();
  const granted = () => wire.frames(FRAME.windowUpdate).filter(({ id }) => id === 1).length;
  wire.send(post() + FULL.repeat(12));
  await wire.settle();
  const { input } = wire.streams[0];
  input.read(0);
  await wire.settle();
  expect(granted()).toBe(0);
  input.resume();
  await wire.settle();
  expect(granted()).toBe(1);
});

test('a connection that is closing takes no new stream, and an idle one is closed and then cut off', async () => {
  const [closing, idle] = [openWire(), openWire()];
  closing.send(post());
  await closing.settle();
  closing.connection.close();
  closing.send(post(3));
  for (const _check of [1, 2]) idle.connection.closeIfIdle();
  await closing.settle();
  expect([closing.streams.length, idle.objection(), idle.socket.destroyed]).toEqual([1, closed(CODE.none), false]);
  idle.connection.closeIfIdle();
  expect(idle.socket.destroyed).toBe(true);
});

test('the streams of a connection end with it', async () => {
  const ended = [];
  const wire = openWire({ onStream: (stream) => Object.assign(stream, { onClose: () => ended.push(stream.id) }) });
  wire.send(post(1) + post(3));
  await wire.settle();
  wire.socket.destroy();
  await wire.settle();
  expect(ended).toEqual([1, 3]);
});

test("a reply's header stays one header, whatever is in it", () => {
  const [, { value }] = new HeaderDecoder().decode(Buffer.from(encodeHeaders(200, { a: 'b\r\nc: \u0141' }), 'latin1'), 1000);
  expect(value).toBe('b??c: ?');
});
