// One TLS port for HTTP/2, HTTP/1.1 and upgrades. Every request comes out of it as an `Exchange`.
import { constants as cryptoConstants } from 'node:crypto';
import { once } from 'node:events';
import http, { type IncomingMessage, ServerResponse } from 'node:http';
import http2, { type IncomingHttpHeaders, type ServerHttp2Session, type ServerHttp2Stream } from 'node:http2';
import type { AddressInfo, Socket } from 'node:net';
import tls, { type TLSSocket, type TlsOptions } from 'node:tls';
import type { Clock } from '../runtime/clock.ts';
import { Exchange, type Upgrade } from './exchange.ts';
import { Http1Transport, Http2Transport } from './transports.ts';

const MAX_HEADER_BYTES = 1024 * 1024;
const HANDSHAKE_TIMEOUT_MS = 32_000;
const IDLE_TIMEOUT_MS = 90_000;
const KEEP_ALIVE_DELAY_MS = 180_000;
const STREAM_WINDOW_BYTES = 256 * 1024;
const CONNECTION_WINDOW_BYTES = 8 * 1024 * 1024;
// nghttp2 drops a connection, watches and all, after 1,000 cancelled streams, forgiving 33 a second.
const CANCELLATION_BURST = 500;
const CANCELLATIONS_FORGIVEN_PER_MS = 0.03;

export interface ListenerOptions {
  readonly tls: TlsOptions;
  readonly servesHttp2: boolean;
  readonly maxStreams: number;
  readonly clock: Clock;
  onExchange(exchange: Exchange): void;
}

const ignore = (): void => {};

/** A stream that a client resets with no error code, as Node's do, would wait for ever to write what it has queued. */
function destroySoon(this: ServerHttp2Stream): void {
  process.nextTick(() => this.destroy());
}

const secured = (options: TlsOptions): TlsOptions => ({
  ...options,
  // A resumed session would report a client as authorized without showing its certificate.
  secureOptions: (options.secureOptions ?? 0) | cryptoConstants.SSL_OP_NO_TICKET,
});

export class Listener {
  readonly #options: ListenerOptions;
  readonly #server: tls.Server;
  readonly #http1: http.Server;
  readonly #http2: http2.Http2Server;
  /** Connections that wait for the server to be ready. */
  #early: TLSSocket[] | undefined = [];
  readonly #sockets = new Set<Socket>();
  readonly #sessions = new Set<ServerHttp2Session>();

  constructor(options: ListenerOptions) {
    this.#options = options;
    this.#http1 = this.#makeHttp1Server();
    this.#http2 = http2.createServer({
      // Replies are bounded by back-pressure; the default would refuse other requests during a large list.
      maxSessionMemory: 1024,
      maxHeaderListPairs: 2048,
      maxSendHeaderBlockLength: MAX_HEADER_BYTES,
      settings: {
        maxConcurrentStreams: options.maxStreams,
        maxHeaderListSize: MAX_HEADER_BYTES,
        initialWindowSize: STREAM_WINDOW_BYTES,
      },
    });
    this.#server = tls.createServer({
      ALPNProtocols: options.servesHttp2 ? ['h2', 'http/1.1'] : ['http/1.1'],
      ...secured(options.tls),
      requestCert: true,
      rejectUnauthorized: false,
      handshakeTimeout: HANDSHAKE_TIMEOUT_MS,
    });
    this.#server.on('connection', (socket: Socket) => {
      socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_DELAY_MS);
      this.#sockets.add(socket);
      socket.on('close', () => this.#sockets.delete(socket));
    });
    this.#server.on('tlsClientError', (_error, socket) => socket.destroy());
    this.#server.on('secureConnection', (socket) => {
      socket.on('error', ignore);
      if (this.#early) this.#early.push(socket);
      else this.#serveConnection(socket);
    });
  }

  /** Takes the port, and gives its number. Without a host that is on every address, IPv6 too where the machine has it. */
  async bind(port: number, host: string | undefined): Promise<number> {
    await once(this.#server.listen({ port, host, backlog: 4096 }), 'listening');
    return (this.#server.address() as AddressInfo).port;
  }

  /** Begins to serve, first those who connected since `bind`. Gives the address. */
  accept(): string {
    // This starts the HTTP/1.1 server's checks for idle connections and slow headers.
    this.#http1.emit('listening');
    for (const socket of this.#early ?? []) if (!socket.destroyed) this.#serveConnection(socket);
    this.#early = undefined;
    const { address, family, port } = this.#server.address() as AddressInfo;
    return `${family === 'IPv6' ? `[${address}]` : address}:${port}`;
  }

  /** Applies to new connections. */
  updateTls(options: TlsOptions): void {
    this.#server.setSecureContext(secured(options));
  }

  /** Takes no more connections, and closes each one when its requests are done. */
  async drain(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    for (const session of this.#sessions) session.close();
    this.#http1.close();
    await closed;
  }

  closeIdleConnections(): void {
    this.#http1.closeIdleConnections();
  }

  close(): void {
    this.#server.close();
    this.#http1.close();
    for (const session of this.#sessions) session.destroy();
    for (const socket of this.#sockets) socket.destroy();
  }

  #serveConnection(socket: TLSSocket): void {
    if (socket.alpnProtocol === 'h2') {
      this.#http2.once('session', (session) => this.#serveSession(session, socket));
      this.#http2.emit('connection', socket);
    } else {
      this.#http1.emit('connection', socket);
    }
  }

  #serveSession(session: ServerHttp2Session, socket: TLSSocket): void {
    const { clock, onExchange } = this.#options;
    this.#sessions.add(session);
    session.on('close', () => this.#sessions.delete(session));
    session.setLocalWindowSize(CONNECTION_WINDOW_BYTES);

    let forgivenAt = 0;
    function noteCancellation(): void {
      const now = performance.now();
      forgivenAt = Math.max(forgivenAt, now) + 1 / CANCELLATIONS_FORGIVEN_PER_MS;
      if ((forgivenAt - now) * CANCELLATIONS_FORGIVEN_PER_MS > CANCELLATION_BURST) session.close();
    }

    session.on('stream', (stream: ServerHttp2Stream, headers: IncomingHttpHeaders, _flags: number, rawHeaders: string[]) => {
      const transport = new Http2Transport(stream, socket, rawHeaders);
      const exchange = new Exchange(transport, headers[':method'] ?? '', headers[':path'] ?? '', headers, clock.now());
      stream.on('error', ignore).on('aborted', destroySoon);
      stream.on('close', () => {
        if (stream.rstCode || stream.aborted) noteCancellation();
        exchange.end();
      });
      onExchange(exchange);
    });
  }

  #makeHttp1Server(): http.Server {
    const { clock, onExchange } = this.#options;
    function serve(request: IncomingMessage, response: ServerResponse, upgrade?: Upgrade): void {
      const transport = new Http1Transport(request, response, upgrade);
      const exchange = new Exchange(transport, request.method ?? '', request.url ?? '', request.headers, clock.now());
      request.on('error', ignore);
      response.on('error', ignore).on('close', () => exchange.end());
      onExchange(exchange);
    }

    const options = { maxHeaderSize: MAX_HEADER_BYTES, requestTimeout: 0, joinDuplicateHeaders: true };
    const server = http.createServer({ ...options, keepAliveTimeout: IDLE_TIMEOUT_MS }, serve);
    server.headersTimeout = HANDSHAKE_TIMEOUT_MS;
    server.on('upgrade', (request: IncomingMessage, socket: Socket, head: Buffer) => {
      // Node gives an upgrade no response, but a refusal needs one.
      const response = new ServerResponse(request);
      response.shouldKeepAlive = false;
      response.assignSocket(socket);
      response.on('finish', () => socket.destroySoon());
      socket.on('drain', () => response.emit('drain'));
      serve(request, response, { socket, head });
    });
    return server;
  }
}
