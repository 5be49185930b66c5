import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { ServerHttp2Stream } from 'node:http2';
import { Writable } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import type { Transport, Upgrade } from './exchange.ts';

export class Http2Transport implements Transport {
  readonly isHttp2 = true;
  readonly socket: TLSSocket;
  readonly input: ServerHttp2Stream;
  readonly rawHeaders: readonly string[];

  constructor(stream: ServerHttp2Stream, socket: TLSSocket, rawHeaders: readonly string[]) {
    this.rawHeaders = rawHeaders;
    this.input = stream;
    this.socket = socket;
  }

  respond(status: number, headers: OutgoingHttpHeaders): Writable {
    const stream = this.input;
    // The client may have reset the stream so lately that its close is yet to be announced.
    if (stream.destroyed || stream.closed) return new Writable().destroy();
    headers[':status'] = status;
    stream.respond(headers);
    // The stream would stay open, and keep its seat, for as long as the client went on with a body that was refused.
    if (status >= 400 && stream.readableFlowing && !stream.readableEnded)
      stream.once('finish', () => setImmediate(() => stream.close()));
    return stream;
  }

  reset(): void {
    // `close` would end the body in good order first.
    this.input.destroy(new Error('the reply was broken off'));
  }

  closeConnection(): void {
    this.input.session?.close();
  }
}

export class Http1Transport implements Transport {
  readonly isHttp2 = false;
  readonly socket: TLSSocket;
  readonly input: IncomingMessage;
  readonly upgrade: Upgrade | undefined;
  readonly #response: ServerResponse;

  constructor(request: IncomingMessage, response: ServerResponse, upgrade?: Upgrade) {
    this.input = request;
    this.socket = request.socket as TLSSocket;
    this.#response = response;
    this.upgrade = upgrade;
  }

  get rawHeaders(): readonly string[] {
    return this.input.rawHeaders;
  }

  respond(status: number, headers: OutgoingHttpHeaders): Writable {
    this.#response.writeHead(status, headers);
    // An empty write sends the headers now, and unlike flushHeaders it keeps their bytes as they are.
    if (headers['content-length'] === undefined) this.#response.write(Buffer.alloc(0));
    return this.#response;
  }

  reset(): void {
    this.socket.destroy();
  }

  closeConnection(headers: OutgoingHttpHeaders): void {
    headers.connection = 'close';
  }
}
