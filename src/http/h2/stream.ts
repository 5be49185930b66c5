// One request and its reply on an HTTP/2 connection.
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import { type Readable, Writable } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import type { BodyReceiver, Transport } from '../exchange.ts';
import { CODE, FRAME, frame, MAX_WINDOW, uint32 } from './frames.ts';
import type { HeaderField } from './hpack.ts';
import { Inflow } from './inflow.ts';
import type { Outbox, Outflow } from './outbox.ts';

const NOTHING = Buffer.alloc(0);
const MAX_AT_ONCE_BYTES = 16 * 1024;

/** What a stream needs of its connection. */
export interface Carrier {
  readonly socket: TLSSocket;
  readonly outbox: Outbox;
  sendHeaders(streamId: number, status: number, headers: OutgoingHttpHeaders): void;
  /** The stream is over. With a code, the client is told so. */
  release(streamId: number, code: number | undefined): void;
  close(): void;
}

export class Stream implements Transport, Outflow {
  readonly isHttp2 = true;
  readonly id: number;
  readonly headers: IncomingHttpHeaders;
  readonly inflow: Inflow;
  readonly hasBody: boolean;
  window: number;
  unsent: Buffer = NOTHING;
  isLast = false;
  isReady = false;
  /** Called once, when the reply has gone out or the stream is broken off. */
  onClose: (() => void) | undefined;
  readonly #carrier: Carrier;
  readonly #fields: readonly HeaderField[];
  #output: Writable | undefined;
  #onWritten: (() => void) | undefined;
  #hasOpenBody = false;
  #isClosed = false;

  constructor(
    carrier: Carrier,
    id: number,
    fields: readonly HeaderField[],
    headers: IncomingHttpHeaders,
    hasBody: boolean,
    window: number,
  ) {
    this.#carrier = carrier;
    this.id = id;
    this.#fields = fields;
    this.headers = headers;
    this.hasBody = hasBody;
    this.window = window;
    this.inflow = new Inflow(headers['content-length'], (bytes) => {
      if (!this.#isClosed) carrier.outbox.send(frame(FRAME.windowUpdate, 0, id, uint32(bytes)));
    });
  }

  get socket(): TLSSocket {
    return this.#carrier.socket;
  }

  get input(): Readable {
    this.#invite();
    return this.inflow.readable;
  }

  get rawHeaders(): readonly string[] {
    return this.#fields.flatMap(({ name, value }) => [name, value]);
  }

  receive(receiver: BodyReceiver): void {
    this.#invite();
    this.inflow.receive(receiver);
  }

  send(status: number, headers: OutgoingHttpHeaders, body: Buffer | string): void {
    if (this.#isClosed) return;
    this.#carrier.sendHeaders(this.id, status, headers);
    this.#write(this.#hasContent(status) ? (typeof body === 'string' ? Buffer.from(body) : body) : NOTHING, true, undefined);
  }

  respond(status: number, headers: OutgoingHttpHeaders): Writable {
    if (this.#isClosed) return new Writable().destroy();
    this.#carrier.sendHeaders(this.id, status, headers);
    this.#hasOpenBody = this.#hasContent(status);
    const write = (bytes: Buffer, done: () => void): void =>
      this.#hasOpenBody && bytes.length > 0 ? this.#write(bytes, false, done) : done();
    this.#output = new Writable({
      write: (bytes, _encoding, done) => write(bytes, done),
      writev: (writes, done) => write(Buffer.concat(writes.map(({ chunk }) => chunk)), done),
      final: (done) => this.#write(NOTHING, true, done),
      destroy: (_error, done) => {
        this.reset();
        done(null);
      },
    });
    return this.#output;
  }

  writeAtOnce(bytes: Buffer): boolean {
    const isIdle = this.unsent.length === 0 && !this.isLast && this.#hasOpenBody && this.#output?.writableLength === 0;
    if (!isIdle || bytes.length > MAX_AT_ONCE_BYTES) return false;
    this.#write(bytes, false, undefined);
    return true;
  }

  reset(): void {
    this.close(CODE.internal);
  }

  closeConnection(): void {
    this.#carrier.close();
  }

  /** The client takes this much more, or less. */
  widen(bytes: number): void {
    this.window += bytes;
    if (this.window > MAX_WINDOW) this.close(CODE.flowControl);
    else if (this.unsent.length > 0) this.#carrier.outbox.offer(this);
  }

  onSent(): void {
    const { isLast } = this;
    const onWritten = this.#onWritten;
    this.#onWritten = undefined;
    // A client that is still sending its body is told that it may stop.
    if (isLast) this.close(this.inflow.isEnded ? undefined : CODE.none);
    onWritten?.();
  }

  close(code: number | undefined): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.unsent = NOTHING;
    this.inflow.close();
    this.#carrier.outbox.withdraw(this);
    this.#carrier.release(this.id, code);
    // Whoever is breaking it off gets to finish first.
    process.nextTick(() => {
      this.#output?.destroy();
      this.onClose?.();
    });
  }

  /** A client that waits to be asked for its body is asked. */
  #invite(): void {
    if (this.headers.expect?.toLowerCase() !== '100-continue') return;
    if (!this.inflow.isEnded && !this.#isClosed && !this.isLast && !this.#output) this.#carrier.sendHeaders(this.id, 100, {});
  }

  #hasContent(status: number): boolean {
    return status !== 204 && status !== 304 && this.headers[':method'] !== 'HEAD';
  }

  #write(bytes: Buffer, isLast: boolean, onWritten: (() => void) | undefined): void {
    if (this.#isClosed) return;
    // Only what was written at once can still be waiting.
    this.unsent = this.unsent.length === 0 ? bytes : Buffer.concat([this.unsent, bytes]);
    this.isLast = isLast;
    this.#onWritten = onWritten;
    this.#carrier.outbox.offer(this);
  }
}
