// The client's end of an HTTP/2 socket, as frames. All that one task sends leaves in one write.
import type { Duplex } from 'node:stream';
import { CODE, ConnectionError, contentOf, FLAG, FRAME, FRAME_HEAD_BYTES, MAX_FRAME_BYTES, uint32 } from '../h2/frames.ts';
import { HeaderDecoder, type HeaderField } from '../h2/hpack.ts';

const PREFACE = 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n';
const MAX_HEADER_BYTES = 1 << 20;
const NOTHING = Buffer.alloc(0);

export interface LinkListener {
  /** Any frame that is no part of a header block. */
  onFrame(type: number, flags: number, streamId: number, payload: Buffer): void;
  onHeaders(streamId: number, fields: readonly HeaderField[], isLast: boolean): void;
  /** May be called more than once. */
  onBroken(reason: string | undefined): void;
}

export class Link {
  readonly #socket: Duplex;
  readonly #listener: LinkListener;
  readonly #decoder = new HeaderDecoder();
  #unread: Buffer = NOTHING;
  #hasHeard = false;
  /** A header block whose end has not come. */
  #block: { readonly streamId: number; readonly isLast: boolean; readonly bytes: Buffer } | undefined;
  /** Text has one character for each byte. */
  #pieces: (string | Buffer)[] = [];
  #unsentBytes = 0;
  #whenSent: (() => void)[] = [];

  constructor(socket: Duplex, listener: LinkListener) {
    this.#socket = socket;
    this.#listener = listener;
    socket.on('data', (chunk: Buffer) => this.#read(chunk));
    socket.on('error', (error) => listener.onBroken((error instanceof AggregateError ? error.errors[0] : error).message.trim()));
    for (const event of ['end', 'close']) socket.on(event, () => listener.onBroken(undefined));
    this.send(PREFACE);
  }

  send(piece: string | Buffer): void {
    if (this.#pieces.length === 0) process.nextTick(this.#flush);
    this.#pieces.push(piece);
    this.#unsentBytes += piece.length;
  }

  sendData(streamId: number, bytes: Buffer, isLast: boolean): void {
    const flags = isLast ? FLAG.endStream : 0;
    this.send(String.fromCharCode(0, bytes.length >>> 8, bytes.length & 255, FRAME.data, flags) + uint32(streamId));
    this.send(bytes);
  }

  /** Calls back when what has just been sent has left, or never will. */
  whenSent(callback: () => void): void {
    this.#whenSent.push(callback);
  }

  destroy(): void {
    this.#socket.destroy();
  }

  readonly #flush = (): void => {
    const bytes = Buffer.allocUnsafe(this.#unsentBytes);
    let at = 0;
    for (const piece of this.#pieces) {
      if (typeof piece === 'string')
        for (let index = 0; index < piece.length; index++) bytes[at + index] = piece.charCodeAt(index);
      else bytes.set(piece, at);
      at += piece.length;
    }
    this.#pieces = [];
    this.#unsentBytes = 0;
    const callbacks = this.#whenSent.splice(0);
    const report = (): void => {
      for (const callback of callbacks) callback();
    };
    if (this.#socket.writable) this.#socket.write(bytes, callbacks.length > 0 ? report : undefined);
    else report();
  };

  #read(chunk: Buffer): void {
    const bytes = this.#unread.length === 0 ? chunk : Buffer.concat([this.#unread, chunk]);
    let at = 0;
    try {
      while (bytes.length - at >= FRAME_HEAD_BYTES && !this.#socket.destroyed) {
        const lengthAndType = bytes.readUInt32BE(at);
        const length = lengthAndType >>> 8;
        const type = lengthAndType & 255;
        if (!this.#hasHeard && type !== FRAME.settings) throw new ConnectionError(CODE.protocol, 'it does not speak HTTP/2');
        this.#hasHeard = true;
        if (length > MAX_FRAME_BYTES) throw new ConnectionError(CODE.frameSize, 'a frame is too large');
        const end = at + FRAME_HEAD_BYTES + length;
        if (end > bytes.length) break;
        this.#take(type, bytes[at + 4] as number, bytes.readInt32BE(at + 5) & 0x7fffffff, bytes.subarray(end - length, end));
        at = end;
      }
    } catch (error) {
      if (!(error instanceof ConnectionError)) throw error;
      this.#listener.onBroken(error.message);
    }
    this.#unread = at === bytes.length ? NOTHING : bytes.subarray(at);
  }

  #take(type: number, flags: number, streamId: number, payload: Buffer): void {
    const begun = this.#block;
    if (begun ? type !== FRAME.continuation || streamId !== begun.streamId : type === FRAME.continuation)
      throw new ConnectionError(CODE.protocol, 'a header block is broken up');
    if (!begun && type !== FRAME.headers) {
      this.#listener.onFrame(type, flags, streamId, payload);
      return;
    }
    const bytes = begun ? Buffer.concat([begun.bytes, payload]) : contentOf(type, flags, payload);
    const isLast = begun?.isLast ?? (flags & FLAG.endStream) !== 0;
    if (bytes.length > MAX_HEADER_BYTES) throw new ConnectionError(CODE.calmDown, 'the headers are too large');
    this.#block = flags & FLAG.endHeaders ? undefined : { streamId, isLast, bytes };
    if (!this.#block) this.#listener.onHeaders(streamId, this.#decoder.decode(bytes, MAX_HEADER_BYTES), isLast);
  }
}
