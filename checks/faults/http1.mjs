// Raw HTTP/1.1 requests, for what an ordinary client would not send or would not leave unread.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';

/** Sends a request's head on a new connection, which the drill closes at its end. Nothing is read until the caller reads. */
function open(drill, identity, method, path, extraHeaders = '') {
  const { port, pki } = drill.server;
  const socket = tls.connect({ host: '127.0.0.1', port, ca: readFileSync(pki.ca.cert), ALPNProtocols: ['http/1.1'] });
  socket.on('error', () => {}); // callers see the close that follows
  const authorization = identity.token ? `Authorization: Bearer ${identity.token}\r\n` : '';
  socket.write(`${method} ${path} HTTP/1.1\r\nHost: 127.0.0.1\r\n${authorization}${extraHeaders}\r\n`);
  drill.own({ close: () => socket.destroy() });
  return socket;
}

export const rawGet = (drill, identity, path, extraHeaders) => open(drill, identity, 'GET', path, extraHeaders);

/** Resolves to the reply's status, or to 'closed' when the server hung up without one. */
export function statusOf(socket) {
  return new Promise((resolve) => {
    socket.once('data', (bytes) => {
      resolve(Number(bytes.toString('latin1', 9, 12)));
      socket.destroy();
    });
    socket.once('close', () => resolve('closed'));
  });
}

/** Asks to upgrade the connection, and sends `rest` after the head. Resolves as `statusOf` does, or to 'no reply' after a second. */
export function rawUpgrade(drill, identity, { method = 'GET', path, protocol = 'websocket', framing, rest = '' }) {
  const socket = open(
    drill,
    identity,
    method,
    path,
    `Connection: Upgrade\r\nUpgrade: ${protocol}\r\n${framing ? `${framing}\r\n` : ''}`,
  );
  socket.write(rest);
  return Promise.race([statusOf(socket), sleep(1000, 'no reply')]).finally(() => socket.destroy());
}

/** Sends a create without its last byte. Returns a function that sends that byte and resolves as `statusOf` does. */
export function slowCreate(drill, path, object) {
  const body = Buffer.from(JSON.stringify(object));
  const socket = open(
    drill,
    drill.operator,
    'POST',
    path,
    `Content-Type: application/json\r\nContent-Length: ${body.length}\r\n`,
  );
  const status = statusOf(socket);
  socket.write(body.subarray(0, -1));
  return () => {
    socket.write(body.subarray(-1));
    return status;
  };
}
