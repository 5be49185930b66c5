// A gRPC server on a Unix socket, for the plugins and stores that a server under test calls.
import { once } from 'node:events';
import { createServer } from 'node:http2';
import { encodeFrame, Fields } from '../../src/http/grpc/wire.ts';

/**
 * `methods` are by the end of their path. Each gets every request message, with `{ path, send, stream }`. What it returns
 * is sent and ends the call, and what it throws is the call's error.
 */
export async function serveGrpc(socket, methods) {
  const sessions = new Set();
  const server = createServer().on('session', (session) => sessions.add(session));
  server.on('stream', (stream, headers) => {
    let trailers = { 'grpc-status': '0' };
    stream.on('error', () => {}).respond({ ':status': 200, 'content-type': 'application/grpc' }, { waitForTrailers: true });
    stream.on('wantTrailers', () => stream.sendTrailers(trailers));
    const path = headers[':path'];
    const call = { path, stream, send: (message) => stream.writable && stream.write(encodeFrame(message)) };
    async function handle(request) {
      try {
        const reply = await methods[path.split('/').at(-1)](request, call);
        if (reply && stream.writable) stream.end(encodeFrame(reply));
      } catch (error) {
        trailers = { 'grpc-status': String(error.code ?? 2), 'grpc-message': encodeURIComponent(error.message) };
        stream.end();
      }
    }
    let unread = Buffer.alloc(0);
    stream.on('data', (chunk) => {
      unread = Buffer.concat([unread, chunk]);
      while (unread.length >= 5 && unread.length >= 5 + unread.readUInt32BE(1)) {
        const end = 5 + unread.readUInt32BE(1);
        void handle(new Fields(unread.subarray(5, end)));
        unread = unread.subarray(end);
      }
    });
  });
  await once(server.listen(socket), 'listening');
  return async () => {
    for (const session of sessions) session.destroy();
    await new Promise((closed) => server.close(closed));
  };
}
