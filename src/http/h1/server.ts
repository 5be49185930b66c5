// HTTP/1.1 on Node's own parser, with each of its lenient defaults replaced.
import http, { ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Clock } from '../../base/runtime/clock.ts';
import { Exchange, MAX_HEADER_BYTES, type Upgrade } from '../exchange.ts';
import { connectionOn } from './connection.ts';
import { Http1Request } from './request.ts';
import { Http1Transport } from './transport.ts';

export interface Http1Options {
  readonly clock: Clock;
  readonly headersTimeoutMs: number;
  readonly idleTimeoutMs: number;
  onExchange(exchange: Exchange): void;
  onFault(error: unknown): void;
}

const ignore = (): void => {};

/** It listens on no port: give it each socket with `emit('connection', …)`. */
export function createHttp1Server({ clock, headersTimeoutMs, idleTimeoutMs, onExchange, onFault }: Http1Options): http.Server {
  function serve(request: Http1Request, response: ServerResponse, upgrade?: Upgrade): void {
    // After an offer to upgrade, Node's parser may have skipped what came next.
    if (request.offersUpgrade) response.shouldKeepAlive = false;
    request.on('error', ignore);
    response.on('error', ignore);
    connectionOn(request.socket).enqueue(request, response, () => {
      const transport = new Http1Transport(request, response, upgrade);
      const exchange = new Exchange(transport, request.method ?? '', request.url ?? '', request.headers, clock.now());
      response.on('close', () => exchange.end(onFault));
      onExchange(exchange);
    });
  }

  const options = {
    maxHeaderSize: MAX_HEADER_BYTES,
    requestTimeout: 0,
    keepAliveTimeout: idleTimeoutMs,
    insecureHTTPParser: false,
  };
  const server = http.createServer({ ...options, IncomingMessage: Http1Request }, serve);
  server.headersTimeout = headersTimeoutMs;
  // By default Node drops later headers without a word. Their size bounds their number.
  server.maxHeadersCount = 0;
  // The client is asked for its body when that is first wanted, and so not before it is authorized.
  server.on('checkContinue', serve);
  server.on('clientError', (error, socket) => connectionOn(socket as Socket).fail(error));
  server.on('upgrade', (request: Http1Request, socket: Socket, head: Buffer) => {
    // Node gives an upgrade no response, but a refusal needs one.
    const response = new ServerResponse(request);
    response.assignSocket(socket);
    response.on('finish', () => socket.destroySoon());
    socket.on('drain', () => response.emit('drain'));
    serve(request, response, { socket, head });
  });
  return server as http.Server;
}
