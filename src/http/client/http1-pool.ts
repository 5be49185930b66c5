// Requests to other servers over HTTP/1.1, on connections that are kept alive.
import http from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { KEEP_ALIVE_MS } from './dial.ts';
import { isRepeatable, type OutgoingRequest, type Reply } from './message.ts';

/** Shorter than the 90 seconds after which a server in Go closes an idle connection. */
const IDLE_MS = 60_000;

/** How to get a connection. Those with the same key are shared. */
export interface Way {
  readonly key: string;
  connect(): Promise<Socket>;
}

type Options = http.RequestOptions & { way?: Way };

export class Http1Pool extends http.Agent {
  constructor() {
    super({ keepAlive: true, keepAliveMsecs: KEEP_ALIVE_MS, timeout: IDLE_MS });
  }

  override getName({ way }: Options = {}): string {
    return way?.key ?? '';
  }

  override createConnection({ way }: Options, done?: (error: Error | null, socket: Duplex) => void): undefined {
    way?.connect().then((socket) => done?.(null, socket), done as (error: Error) => void);
  }

  send(way: Way, outgoing: OutgoingRequest): Promise<Reply> {
    const { method, path, body, signal } = outgoing;
    const headers = { ...outgoing.headers };
    // Node would send the body of a GET or DELETE with no framing, where the other server would take it for a request.
    if (body && headers['content-length'] === undefined) headers['transfer-encoding'] = 'chunked';
    const options: Options = { method, path, headers, signal, agent: this, way };
    return new Promise((resolve, reject) => {
      const request = http.request(options);
      // By default Node drops a reply's later headers without a word.
      request.maxHeadersCount = 0;
      let isAnswered = false;
      request.on('error', (error: NodeJS.ErrnoException) => {
        // The other side may close an idle connection just as it is taken up again.
        const isLost = request.reusedSocket && !isAnswered && (error.code === 'ECONNRESET' || error.code === 'EPIPE');
        if (isLost && isRepeatable(outgoing)) resolve(this.send(way, outgoing));
        else reject(error);
      });
      request.on('response', (response) => {
        isAnswered = true;
        resolve({ status: response.statusCode ?? 502, headers: response.headers, body: response.on('error', () => {}) });
      });
      request.on('upgrade', (response, socket, head) => {
        if (!headers.upgrade) {
          socket.destroy();
          return reject(new Error('it switched protocols without being asked to'));
        }
        socket.on('error', () => {}).unshift(head);
        signal.addEventListener('abort', () => socket.destroySoon());
        resolve({ status: 101, headers: response.headers, body: response, upgrade: { socket, rawHeaders: response.rawHeaders } });
      });
      if (typeof body === 'object') body.pipe(request);
      else request.end(body);
    });
  }

  /** Closes the idle connections now, and each of the others when its request ends. */
  retire(): void {
    this.maxFreeSockets = 0;
    for (const socket of Object.values(this.freeSockets).flat()) socket?.destroy();
  }
}
