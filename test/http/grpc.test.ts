// The gRPC client, against Node's HTTP/2 server.
import { once, setMaxListeners } from 'node:events';
import { createServer } from 'node:http2';
import { connect, createServer as createPlainServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { Connection } from '../../src/http/grpc/connection.ts';
import { PLAIN_SERVICE } from '../../src/http/grpc/plugin.ts';
import { Session } from '../../src/http/grpc/session.ts';
import { encodeFrame } from '../../src/http/grpc/wire.ts';

const caller = { signal: new AbortController().signal };
setMaxListeners(0, caller.signal);
const MIB = 1 << 20;

async function connectTo(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const connection = new Connection(`http://127.0.0.1:${server.address().port}`, {}, PLAIN_SERVICE);
  onTestFinished(() => {
    connection.destroy();
    server.close();
  });
  return connection;
}

function begin(stream, trailers = { 'grpc-status': '0' }) {
  stream.respond({ ':status': 200 }, { waitForTrailers: true });
  return stream.on('wantTrailers', () => stream.sendTrailers(trailers));
}

const echo = (stream) => stream.pipe(begin(stream));
const serverOf = (onStream, options = {}) =>
  createServer({ maxSessionMemory: 200, ...options }).on('stream', (stream, headers) =>
    onStream(
      stream.on('error', () => {}),
      headers,
    ),
  );
const serve = (onStream, options) => connectTo(serverOf(onStream, options));
const say = async (connection, text, method = '/Echo') => (await connection.call(method, { 1: text }, caller)).text(1);

test('messages larger than every window pass both ways, side by side', async () => {
  const connection = await serve(echo, { paddingStrategy: 1 });
  const sent = [20 * MIB, 70_000, 1].map((length, index) => Buffer.alloc(length, `message ${index}`));
  const replies = await Promise.all(sent.map((bytes) => connection.call('/Echo', { 1: bytes }, caller)));
  expect(replies.map((reply, index) => reply.bytes(1).equals(sent[index]))).toEqual([true, true, true]);
});

test.each([4096, 100, 0])(
  'each call has its headers, with a table of %d bytes and more methods than fit',
  async (headerTableSize) => {
    const reply = (stream, headers) => begin(stream.resume()).end(encodeFrame({ 1: `${headers[':path']} ${headers.te}` }));
    const connection = await serve(reply, { settings: { headerTableSize } });
    const methods = Array.from({ length: 300 }, (_, index) => `/Method${(index * index) % 199}`);
    const replies = await Promise.all(methods.map((method) => say(connection, 'a', method)));
    expect(replies).toEqual(methods.map((method) => `${method} trailers`));
  },
);

test("calls beyond the server's limit wait for their turn", async () => {
  const connection = await serve(echo, { settings: { maxConcurrentStreams: 2, initialWindowSize: 3 } });
  const texts = Array.from({ length: 20 }, (_, index) => `call ${index}`);
  expect(await Promise.all(texts.map((text) => say(connection, text)))).toEqual(texts);
});

test('a status, however long, a reset and a foreign reply each fail their call alone', async () => {
  const long = 'é~'.repeat(6000);
  const ways = {
    '/Status': (stream) => begin(stream, { 'grpc-status': '9', 'grpc-message': encodeURIComponent(long) }).end(),
    '/Early': (stream) =>
      stream.respond({ ':status': 200, 'grpc-status': '8', 'grpc-message': 'too large' }, { endStream: true }),
    '/Reset': (stream) => stream.close(2),
    '/Foreign': (stream) => begin(stream).end('<html>'),
    '/Echo': echo,
  };
  const connection = await serve((stream, headers) => ways[headers[':path']](stream));
  await expect(say(connection, 'a', '/Status')).rejects.toMatchObject({ code: 9, message: long });
  await expect(say(connection, 'a'.repeat(MIB), '/Early')).rejects.toMatchObject({ code: 8, message: 'too large' });
  await expect(say(connection, 'a', '/Reset')).rejects.toMatchObject({
    code: undefined,
    message: expect.stringMatching('reset'),
  });
  await expect(say(connection, 'a', '/Foreign')).rejects.toThrow('does not speak gRPC');
  expect(await say(connection, 'still here')).toBe('still here');
});

test('a caller that gives up cancels its call', async () => {
  const giving = new AbortController();
  let code: number | undefined;
  const connection = await serve((stream) => {
    stream.resume().on('close', () => (code = stream.rstCode));
    giving.abort();
  });
  await expect(connection.call('/Hang', {}, giving)).rejects.toThrow('did not answer in time');
  await expect.poll(() => code).toBe(8);
});

test('a server that goes away finishes what it has, and gets no more', async () => {
  const connection = await serve((stream) => {
    stream.session.goaway();
    echo(stream);
  });
  expect(await say(connection, 'last')).toBe('last');
  expect(connection.isOpen).toBe(false);
  await expect(say(connection, 'late')).rejects.toThrow('the connection was closed');
});

test('a broken connection, or one to something else, fails its calls', async () => {
  await expect(say(await serve((stream) => stream.session.destroy()), 'a')).rejects.toMatchObject({ code: undefined });
  const other = createPlainServer((socket) =>
    socket
      .on('error', () => {})
      .resume()
      .write('HTTP/1.1 400 Bad Request\r\n\r\n'),
  );
  await expect(say(await connectTo(other), 'a')).rejects.toThrow('does not speak HTTP/2');
});

test('a paused stream holds its server back, until it goes on', async () => {
  const connection = await serve((stream) => {
    begin(stream);
    for (let count = 0; count < 40; count++) stream.write(encodeFrame({ 1: Buffer.alloc(MIB) }));
  });
  let count = 0;
  const stream = connection.stream('/Flood', { onMessage: () => count++, onEnd() {} });
  stream.setPaused(true);
  await expect.poll(() => count, { timeout: 20_000 }).toBe(15);
  await sleep(100);
  expect(count).toBe(15);
  stream.setPaused(false);
  await expect.poll(() => count, { timeout: 20_000 }).toBe(40);
});

test('a connection that has used its last stream number finishes that call, and takes no other', async () => {
  const server = serverOf(echo);
  await connectTo(server);
  const headers = { ':method': 'POST', ':scheme': 'http', ':authority': 'localhost' };
  const session = new Session(connect(server.address().port, '127.0.0.1'), headers, 2 ** 31 - 1);
  onTestFinished(() => session.onBroken(undefined));
  const call = () => new Promise((onEnd) => session.send(session.open('/Echo', { onData() {}, onEnd }), encodeFrame({}), true));
  expect(await Promise.all([call(), call()])).toMatchObject([[{ name: 'grpc-status', value: '0' }], 'the connection was closed']);
});
