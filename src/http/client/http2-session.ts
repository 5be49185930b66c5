// One HTTP/2 connection to another server. Unlike HTTP/1.1 it can ask whether the other side is still there.
import { once } from 'node:events';
import { type ClientHttp2Session, type ClientHttp2Stream, connect, constants } from 'node:http2';
import type { Socket } from 'node:net';
import { PassThrough, type Readable } from 'node:stream';
import type { OutgoingRequest, Reply } from './message.ts';

/** A ping is due after two of these, and its answer after one more: 42 seconds in all. */
const TICK_MS = 14_000;
/** So large that streams whose readers are slow cannot hold up the others. Each stream has a window of its own. */
const CONNECTION_WINDOW_BYTES = 1 << 30;
const STREAM_WINDOW_BYTES = 1 << 20;
const SESSION_MEMORY_MB = 1024;

/** Node ends a stream that was reset as it ends a whole one. */
function bodyOf(stream: ClientHttp2Stream): Readable {
  const body = new PassThrough().on('error', () => {});
  const breakOff = (): void => void body.destroy(new Error('the reply was broken off'));
  stream.on('end', () => (stream.rstCode ? breakOff() : body.end())).on('close', () => body.writableEnded || breakOff());
  body.on('close', () => stream.close(constants.NGHTTP2_CANCEL));
  return stream.pipe(body, { end: false });
}

export class Http2Session {
  readonly #session: ClientHttp2Session;
  readonly #socket: Socket;
  #streams = 0;
  #wasUsed = true;

  /** Resolves when the other side has said how many requests it takes at once. */
  static async open(socket: Socket, onClose: (session: Http2Session) => void): Promise<Http2Session> {
    const opened = new Http2Session(socket);
    const closed = new AbortController();
    opened.#session.on('close', () => {
      closed.abort(new Error('the connection was closed'));
      onClose(opened);
    });
    await once(opened.#session, 'remoteSettings', { signal: closed.signal });
    opened.#session.setLocalWindowSize(CONNECTION_WINDOW_BYTES);
    return opened;
  }

  private constructor(socket: Socket) {
    const settings = { enablePush: false, initialWindowSize: STREAM_WINDOW_BYTES };
    this.#socket = socket;
    this.#session = connect('https://localhost', {
      createConnection: () => socket,
      settings,
      maxSessionMemory: SESSION_MEMORY_MB,
    });
    let silentTicks = 0;
    const timer = setInterval(() => {
      if (++silentTicks === 3) this.destroy();
      else if (silentTicks === 2) this.#probe(() => (silentTicks = 0));
    }, TICK_MS).unref();
    this.#session.on('error', () => {}).on('close', () => clearInterval(timer));
  }

  get isOpen(): boolean {
    return !this.#session.closed && !this.#session.destroyed;
  }

  /** Past the other side's limit Node would queue a request, and behind watches that is for ever. */
  get hasRoom(): boolean {
    return this.isOpen && this.#streams < (this.#session.remoteSettings.maxConcurrentStreams ?? 1);
  }

  send({ method, path, headers: { host, ...headers } = {}, body, signal }: OutgoingRequest): Promise<Reply> {
    const all = { ...headers, ':method': method, ':scheme': 'https', ':authority': host, ':path': path };
    const stream = this.#session.request(all, { endStream: body === undefined, signal });
    this.#streams++;
    this.#wasUsed = true;
    if (typeof body === 'object') body.pipe(stream);
    else if (body !== undefined) stream.end(body);
    return new Promise((resolve, reject) => {
      stream.on('response', (reply) => resolve({ status: reply[':status'] ?? 502, headers: reply, body: bodyOf(stream) }));
      stream.on('error', reject).on('close', () => {
        this.#streams--;
        reject(new Error('the connection was lost before any reply'));
      });
    });
  }

  /** Closes it when its requests have ended. */
  retire(): void {
    if (this.#streams === 0) this.destroy();
    else this.#session.close();
  }

  destroy(): void {
    // Without an error, Node would end each stream as if its reply were whole.
    this.#session.destroy(new Error('the connection was lost'));
    this.#socket.destroy();
  }

  #probe(onAnswer: () => void): void {
    if (this.#streams === 0 && !this.#wasUsed) this.destroy();
    // Node cannot ping once either side has said that it is closing. From then on only the kernel's probes watch over it.
    else if (this.#session.closed) onAnswer();
    else if (!this.#session.destroyed) this.#session.ping((error) => error || onAnswer());
    this.#wasUsed = false;
  }
}
