// One TLS port for HTTP/2, HTTP/1.1 and upgrades. Every request comes out of it as an `Exchange`.
import { constants as cryptoConstants } from 'node:crypto';
import { once } from 'node:events';
import type http from 'node:http';
import net, { type AddressInfo, type Socket } from 'node:net';
import tls, { type TLSSocket, type TlsOptions } from 'node:tls';
import type { Clock } from '../base/runtime/clock.ts';
import { Exchange } from './exchange.ts';
import { Connection } from './h2/connection.ts';
import type { Stream } from './h2/stream.ts';

const HANDSHAKE_TIMEOUT_MS = 32_000;
const IDLE_TIMEOUT_MS = 90_000;
const KEEP_ALIVE_DELAY_MS = 180_000;

export interface ListenerOptions {
  readonly tls: TlsOptions;
  readonly servesHttp2: boolean;
  readonly maxStreams: number;
  readonly clock: Clock;
  onExchange(exchange: Exchange): void;
  /** An error of the server's own, which no reply can carry. */
  onFault(error: unknown): void;
}

const ignore = (): void => {};

const secured = (options: TlsOptions): TlsOptions => ({
  ...options,
  // A connection's certificate is judged once. A resumed session would count as authorized without showing one, and a
  // renegotiated one could show another.
  secureOptions: (options.secureOptions ?? 0) | cryptoConstants.SSL_OP_NO_TICKET | cryptoConstants.SSL_OP_NO_RENEGOTIATION,
});

export class Listener {
  readonly #options: ListenerOptions;
  readonly #server: net.Server;
  readonly #tls: tls.Server;
  /** Made for the first client that needs it. Kubernetes' own speak HTTP/2. */
  #http1: http.Server | undefined;
  /** Connections that wait for the server to be ready. */
  #early: TLSSocket[] | undefined = [];
  readonly #sockets = new Set<Socket>();
  readonly #connections = new Set<Connection>();
  #idleCheck: NodeJS.Timeout | undefined;

  constructor(options: ListenerOptions) {
    this.#options = options;
    const served = options.servesHttp2 ? ['h2', 'http/1.1'] : ['http/1.1'];
    this.#tls = tls.createServer({
      // Each connection would keep a copy of `ALPNProtocols`, and with it a whole slab of Node's pool.
      ALPNCallback: ({ protocols }) => served.find((protocol) => protocols.includes(protocol)),
      ...secured(options.tls),
      requestCert: true,
      rejectUnauthorized: false,
      handshakeTimeout: HANDSHAKE_TIMEOUT_MS,
    });
    this.#server = net.createServer((socket) => this.#awaitHello(socket));
    this.#tls.on('tlsClientError', (_error, socket) => socket.destroy());
    this.#tls.on('secureConnection', (socket) => {
      socket.on('error', ignore);
      if (this.#early) this.#early.push(socket);
      else this.#serveConnection(socket);
    });
  }

  /** Takes the port, and gives its number. Without a host that is on every address, IPv6 too where the machine has it. */
  async bind(port: number, host: string | undefined, reusePort = false): Promise<number> {
    const options = { port, host, backlog: 4096, reusePort };
    await once(this.#server.listen(options), 'listening');
    return (this.#server.address() as AddressInfo).port;
  }

  /** Begins to serve, first those who connected since `bind`. Gives the address. */
  accept(): string {
    this.#idleCheck = setInterval(() => {
      for (const connection of this.#connections) connection.closeIfIdle();
    }, IDLE_TIMEOUT_MS).unref();
    for (const socket of this.#early ?? []) if (!socket.destroyed) this.#serveConnection(socket);
    this.#early = undefined;
    const { address, family, port } = this.#server.address() as AddressInfo;
    return `${family === 'IPv6' ? `[${address}]` : address}:${port}`;
  }

  /** Applies to new connections. */
  updateTls(options: TlsOptions): void {
    this.#tls.setSecureContext(secured(options));
  }

  /** Takes no more connections, and closes each one when its requests are done. */
  async drain(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    for (const connection of this.#connections) connection.close();
    this.#http1?.close();
    await closed;
  }

  closeIdleConnections(): void {
    this.#http1?.closeIdleConnections();
  }

  close(): void {
    this.#server.close();
    this.#http1?.close();
    clearInterval(this.#idleCheck);
    for (const { socket } of this.#connections) socket.destroy();
    for (const socket of this.#sockets) socket.destroy();
  }

  /** Node's TLS keeps the buffer of its first read for as long as the socket lives. That is 64 KiB, unless the bytes are there already. */
  #awaitHello(socket: Socket): void {
    socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_DELAY_MS).setTimeout(HANDSHAKE_TIMEOUT_MS);
    this.#sockets.add(socket);
    socket.on('close', () => this.#sockets.delete(socket));
    socket.on('error', ignore).on('timeout', socket.destroy);
    socket.once('readable', () => {
      if (socket.readableLength === 0) socket.destroy();
      else this.#tls.emit('connection', socket.setTimeout(0));
    });
  }

  #serveConnection(socket: TLSSocket): void {
    if (socket.alpnProtocol !== 'h2') {
      if (this.#http1) this.#http1.emit('connection', socket);
      else this.#serveFirstHttp1(socket).catch(this.#options.onFault);
      return;
    }
    const { maxStreams, onFault } = this.#options;
    const connection = new Connection(socket, { maxStreams, onStream: this.#serveStream, onFault });
    this.#connections.add(connection);
    socket.on('close', () => this.#connections.delete(connection));
  }

  async #serveFirstHttp1(socket: TLSSocket): Promise<void> {
    const { createHttp1Server } = await import('./h1/server.ts');
    if (!this.#server.listening) socket.destroy();
    if (socket.destroyed) return;
    if (!this.#http1) {
      this.#http1 = createHttp1Server({
        ...this.#options,
        headersTimeoutMs: HANDSHAKE_TIMEOUT_MS,
        idleTimeoutMs: IDLE_TIMEOUT_MS,
      });
      // This starts its checks for idle connections and slow headers.
      this.#http1.emit('listening');
    }
    this.#http1.emit('connection', socket);
  }

  readonly #serveStream = (stream: Stream): void => {
    const { clock, onExchange, onFault } = this.#options;
    const { headers } = stream;
    const exchange = new Exchange(stream, headers[':method'] as string, headers[':path'] as string, headers, clock.now());
    // V8 puts a function in the old generation if its literal is assigned to a member, and the whole request would follow.
    const end = (): void => exchange.end(onFault);
    stream.onClose = end;
    onExchange(exchange);
  };
}
