// Just enough of HTTP upgrades, WebSocket (as a client) and SPDY/3.1 (as a kubelet) to see bytes pass through a server.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { constants, deflateRawSync, inflateSync } from 'node:zlib';
import { tool } from '../../../harness/servers.mjs';

export const asSpdy = (...protocols) => ({ upgrade: 'SPDY/3.1', 'x-stream-protocol-version': protocols });
export const asWebSocket = (protocol) => ({
  upgrade: 'websocket',
  'sec-websocket-version': '13',
  'sec-websocket-key': randomBytes(16).toString('base64'),
  'sec-websocket-protocol': protocol,
});

/** Asks for an upgrade over HTTP/1.1. Gives `{status, headers}` with either the refusal's `body` or the open connection. */
export function upgrade(t, method, path, headers, token = 'admin-token') {
  return new Promise((resolve, reject) => {
    const request = https.request(`${t.server.url}${path}`, {
      method,
      agent: false,
      ca: readFileSync(t.server.pki.ca.cert),
      headers: { connection: 'Upgrade', authorization: `Bearer ${token}`, ...headers },
    });
    t.defer(() => request.destroy());
    request.on('error', reject);
    request.on('response', async (response) =>
      resolve({ status: response.statusCode, headers: response.headers, body: await text(response).catch(() => '') }),
    );
    request.on('upgrade', (response, socket, head) => {
      const connection = { status: 101, headers: response.headers, socket, received: head, closed: false };
      socket.on('data', (chunk) => (connection.received = Buffer.concat([connection.received, chunk])));
      socket.on('close', () => (connection.closed = true)).on('error', () => {});
      t.defer(() => socket.destroy());
      resolve(connection);
    });
    request.end();
  });
}

/** Accepts an upgrade on a mock, choosing the first protocol offered. */
function acceptUpgrade({ headers }, socket) {
  const chosen = ['x-stream-protocol-version', 'sec-websocket-protocol']
    .filter((name) => headers[name])
    .map((name) => `${name}: ${headers[name].split(',')[0]}\r\n`);
  socket.write(
    `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: ${headers.upgrade}\r\n${chosen.join('')}\r\n`,
  );
}

/** Accepts an upgrade, says "hello ", answers in upper case, and hangs up after "bye". */
export function shout(request, socket) {
  acceptUpgrade(request, socket);
  socket.write('hello ');
  socket.on('data', (chunk) => socket[`${chunk}`.endsWith('bye') ? 'end' : 'write'](`${chunk}`.toUpperCase()));
}

/** Holds a conversation with `shout` through the server and records it. */
export async function recordConversation(t, connection) {
  const { status, headers, socket } = connection;
  t.record('handshake', {
    status,
    upgrade: headers.upgrade,
    protocol: headers['x-stream-protocol-version'] ?? headers['sec-websocket-protocol'],
  });
  await t.eventually('the greeting', () => connection.received.includes('hello'));
  socket.write('ping ');
  await t.eventually('the answer', () => connection.received.includes('PING'));
  socket.write('bye');
  await t.eventually('the end of the connection', () => connection.closed);
  t.record('heard', `${connection.received}`);
}

/** Sends one short binary WebSocket message. */
export function sendMessage({ socket }, ...parts) {
  const payload = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const mask = randomBytes(4);
  socket.write(
    Buffer.concat([Buffer.from([0x82, 0x80 | payload.length]), mask, payload.map((byte, index) => byte ^ mask[index % 4])]),
  );
}

/** The payloads of the data frames, of up to 64 KiB each, that a WebSocket has received so far. */
export function messagesOf({ received }) {
  const messages = [];
  for (let at = 0; at + 2 <= received.length; ) {
    const isLong = received[at + 1] === 126;
    const start = at + (isLong ? 4 : 2);
    if (start > received.length) break;
    const end = start + (isLong ? received.readUInt16BE(at + 2) : received[at + 1]);
    if (end <= received.length && (received[at] & 0x0f) < 8) messages.push(received.subarray(start, end));
    at = end;
  }
  return messages;
}

/** The text of each channel of a remote command; a message starts with its channel's number. */
export function channelsOf(connection) {
  const channels = {};
  for (const message of messagesOf(connection))
    if (message.length > 1) channels[message[0]] = (channels[message[0]] ?? '') + message.subarray(1);
  return channels;
}

let dictionary;

/** SPDY/3 compresses headers with a fixed dictionary of 1423 bytes, which is found inside kubectl. */
function headerDictionary() {
  if (dictionary) return dictionary;
  const program = readFileSync(tool('kubectl'));
  const start = program.indexOf('\0\0\0\x07options\0\0\0\x04head');
  dictionary = Buffer.from(program.subarray(start, start + 1423));
  return dictionary;
}

function frame(word, flags, payload) {
  const head = Buffer.alloc(8);
  head.writeUInt32BE(word);
  head.writeUInt32BE(flags * 2 ** 24 + payload.length, 4);
  return Buffer.concat([head, payload]);
}

/** Plays the kubelet's end of a remote command and returns the session. `onData(type, text, isLast, session)` hears the client's streams. */
export function serveSpdy(request, socket, onData) {
  const [SYN_STREAM, SYN_REPLY, PING] = [0x80030001, 0x80030002, 0x80030006];
  const flush = { finishFlush: constants.Z_SYNC_FLUSH };
  const types = new Map();
  let pending = Buffer.alloc(0);
  let headerBlocks = Buffer.alloc(0);
  const session = {
    types,
    send(type, data) {
      for (const [id, name] of types.entries()) if (name === type) socket.write(frame(id, 0, Buffer.from(data)));
    },
    finish: () => socket.end(Buffer.concat([...types.keys()].map((id) => frame(id, 1, Buffer.alloc(0))))),
  };

  function openStream(payload) {
    headerBlocks = Buffer.concat([headerBlocks, payload.subarray(10)]);
    const headers = inflateSync(headerBlocks, { dictionary: headerDictionary(), ...flush }).toString('latin1');
    const zlibHeader = Buffer.from(types.size === 0 ? [0x78, 0x9c] : []);
    types.set(payload.readUInt32BE(0), [...headers.matchAll(/streamtype.{4}([a-z]+)/gs)].at(-1)[1]);
    socket.write(
      frame(SYN_REPLY, 0, Buffer.concat([payload.subarray(0, 4), zlibHeader, deflateRawSync(Buffer.alloc(4), flush)])),
    );
  }

  acceptUpgrade(request, socket);
  socket.on('data', (chunk) => {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= 8 && pending.length >= 8 + pending.readUIntBE(5, 3)) {
      const [word, flags, payload] = [pending.readUInt32BE(0), pending[4], pending.subarray(8, 8 + pending.readUIntBE(5, 3))];
      pending = pending.subarray(8 + payload.length);
      try {
        if (word === SYN_STREAM) openStream(payload);
        else if (word === PING) socket.write(frame(PING, 0, payload));
        else if (types.has(word)) onData(types.get(word), `${payload}`, Boolean(flags & 1), session);
      } catch {
        socket.destroy(); // not SPDY: the case sees the connection end
      }
    }
  });
  return session;
}
