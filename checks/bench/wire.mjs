// An HTTP/2 client for making load. It shares the cores with the server, and node:http2 would cost about as much
// per request as a fast server does, so this one sends pre-encoded requests and reads only statuses and lengths.
import { readFileSync } from 'node:fs';
import tls from 'node:tls';
import { FIRST_DYNAMIC_INDEX, indexed, literal, NAME, StatusReader } from './hpack.mjs';

export const JSON_TYPE = 'application/json';
export const PROTOBUF_TYPE = 'application/vnd.kubernetes.protobuf';

const FRAME = { data: 0, headers: 1, reset: 3, settings: 4, ping: 6, goAway: 7, windowUpdate: 8, continuation: 9 };
const FLAG = { endStream: 1, ack: 1, endHeaders: 4, padded: 8 };
const SETTING = { enablePush: 2, initialWindow: 4 };
const FRAME_HEAD = 9;
const MAX_FRAME = 16_384;
const DEFAULT_WINDOW = 65_535;
const STREAM_WINDOW = 4 << 20; // both windows as in client-go
const CONNECTION_WINDOW = 1 << 30;
const EMPTY = Buffer.alloc(0);

const readBuffer = Buffer.allocUnsafe(1 << 16); // shared by all connections, so what is kept must be copied
const secureContexts = new WeakMap();

/** Encodes a request once, for `Wire.send`. An object `body` is sent as JSON. */
export function prepare(method, path, { body, type = JSON_TYPE, accept = JSON_TYPE } = {}) {
  const bytes =
    body === undefined || Buffer.isBuffer(body) ? body : Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
  const bodyHeaders = bytes ? [literal(NAME.contentType, type), literal(NAME.contentLength, bytes.length)] : [];
  return {
    title: `${method} ${path}`,
    pseudoHeaders: Buffer.concat([literal(NAME.method, method), literal(NAME.scheme, 'https'), literal(NAME.path, path)]),
    headers: Buffer.concat([literal(NAME.accept, accept), ...bodyHeaders]),
    body: bytes,
  };
}

function uint32(value) {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

const setting = (id, value) => Buffer.concat([Buffer.from([0, id]), uint32(value)]);

export class Wire {
  #socket;
  #onSettings;
  #failure;
  #streams = new Map();
  #nextId = 1;
  #statuses = new StatusReader();
  #fixedHeaders;
  #fixedHeadersByIndex;
  #outgoing = [];
  #uploads = [];
  #sendWindow = DEFAULT_WINDOW;
  #initialSendWindow = DEFAULT_WINDOW;
  #unacknowledged = 0;
  #leftover = EMPTY;
  #headerBlock = EMPTY;
  #data = { left: 0, stream: undefined, isLast: false };

  /** Opens a connection that authenticates with a bearer token. */
  static open(server, { token }) {
    return new Promise((resolve, reject) => {
      const wire = new Wire();
      wire.#connect(server, token, () => resolve(wire), reject);
    });
  }

  /**
   * Resolves to `{title, status, length, bytes}`; `bytes` is there only with `keep`, or when the status is an error.
   * For a watch, `onStatus` is called when the reply begins, and `onData` with bytes that are valid only during the call.
   */
  send(request, { keep = false, onStatus, onData } = {}) {
    return new Promise((resolve, reject) => {
      if (this.#failure) return reject(this.#failure);
      const id = this.#nextId;
      this.#nextId += 2;
      const stream = {
        id,
        request,
        resolve,
        reject,
        onStatus,
        onData,
        chunks: keep ? [] : undefined,
        status: 0,
        length: 0,
        unacknowledged: 0,
        uploaded: 0,
        sendWindow: this.#initialSendWindow,
        isLastBlock: false,
      };
      this.#streams.set(id, stream);
      const flags = FLAG.endHeaders | (request.body ? 0 : FLAG.endStream);
      this.#frame(FRAME.headers, flags, id, request.pseudoHeaders, this.#fixedHeaders, request.headers);
      this.#fixedHeaders = this.#fixedHeadersByIndex;
      if (request.body) this.#uploads.push(stream);
      this.#upload();
    });
  }

  close() {
    this.#socket.destroy();
  }

  #connect(server, token, onReady, onFailure) {
    if (!secureContexts.has(server))
      secureContexts.set(server, tls.createSecureContext({ ca: readFileSync(server.pki.ca.cert) }));
    const fixed = [
      [NAME.authority, `127.0.0.1:${server.port}`],
      [NAME.userAgent, 'pinnace-bench'],
      [NAME.authorization, `Bearer ${token}`],
    ];
    this.#fixedHeaders = Buffer.concat(fixed.map(([name, value]) => literal(name, value, true)));
    this.#fixedHeadersByIndex = Buffer.concat(
      fixed.map((_, position) => indexed(FIRST_DYNAMIC_INDEX + fixed.length - 1 - position)),
    );
    this.#onSettings = onReady;
    this.#socket = tls.connect({
      host: '127.0.0.1',
      port: server.port,
      secureContext: secureContexts.get(server),
      ALPNProtocols: ['h2'],
      onread: { buffer: readBuffer, callback: (length) => this.#receive(readBuffer.subarray(0, length)) },
    });
    this.#socket.setNoDelay(true);
    this.#socket.on('error', (error) => (this.#failure ??= error));
    this.#socket.on('close', () => {
      this.#failure ??= new Error('the connection closed');
      onFailure(this.#failure);
      for (const stream of this.#streams.values()) stream.reject(this.#failure);
    });
    this.#socket.write('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n');
    this.#frame(FRAME.settings, 0, 0, setting(SETTING.enablePush, 0), setting(SETTING.initialWindow, STREAM_WINDOW));
    this.#frame(FRAME.windowUpdate, 0, 0, uint32(CONNECTION_WINDOW));
  }

  #frame(type, flags, id, ...parts) {
    const head = Buffer.allocUnsafe(FRAME_HEAD);
    head.writeUIntBE(
      parts.reduce((length, part) => length + part.length, 0),
      0,
      3,
    );
    head[3] = type;
    head[4] = flags;
    head.writeUInt32BE(id, 5);
    if (this.#outgoing.length === 0) process.nextTick(this.#flush);
    this.#outgoing.push(head, ...parts);
  }

  #flush = () => {
    this.#socket.write(Buffer.concat(this.#outgoing));
    this.#outgoing = [];
  };

  /** Sends request bodies, oldest first, as far as the server's windows allow. */
  #upload() {
    while (this.#uploads.length > 0) {
      const stream = this.#uploads[0];
      const { body } = stream.request;
      const size = Math.min(body.length - stream.uploaded, MAX_FRAME, this.#sendWindow, stream.sendWindow);
      if (!this.#streams.has(stream.id)) {
        this.#uploads.shift();
        continue;
      }
      if (size <= 0) return;
      const part = body.subarray(stream.uploaded, stream.uploaded + size);
      stream.uploaded += size;
      const isLast = stream.uploaded === body.length;
      this.#frame(FRAME.data, isLast ? FLAG.endStream : 0, stream.id, part);
      this.#sendWindow -= size;
      stream.sendWindow -= size;
      if (isLast) this.#uploads.shift();
    }
  }

  #receive(received) {
    const bytes = this.#leftover.length > 0 ? Buffer.concat([this.#leftover, received]) : received;
    let at = 0;
    while (at < bytes.length) {
      if (this.#data.left > 0) {
        const part = bytes.subarray(at, at + this.#data.left);
        at += part.length;
        this.#onData(part);
        continue;
      }
      if (bytes.length - at < FRAME_HEAD) break;
      const length = bytes.readUIntBE(at, 3);
      const type = bytes[at + 3];
      const flags = bytes[at + 4];
      const id = bytes.readUInt32BE(at + 5);
      if (type <= FRAME.headers && flags & FLAG.padded)
        return void this.#socket.destroy(new Error('padded frames are not supported'));
      if (type === FRAME.data) {
        at += FRAME_HEAD;
        this.#data = { left: length, stream: this.#streams.get(id), isLast: flags & FLAG.endStream };
        if (length === 0) this.#onData(EMPTY);
        continue;
      }
      if (bytes.length - at < FRAME_HEAD + length) break;
      this.#onFrame(type, flags, id, bytes.subarray(at + FRAME_HEAD, at + FRAME_HEAD + length));
      at += FRAME_HEAD + length;
    }
    this.#leftover = at < bytes.length ? Buffer.from(bytes.subarray(at)) : EMPTY;
  }

  #onData(part) {
    const { stream, isLast } = this.#data;
    this.#data.left -= part.length;
    this.#unacknowledged += part.length;
    if (this.#unacknowledged >= CONNECTION_WINDOW / 2) {
      this.#frame(FRAME.windowUpdate, 0, 0, uint32(this.#unacknowledged));
      this.#unacknowledged = 0;
    }
    if (!stream) return;
    stream.length += part.length;
    stream.chunks?.push(Buffer.from(part));
    stream.onData?.(part);
    if (isLast && this.#data.left === 0) return this.#finish(stream);
    stream.unacknowledged += part.length;
    if (stream.unacknowledged >= STREAM_WINDOW / 4) {
      this.#frame(FRAME.windowUpdate, 0, stream.id, uint32(stream.unacknowledged));
      stream.unacknowledged = 0;
    }
  }

  #onFrame(type, flags, id, payload) {
    const stream = this.#streams.get(id);
    if (type === FRAME.headers || type === FRAME.continuation) {
      this.#onHeaders(stream, flags, payload);
    } else if (type === FRAME.windowUpdate) {
      if (id === 0) this.#sendWindow += payload.readUInt32BE(0);
      else if (stream) stream.sendWindow += payload.readUInt32BE(0);
      this.#upload();
    } else if (type === FRAME.settings && !(flags & FLAG.ack)) {
      for (let at = 0; at < payload.length; at += 6) {
        if (payload.readUInt16BE(at) === SETTING.initialWindow) this.#initialSendWindow = payload.readUInt32BE(at + 2);
      }
      this.#frame(FRAME.settings, FLAG.ack, 0);
      this.#onSettings();
    } else if (type === FRAME.ping && !(flags & FLAG.ack)) {
      this.#frame(FRAME.ping, FLAG.ack, 0, Buffer.from(payload));
    } else if (type === FRAME.reset && stream) {
      this.#streams.delete(id);
      stream.reject(new Error(`${stream.request.title} was reset with code ${payload.readUInt32BE(0)}`));
    } else if (type === FRAME.goAway) {
      this.#failure ??= new Error(`the server sent GOAWAY with code ${payload.readUInt32BE(4)}`);
    }
  }

  #onHeaders(stream, flags, payload) {
    if (stream && flags & FLAG.endStream) stream.isLastBlock = true;
    const block = this.#headerBlock.length > 0 ? Buffer.concat([this.#headerBlock, payload]) : payload;
    this.#headerBlock = flags & FLAG.endHeaders ? EMPTY : Buffer.from(block);
    if (!(flags & FLAG.endHeaders)) return;
    const status = this.#statuses.read(block);
    if (!stream) return;
    stream.status ||= status;
    if (stream.status >= 400) stream.chunks ??= [];
    stream.onStatus?.(stream.status);
    if (stream.isLastBlock) this.#finish(stream);
  }

  #finish({ id, request, resolve, status, length, chunks }) {
    this.#streams.delete(id);
    resolve({ title: request.title, status, length, bytes: chunks && Buffer.concat(chunks) });
  }
}
