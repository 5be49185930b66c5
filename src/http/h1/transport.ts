import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Writable } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import type { BodyReceiver, Transport, Upgrade } from '../exchange.ts';
import { declaresBody } from './request.ts';

export class Http1Transport implements Transport {
  readonly isHttp2 = false;
  readonly socket: TLSSocket;
  readonly upgrade: Upgrade | undefined;
  readonly #request: IncomingMessage;
  readonly #response: ServerResponse;

  constructor(request: IncomingMessage, response: ServerResponse, upgrade?: Upgrade) {
    this.#request = request;
    this.socket = request.socket as TLSSocket;
    this.#response = response;
    this.upgrade = upgrade;
  }

  get rawHeaders(): readonly string[] {
    return this.#request.rawHeaders;
  }

  get hasBody(): boolean {
    return declaresBody(this.#request);
  }

  get input(): IncomingMessage {
    if (this.#request.headers.expect && this.hasBody && !this.#response.headersSent) this.#response.writeContinue();
    return this.#request;
  }

  receive({ onData, onEnd }: BodyReceiver): void {
    const { input } = this;
    input.on('end', onEnd).on('data', (chunk: Buffer) => {
      if (onData(chunk)?.then(() => input.resume())) input.pause();
    });
  }

  send(status: number, headers: OutgoingHttpHeaders, body: Buffer | string): void {
    this.respond(status, headers).end(body);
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
