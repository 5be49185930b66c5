// The streams and flow control of an HTTP/2 client (RFC 9113), as far as gRPC uses them.
import type { Duplex } from 'node:stream';
import {
  CODE,
  ConnectionError,
  contentOf,
  DEFAULT_WINDOW,
  FLAG,
  FRAME,
  frame,
  headerFrames,
  MAX_FRAME_BYTES,
  SETTING,
  uint32,
} from '../h2/frames.ts';
import type { HeaderField } from '../h2/hpack.ts';
import { CallHeaders } from './call-headers.ts';
import { Link, type LinkListener } from './link.ts';

const WINDOW_BYTES = 16 << 20;
const CANCEL = 8;
const LAST_STREAM_ID = 2 ** 31 - 1;
/** How long the open streams get, once no more can be opened. */
const DRAIN_MS = 1000;
const CLOSED = 'the connection was closed';
const LEAST_PAYLOAD: Readonly<Record<number, number>> = { [FRAME.reset]: 4, [FRAME.goAway]: 8, [FRAME.windowUpdate]: 4 };

export interface ChannelListener {
  onData(bytes: Buffer): void;
  /** Called once, unless the channel is cancelled: with the headers that ended the reply, or with why none came. */
  onEnd(outcome: readonly HeaderField[] | string): void;
}

/** One stream. Only its session changes it. */
export class Channel {
  /** 0 until it has been opened. */
  id = 0;
  isOver = false;
  isPaused = false;
  hasSentAll = false;
  /** Its window, less the one that the server gives every stream. */
  credit = 0;
  unacknowledgedBytes = 0;
  readonly unsent: { bytes: Buffer; readonly isLast: boolean; readonly onSent: (() => void) | undefined }[] = [];

  constructor(
    readonly method: string,
    readonly listener: ChannelListener,
  ) {}
}

const setting = (id: number, value: number): string => String.fromCharCode(0, id) + uint32(value);

export class Session implements LinkListener {
  /** Why no stream can be opened. Undefined while one can. */
  refusal: string | undefined;
  readonly #link: Link;
  readonly #headers: CallHeaders;
  readonly #open = new Map<number, Channel>();
  #waiting: Channel[] = [];
  /** Those that have more to send than the windows allow. */
  readonly #blocked = new Set<Channel>();
  #nextId: number;
  /** None until the server's settings have come, which is also after its certificate has been checked. */
  #maxStreams = 0;
  #hasSettings = false;
  #streamWindow = DEFAULT_WINDOW;
  #window = DEFAULT_WINDOW;
  #unacknowledgedBytes = 0;

  constructor(socket: Duplex, headers: Readonly<Record<string, string>>, firstId = 1) {
    this.#headers = new CallHeaders(headers);
    this.#nextId = firstId;
    this.#link = new Link(socket, this);
    this.#link.send(frame(FRAME.settings, 0, 0, setting(SETTING.enablePush, 0) + setting(SETTING.initialWindow, WINDOW_BYTES)));
    this.#link.send(frame(FRAME.windowUpdate, 0, 0, uint32(WINDOW_BYTES - DEFAULT_WINDOW)));
  }

  open(method: string, listener: ChannelListener): Channel {
    const channel = new Channel(method, listener);
    this.#waiting.push(channel);
    this.#openWaiting();
    return channel;
  }

  /** `onSent` is called when the bytes have left, or never will. */
  send(channel: Channel, bytes: Buffer, isLast: boolean, onSent?: () => void): void {
    if (channel.isOver) return void onSent?.();
    channel.unsent.push({ bytes, isLast, onSent });
    if (channel.id !== 0) this.#sendUnsent(channel);
  }

  /** A paused stream gets no more window. */
  setPaused(channel: Channel, isPaused: boolean): void {
    channel.isPaused = isPaused;
    this.#acknowledge(channel);
  }

  cancel(channel: Channel): void {
    if (channel.isOver) return;
    if (channel.id !== 0) this.#link.send(frame(FRAME.reset, 0, channel.id, uint32(CANCEL)));
    this.#forget(channel);
  }

  onBroken(reason: string | undefined): void {
    this.refusal = reason ?? this.refusal ?? CLOSED;
    this.#link.destroy();
    // Not at once, since the caller may be one of their listeners.
    process.nextTick(() => this.#endAbove(0));
  }

  onHeaders(streamId: number, fields: readonly HeaderField[], isLast: boolean): void {
    const channel = this.#open.get(streamId);
    if (channel && isLast) this.#finish(channel, fields);
  }

  onFrame(type: number, flags: number, streamId: number, payload: Buffer): void {
    const channel = this.#open.get(streamId);
    if (payload.length < (LEAST_PAYLOAD[type] ?? 0)) throw new ConnectionError(CODE.frameSize, 'a frame is cut short');
    if (type === FRAME.data) this.#onData(channel, flags, payload);
    else if (type === FRAME.windowUpdate) this.#onWindow(streamId, payload.readInt32BE() & 0x7fffffff);
    else if (type === FRAME.reset && channel)
      this.#end(channel, `the server reset the call, with code ${payload.readUInt32BE()}`);
    else if (type === FRAME.settings && !(flags & FLAG.ack)) this.#onSettings(payload);
    else if (type === FRAME.ping && !(flags & FLAG.ack)) this.#link.send(frame(type, FLAG.ack, 0, payload.toString('latin1')));
    else if (type === FRAME.goAway) this.#drain(payload.readInt32BE() & 0x7fffffff);
    else if (type === FRAME.pushPromise) throw new ConnectionError(CODE.protocol, 'the server pushed a stream');
  }

  #onData(channel: Channel | undefined, flags: number, payload: Buffer): void {
    this.#unacknowledgedBytes += payload.length;
    if (this.#unacknowledgedBytes >= WINDOW_BYTES / 2) {
      this.#link.send(frame(FRAME.windowUpdate, 0, 0, uint32(this.#unacknowledgedBytes)));
      this.#unacknowledgedBytes = 0;
    }
    if (!channel) return;
    channel.unacknowledgedBytes += payload.length;
    if (channel.unacknowledgedBytes > WINDOW_BYTES) throw new ConnectionError(CODE.flowControl, 'the server overran its window');
    channel.listener.onData(contentOf(FRAME.data, flags, payload));
    if (flags & FLAG.endStream) this.#finish(channel, []);
    else this.#acknowledge(channel);
  }

  #acknowledge(channel: Channel): void {
    if (channel.unacknowledgedBytes < WINDOW_BYTES / 2 || channel.isPaused || channel.isOver) return;
    this.#link.send(frame(FRAME.windowUpdate, 0, channel.id, uint32(channel.unacknowledgedBytes)));
    channel.unacknowledgedBytes = 0;
  }

  #onWindow(streamId: number, bytes: number): void {
    const channel = this.#open.get(streamId);
    if (streamId === 0) this.#window += bytes;
    else if (channel) channel.credit += bytes;
    for (const blocked of this.#blocked) this.#sendUnsent(blocked);
  }

  #onSettings(payload: Buffer): void {
    if (!this.#hasSettings) this.#maxStreams = Number.POSITIVE_INFINITY;
    this.#hasSettings = true;
    for (let at = 0; at + 6 <= payload.length; at += 6) {
      const [id, value] = [payload.readUInt16BE(at), payload.readUInt32BE(at + 2)];
      if (id === SETTING.maxStreams) this.#maxStreams = value;
      else if (id === SETTING.initialWindow) this.#streamWindow = value;
      else if (id === SETTING.headerTableSize) this.#headers.limitTable(value);
    }
    this.#link.send(frame(FRAME.settings, FLAG.ack, 0, ''));
    for (const blocked of this.#blocked) this.#sendUnsent(blocked);
    this.#openWaiting();
  }

  #openWaiting(): void {
    while (this.#waiting.length > 0 && this.#open.size < this.#maxStreams && !this.refusal) {
      const channel = this.#waiting.shift() as Channel;
      channel.id = this.#nextId;
      this.#nextId += 2;
      this.#open.set(channel.id, channel);
      this.#link.send(headerFrames(channel.id, this.#headers.blockFor(channel.method)));
      this.#sendUnsent(channel);
      if (this.#nextId > LAST_STREAM_ID) this.#drain(channel.id);
    }
  }

  #sendUnsent(channel: Channel): void {
    for (let next = channel.unsent[0]; next; next = channel.unsent[0]) {
      const length = Math.min(next.bytes.length, MAX_FRAME_BYTES, this.#window, this.#streamWindow + channel.credit);
      if (length <= 0) return void this.#blocked.add(channel);
      this.#window -= length;
      channel.credit -= length;
      if (length < next.bytes.length) {
        this.#link.sendData(channel.id, next.bytes.subarray(0, length), false);
        next.bytes = next.bytes.subarray(length);
        continue;
      }
      this.#link.sendData(channel.id, next.bytes, next.isLast);
      if (next.onSent) this.#link.whenSent(next.onSent);
      channel.hasSentAll = next.isLast;
      channel.unsent.shift();
    }
    if (this.#blocked.size > 0) this.#blocked.delete(channel);
  }

  /** A server that is shutting down says which streams it will still serve, and then waits for them to end. */
  #drain(lastId: number): void {
    if (!this.refusal) setTimeout(() => this.onBroken(undefined), DRAIN_MS).unref();
    this.refusal ??= CLOSED;
    this.#endAbove(lastId);
  }

  #endAbove(lastId: number): void {
    const unserved = [...[...this.#open.values()].filter(({ id }) => id > lastId), ...this.#waiting.splice(0)];
    for (const channel of unserved) this.#end(channel, this.refusal ?? CLOSED);
  }

  /** The server has ended its half, and the stream closes only when ours has ended too. */
  #finish(channel: Channel, fields: readonly HeaderField[]): void {
    if (!channel.hasSentAll && !channel.isOver) this.#link.send(frame(FRAME.reset, 0, channel.id, uint32(CODE.none)));
    this.#end(channel, fields);
  }

  #end(channel: Channel, outcome: readonly HeaderField[] | string): void {
    if (channel.isOver) return;
    this.#forget(channel);
    channel.listener.onEnd(outcome);
  }

  #forget(channel: Channel): void {
    channel.isOver = true;
    if (channel.id === 0) this.#waiting = this.#waiting.filter((other) => other !== channel);
    this.#open.delete(channel.id);
    if (channel.unsent.length > 0) {
      this.#blocked.delete(channel);
      for (const { onSent } of channel.unsent.splice(0)) if (onSent) process.nextTick(onSent);
    }
    this.#openWaiting();
  }
}
