// The server's side of one HTTP/2 connection. It stands in place of node:http2, which cost as much as all the rest of a small
// request. It has what an API server needs: no push, priorities or trailers.
import type { OutgoingHttpHeaders } from 'node:http';
import type { TLSSocket } from 'node:tls';
import { MAX_HEADER_BYTES } from '../exchange.ts';
import { Gathering } from '../gathering.ts';
import { type FrameHandler, FrameReader } from './frame-reader.ts';
import {
  CODE,
  ConnectionError,
  contentOf,
  DEFAULT_WINDOW,
  FLAG,
  FRAME,
  FRAME_HEAD_BYTES,
  frame,
  headerFrames,
  MAX_FRAME_BYTES,
  MAX_WINDOW,
  SETTING,
  uint32,
} from './frames.ts';
import { EMPTY_TABLE, encodeHeaders, HeaderDecoder, TABLE_BYTES } from './hpack.ts';
import { STREAM_WINDOW } from './inflow.ts';
import { OpenStreams } from './open-streams.ts';
import { Outbox } from './outbox.ts';
import { requestHeadersOf } from './request-headers.ts';
import { type Carrier, Stream } from './stream.ts';

/** It is renewed as data arrives, so that one waiting upload holds up no other. The streams' own windows bound the memory. */
const CONNECTION_WINDOW = 8 * 1024 * 1024;
/** References to the header table are tiny, so what a block may unpack to depends on its own size. */
const maxUnpackedBytes = (block: Buffer): number => Math.min(MAX_HEADER_BYTES, 128 * 1024 + 8 * block.length);
/** This many bytes of headers count as one more frame of the turn. */
const HEADER_BYTES_PER_FRAME = 4096;
const SETTING_BYTES = 6;
const MAX_SETTINGS = 32;
const NOTHING = Buffer.alloc(0);
/** By frame type. */
const FIXED_SIZES: Readonly<Record<number, number>> = { [FRAME.reset]: 4, [FRAME.ping]: 8, [FRAME.windowUpdate]: 4 };

const breach = (why: string): ConnectionError => new ConnectionError(CODE.protocol, why);
const setting = (id: number, value: number): string => String.fromCharCode(0, id) + uint32(value);

export interface ConnectionOptions {
  readonly maxStreams: number;
  onStream(stream: Stream): void;
  /** An error of the server's own. */
  onFault(error: unknown): void;
}

export class Connection implements Carrier, FrameHandler {
  readonly socket: TLSSocket;
  readonly outbox: Outbox;
  readonly #options: ConnectionOptions;
  readonly #reader: FrameReader;
  readonly #decoder = new HeaderDecoder();
  readonly #streams = new OpenStreams();
  #lastStreamId = 0;
  /** A header block whose CONTINUATION frames are arriving. */
  #partial: { readonly streamId: number; readonly flags: number; readonly block: Gathering; cost: number } | undefined;
  #initialWindow = DEFAULT_WINDOW;
  #received = 0;
  #blockStart = '';
  /** Set once it is closing. */
  #lastServedId: number | undefined;
  #wasUsed = true;
  #closesAfterFrames = false;

  constructor(socket: TLSSocket, options: ConnectionOptions) {
    this.socket = socket;
    this.outbox = new Outbox(socket, (error) => this.onError(error));
    this.#options = options;
    const settings =
      setting(SETTING.maxStreams, options.maxStreams) +
      setting(SETTING.initialWindow, STREAM_WINDOW) +
      setting(SETTING.maxHeaderListSize, MAX_HEADER_BYTES);
    this.outbox.send(
      frame(FRAME.settings, 0, 0, settings) + frame(FRAME.windowUpdate, 0, 0, uint32(CONNECTION_WINDOW - DEFAULT_WINDOW)),
    );
    socket.on('end', () => socket.destroy()).on('close', () => this.#dropStreams());
    this.#reader = new FrameReader(socket, this);
  }

  /** Takes no new requests, and ends when those that it has are done. Those that came with the one at hand still count. */
  close(): void {
    if (this.#reader.isReading) this.#closesAfterFrames = true;
    else if (this.#lastServedId === undefined) this.#goAway(CODE.none, '');
  }

  onFramesRead(): void {
    if (this.#closesAfterFrames) this.close();
  }

  /** Closes it if it has had no request since the last call, and cuts it off if the client then lingers. */
  closeIfIdle(): void {
    if (this.#wasUsed || this.#streams.size > 0) this.#wasUsed = false;
    else if (this.#lastServedId !== undefined) this.socket.destroy();
    else this.close();
  }

  sendHeaders(streamId: number, status: number, headers: OutgoingHttpHeaders): void {
    this.outbox.send(headerFrames(streamId, this.#blockStart + encodeHeaders(status, headers)));
    this.#blockStart = '';
  }

  release(streamId: number, code: number | undefined): void {
    this.#streams.delete(streamId);
    this.#wasUsed = true;
    if (code !== undefined) this.outbox.send(frame(FRAME.reset, 0, streamId, uint32(code)));
    if (this.#lastServedId !== undefined && this.#streams.size === 0) this.outbox.end();
  }

  congestion(): Promise<void> | undefined {
    return this.outbox.congestion();
  }

  onError(error: unknown): void {
    if (!(error instanceof ConnectionError)) this.#options.onFault(error);
    const { code, message } = error instanceof ConnectionError ? error : { code: CODE.internal, message: '' };
    this.#goAway(code, message);
    this.#dropStreams();
  }

  onFrame(type: number, flags: number, streamId: number, payload: Buffer): void {
    if ((this.#partial !== undefined) !== (type === FRAME.continuation)) throw breach('a header block is out of order');
    if (type === FRAME.headers) this.#onHeaders(flags, streamId, contentOf(type, flags, payload));
    else if (type === FRAME.data) this.#onData(flags, streamId, payload);
    else if (type === FRAME.continuation) this.#onContinuation(flags, streamId, payload);
    else this.#onControl(type, flags, streamId, payload);
  }

  #onControl(type: number, flags: number, streamId: number, payload: Buffer): void {
    if (payload.length !== (FIXED_SIZES[type] ?? payload.length))
      throw new ConnectionError(CODE.frameSize, 'a frame has the wrong size');
    if (type === FRAME.windowUpdate) this.#onWindowUpdate(streamId, payload.readInt32BE(0) & MAX_WINDOW);
    else if (type === FRAME.reset) this.#stream(streamId)?.close(undefined);
    else if (type === FRAME.pushPromise) throw breach('a client cannot push');
    else if (type === FRAME.settings || type === FRAME.ping) {
      if (streamId !== 0) throw breach('SETTINGS and PING belong to no stream');
      if (flags & FLAG.ack) return;
      if (type === FRAME.settings) this.#onSettings(payload);
      this.outbox.send(frame(type, FLAG.ack, 0, type === FRAME.ping ? payload.toString('latin1') : ''));
    }
  }

  /** Undefined for one that has closed, whose last frames may still be on their way. */
  #stream(streamId: number): Stream | undefined {
    if (streamId % 2 === 0 || streamId > this.#lastStreamId) throw breach(`the stream ${streamId} was never opened`);
    return this.#streams.get(streamId);
  }

  #onHeaders(flags: number, streamId: number, block: Buffer): void {
    if (flags & FLAG.endHeaders) this.#onHeaderBlock(streamId, block, (flags & FLAG.endStream) !== 0);
    else {
      this.#partial = { streamId, flags, block: new Gathering(), cost: 0 };
      this.#onContinuation(0, streamId, block);
    }
  }

  #onContinuation(flags: number, streamId: number, part: Buffer): void {
    const partial = this.#partial;
    if (partial?.streamId !== streamId) throw breach('a header block changes its stream');
    partial.cost += FRAME_HEAD_BYTES + part.length;
    if (partial.cost > MAX_HEADER_BYTES) throw new ConnectionError(CODE.calmDown, 'the headers are too large');
    partial.block.add(part);
    if (!(flags & FLAG.endHeaders)) return;
    this.#partial = undefined;
    this.#onHeaders(partial.flags | FLAG.endHeaders, streamId, partial.block.joined());
  }

  #onHeaderBlock(streamId: number, block: Buffer, isLast: boolean): void {
    // Even a block that is refused changes the table.
    const fields = this.#decoder.decode(block, maxUnpackedBytes(block));
    this.#reader.charge(Math.floor(this.#decoder.listBytes / HEADER_BYTES_PER_FRAME));
    if (streamId <= this.#lastStreamId || streamId % 2 === 0) {
      const stream = this.#stream(streamId);
      // Trailers end the body, and are not read.
      if (isLast) this.#addToBody(stream, NOTHING, 0, true);
      else stream?.close(CODE.protocol);
      return;
    }
    this.#lastStreamId = streamId;
    const headers = requestHeadersOf(fields);
    if (!headers || this.#lastServedId !== undefined || this.#streams.size >= this.#options.maxStreams) {
      this.release(streamId, headers ? CODE.refused : CODE.protocol);
      return;
    }
    const stream = new Stream(this, streamId, fields, headers, !isLast, this.#initialWindow);
    this.#streams.add(stream);
    if (isLast) this.#addToBody(stream, NOTHING, 0, true);
    if (this.#streams.get(streamId)) this.#options.onStream(stream);
  }

  #onData(flags: number, streamId: number, payload: Buffer): void {
    this.#received += payload.length;
    if (this.#received >= CONNECTION_WINDOW / 2) {
      this.outbox.send(frame(FRAME.windowUpdate, 0, 0, uint32(this.#received)));
      this.#received = 0;
    }
    this.#addToBody(
      this.#stream(streamId),
      contentOf(FRAME.data, flags, payload),
      payload.length,
      (flags & FLAG.endStream) !== 0,
    );
  }

  #addToBody(stream: Stream | undefined, bytes: Buffer, cost: number, isLast: boolean): void {
    const code = stream?.inflow.add(bytes, cost, isLast);
    if (code !== undefined) stream?.close(code);
  }

  #onWindowUpdate(streamId: number, bytes: number): void {
    if (bytes === 0) throw breach('a window must grow');
    if (streamId !== 0) this.#stream(streamId)?.widen(bytes);
    else this.outbox.window += bytes;
    if (this.outbox.window > MAX_WINDOW) throw new ConnectionError(CODE.flowControl, 'the window is too large');
    this.outbox.wake();
  }

  #onSettings(payload: Buffer): void {
    if (payload.length % SETTING_BYTES !== 0 || payload.length > MAX_SETTINGS * SETTING_BYTES)
      throw new ConnectionError(CODE.frameSize, 'SETTINGS has the wrong size');
    const before = this.#initialWindow;
    for (let at = 0; at < payload.length; at += SETTING_BYTES) {
      const [id, value] = [payload.readUInt16BE(at), payload.readUInt32BE(at + 2)];
      if (id === SETTING.headerTableSize && value < TABLE_BYTES) this.#blockStart = EMPTY_TABLE;
      if (id === SETTING.enablePush ? value > 1 : id === SETTING.maxFrameSize && (value < MAX_FRAME_BYTES || value >= 2 ** 24))
        throw breach(`the setting ${id} cannot be ${value}`);
      if (id === SETTING.initialWindow) this.#initialWindow = value;
      if (this.#initialWindow > MAX_WINDOW) throw new ConnectionError(CODE.flowControl, 'the window is too large');
    }
    if (this.#initialWindow !== before) for (const stream of this.#streams.all()) stream.widen(this.#initialWindow - before);
  }

  #goAway(code: number, why: string): void {
    this.#lastServedId ??= this.#lastStreamId;
    this.outbox.send(frame(FRAME.goAway, 0, 0, uint32(this.#lastServedId) + uint32(code) + why));
    if (this.#streams.size === 0) this.outbox.end();
  }

  #dropStreams(): void {
    for (const stream of this.#streams.all()) stream.close(undefined);
  }
}
