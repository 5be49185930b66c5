// What the harness's JSON client does not speak: the protobuf wire format, HTTP/1.1 and WebSocket.
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';

export const PROTOBUF = 'application/vnd.kubernetes.protobuf';
const MAGIC = Buffer.from('k8s\0');

function varint(number) {
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(number));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Buffer.from([...bytes, Number(rest)]);
}

/** Encodes `[field number, value]` pairs. A value is an integer, text, bytes or a nested list of pairs. */
function encode(pairs) {
  return Buffer.concat(
    pairs.flatMap(([number, value]) => {
      if (typeof value === 'number' || typeof value === 'bigint') return [varint(number * 8), varint(value)];
      const bytes = Array.isArray(value) ? encode(value) : Buffer.from(value);
      return [varint(number * 8 + 2), varint(bytes.length), bytes];
    }),
  );
}

/** One level of a message as `[field number, bigint or bytes]` pairs. */
function decode(bytes) {
  let at = 0;
  function read() {
    let value = 0n;
    for (let shift = 0n; ; shift += 7n) {
      value |= BigInt(bytes[at] & 127) << shift;
      if (bytes[at++] < 128) return value;
    }
  }
  const pairs = [];
  while (at < bytes.length) {
    const tag = Number(read());
    const value = read();
    pairs.push([tag >> 3, tag % 8 === 0 ? value : bytes.subarray(at, at + Number(value))]);
    if (tag % 8 !== 0) at += Number(value);
  }
  return pairs;
}

export const repeated = (bytes, number) =>
  decode(bytes)
    .filter(([found]) => found === number)
    .map(([, value]) => value);
export const field = (bytes, ...numbers) => numbers.reduce((node, number) => node && repeated(node, number)[0], bytes);
export const wrap = (apiVersion, kind, pairs) =>
  Buffer.concat([
    MAGIC,
    encode([
      [
        1,
        [
          [1, apiVersion],
          [2, kind],
        ],
      ],
      [2, pairs],
    ]),
  ]);

export function unwrap(bytes) {
  const envelope = bytes.subarray(4);
  const type = [1, 2].map((number) => field(envelope, 1, number)).join(' ');
  return { magic: bytes.toString('hex', 0, 4), type, raw: field(envelope, 2) };
}

/** Reply options that record an object's envelope, its name and a hash of everything but its metadata. */
export const protobufSummary = {
  pick(_body, { bytes }) {
    const { raw, ...envelope } = unwrap(bytes);
    const content = encode(decode(raw).filter(([number]) => number !== 1));
    return {
      ...envelope,
      name: String(field(raw, 1, 1)),
      content: createHash('sha256').update(content).digest('hex').slice(0, 16),
    };
  },
};

/** Splits a protobuf watch into its length-prefixed events. */
export function protobufEvents(bytes) {
  const found = [];
  for (let at = 0; at < bytes.length; ) {
    const frame = bytes.subarray(at + 4, at + 4 + bytes.readUInt32BE(at));
    at += 4 + frame.length;
    found.push({ event: String(field(frame, 1)), ...protobufSummary.pick('', { bytes: field(frame, 2, 1) }) });
  }
  return found;
}

function openHttp1(t, method, path, headers) {
  const { ca, admin } = t.server.pki;
  const tls = {
    ca: readFileSync(ca.cert),
    cert: readFileSync(admin.cert),
    key: readFileSync(admin.key),
    ALPNProtocols: ['http/1.1'],
  };
  const request = https.request(t.server.url + path, { method, headers, agent: false, ...tls }).on('error', () => {});
  t.defer(() => request.destroy());
  return request;
}

/** Sends an HTTP/1.1 request, one chunk per entry of `chunks`, and reads the whole reply. */
export async function http1(t, method, path, { headers, chunks = [] } = {}) {
  const request = openHttp1(t, method, path, headers);
  for (const chunk of chunks) request.write(chunk);
  const [response] = await once(request.end(), 'response');
  return { status: response.statusCode, headers: response.headers, text: Buffer.concat(await response.toArray()).toString() };
}

/** Opens a WebSocket and reads its first `count` data frames as `{opcode, payload}`. */
export async function webSocketFrames(t, path, count, headers) {
  const handshake = { connection: 'Upgrade', upgrade: 'websocket', 'sec-websocket-version': '13', origin: t.server.url };
  const request = openHttp1(t, 'GET', path, {
    ...handshake,
    'sec-websocket-key': randomBytes(16).toString('base64'),
    ...headers,
  });
  const [response, socket, head] = await Promise.race([once(request.end(), 'upgrade'), once(request, 'response')]);
  if (!socket) throw new Error(`the upgrade was refused with ${response.statusCode}`);
  t.defer(() => socket.destroy());
  socket.setTimeout(10_000, () => socket.destroy(new Error('the WebSocket went silent')));

  const chunks = socket[Symbol.asyncIterator]();
  let buffered = head;
  async function read(length) {
    while (buffered.length < length) buffered = Buffer.concat([buffered, (await chunks.next()).value]);
    const bytes = buffered.subarray(0, length);
    buffered = buffered.subarray(length);
    return bytes;
  }
  const frames = [];
  while (frames.length < count) {
    const [flags, shortLength] = await read(2);
    const payload = await read(shortLength === 126 ? (await read(2)).readUInt16BE() : shortLength);
    if ((flags & 15) < 8) frames.push({ opcode: flags & 15, payload });
  }
  return frames;
}
