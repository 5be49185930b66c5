// Serves the requests of one HTTP/1.1 connection in turn. Node alone would start pipelined ones all at once.
import { type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';

/** With this many replies owed, nothing more is read. */
const MAX_OWED = 8;
const REFUSALS: Readonly<Record<string, number>> = {
  ERR_HTTP_REQUEST_TIMEOUT: 408,
  HPE_CHUNK_EXTENSIONS_OVERFLOW: 413,
  HPE_HEADER_OVERFLOW: 431,
};

class Http1Connection {
  readonly #socket: Socket;
  #owed = 0;
  #current: { readonly request: IncomingMessage; readonly response: ServerResponse } | undefined;
  /** The status for what could not be parsed. Nothing follows it. */
  #refusal: number | undefined;

  constructor(socket: Socket) {
    this.#socket = socket;
    // Node resumes the socket at the end of each request that it parses.
    socket.on('resume', () => this.#isFull && socket.pause());
  }

  get isIdle(): boolean {
    return this.#owed === 0;
  }

  get #isFull(): boolean {
    return this.#owed >= MAX_OWED || this.#refusal !== undefined;
  }

  /** Calls `serve` when all earlier replies are complete, and never if the connection goes first. */
  enqueue(request: IncomingMessage, response: ServerResponse, serve: () => void): void {
    const begin = (): void => {
      this.#current = { request, response };
      if (!this.#refuseWhenDue() && !this.#socket.destroyed) serve();
    };
    if (++this.#owed >= MAX_OWED) this.#socket.pause();
    response.once('finish', () => {
      if (this.#current?.response === response) this.#current = undefined;
      if (this.#owed-- === MAX_OWED) this.#socket.resume();
      this.#refuseWhenDue();
    });
    if (response.socket) begin();
    else response.once('socket', () => process.nextTick(begin));
  }

  /** The requests before the fault still get their own replies. Otherwise a write that was stored would seem refused. */
  fail({ code = '' }: NodeJS.ErrnoException): void {
    if (!code.startsWith('HPE_') && !REFUSALS[code]) return void this.#socket.destroy();
    this.#refusal ??= REFUSALS[code] ?? 400;
    this.#socket.pause();
    this.#refuseWhenDue();
  }

  #refuseWhenDue(): boolean {
    const status = this.#refusal;
    if (!status || (this.#owed > 0 && this.#current?.request.complete !== false)) return false;
    if (this.#socket.writable && !this.#current?.response.headersSent)
      this.#socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`);
    this.#socket.destroySoon();
    return true;
  }
}

const connections = new WeakMap<Socket, Http1Connection>();

export function connectionOn(socket: Socket): Http1Connection {
  const connection = connections.get(socket) ?? new Http1Connection(socket);
  connections.set(socket, connection);
  return connection;
}
