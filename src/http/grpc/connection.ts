// gRPC on Node's own HTTP/2: a call costs half the CPU that it does through a gRPC library, and nothing has to be loaded.

import { type ClientHttp2Session, type ClientHttp2Stream, connect, constants, type IncomingHttpHeaders } from 'node:http2';
import { unescape as percentDecode } from 'node:querystring';
import type { Duplex } from 'node:stream';
import type { ConnectionOptions } from 'node:tls';
import type { Cancellable } from '../../base/caller.ts';
import { whenGivenUp } from './giving-up.ts';
import { encodeFrame, Fields, FRAME_HEADER_BYTES, type Message } from './wire.ts';

const WINDOW_BYTES = 16 << 20;
const SESSION_MEMORY_MB = 1024;

export interface Stream {
  /** `onSent` is called when the message has left, or never will. */
  send(message: Message, onSent?: () => void): void;
  /** While it is paused, the server is soon kept from sending more. */
  setPaused(isPaused: boolean): void;
  /** Nothing more is reported after this. */
  cancel(): void;
}

interface StreamListener {
  onMessage(message: Fields): void;
  /** Called once. The error is undefined when the server reported success. */
  onEnd(error: Error | undefined): void;
}

/** What is particular to one gRPC service. */
export interface Service {
  /** Sent with every call. */
  readonly metadata: Readonly<Record<string, string>>;
  /** Makes the error of a failed call. `code` is gRPC's status, and is missing when no answer came. */
  failure(message: string, code?: number): Error;
}

/** One connection to one server. It is never repaired: make another. */
export class Connection {
  readonly url: string;
  readonly #service: Service;
  readonly #session: ClientHttp2Session;
  #failure = 'the connection was closed';

  /** With a `socket`, which has its TLS already, the URL only names the server. */
  constructor(url: string, tls: ConnectionOptions, service: Service, socket?: Duplex) {
    this.#service = service;
    this.url = url;
    const settings = { initialWindowSize: WINDOW_BYTES, enablePush: false };
    this.#session = connect(url.startsWith('unix') ? 'http://localhost' : url, {
      ...tls,
      settings,
      maxSessionMemory: SESSION_MEMORY_MB,
      createConnection: socket && (() => socket),
    });
    if (socket) this.#session.on('close', () => socket.destroy());
    this.#session.on('connect', () => this.isOpen && this.#session.setLocalWindowSize(WINDOW_BYTES));
    this.#session.on('error', (error) => {
      this.#failure = error.message.trim();
    });
    // A server that is shutting down says so, and then waits for its streams to end.
    this.#session.on('goaway', () => setTimeout(() => this.destroy(), 1000).unref());
  }

  get isOpen(): boolean {
    return !this.#session.closed && !this.#session.destroyed;
  }

  destroy(): void {
    this.#session.destroy();
  }

  /** Rejects with the service's failure, also when the caller gives up. */
  call(method: string, request: Message | Buffer, caller: Cancellable): Promise<Fields> {
    const { failure } = this.#service;
    return new Promise((resolve, reject) => {
      let response: Fields | undefined;
      const stream = this.#request(method, {
        onMessage(message: Fields): void {
          response = message;
        },
        onEnd(error: Error | undefined): void {
          stopListening();
          if (response && !error) resolve(response);
          else reject(error ?? failure('the server sent no response'));
        },
      });
      const stopListening = whenGivenUp(caller, () => {
        reject(failure(`${this.url} did not answer in time`));
        stream.close(constants.NGHTTP2_CANCEL);
      });
      stream.end(encodeFrame(request));
    });
  }

  stream(method: string, listener: StreamListener): Stream {
    let isCancelled = false;
    const stream = this.#request(method, {
      onMessage: (message: Fields) => isCancelled || listener.onMessage(message),
      onEnd: (error: Error | undefined) => isCancelled || listener.onEnd(error),
    });
    // The server has ended its half, and the stream closes only when ours has ended too.
    stream.on('end', () => stream.close());
    return {
      send: (message, onSent) => (stream.writable ? stream.write(encodeFrame(message), () => onSent?.()) : onSent?.()),
      setPaused: (isPaused) => (isPaused ? stream.pause() : stream.resume()),
      cancel(): void {
        isCancelled = true;
        stream.close(constants.NGHTTP2_CANCEL);
      },
    };
  }

  #request(method: string, { onMessage, onEnd }: StreamListener): ClientHttp2Stream {
    if (!this.isOpen) throw this.#service.failure(`${this.url}: ${this.#failure}`);
    const headers = {
      ':method': 'POST',
      ':path': method,
      'content-type': 'application/grpc',
      te: 'trailers',
      ...this.#service.metadata,
    };
    const stream = this.#session.request(headers);
    const frames = new FrameReader();
    let status: IncomingHttpHeaders = {};
    let failure: string | undefined;
    const keepStatus = (received: IncomingHttpHeaders): void => {
      status = received;
    };
    stream.on('response', keepStatus).on('trailers', keepStatus);
    stream.on('data', (chunk: Buffer) => {
      let messages: Fields[] = [];
      try {
        messages = frames.push(chunk);
      } catch (error) {
        stream.destroy(error as Error);
      }
      for (const message of messages) onMessage(message);
    });
    stream.on('error', (error) => {
      failure = ((error.cause as Error | undefined) ?? error).message.trim();
    });
    stream.on('close', () => {
      const code = status['grpc-status'];
      if (code === undefined) onEnd(this.#service.failure(`${this.url}: ${failure ?? this.#failure}`));
      else onEnd(code === '0' ? undefined : this.#service.failure(percentDecode(String(status['grpc-message'])), Number(code)));
    });
    return stream;
  }
}

/** Cuts a stream of bytes into messages, joining each one's chunks only once. */
class FrameReader {
  #chunks: Buffer[] = [];
  #length = 0;
  #needed = FRAME_HEADER_BYTES;

  push(chunk: Buffer): Fields[] {
    this.#chunks.push(chunk);
    this.#length += chunk.length;
    if (this.#length < this.#needed) return [];
    const messages: Fields[] = [];
    let rest = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    for (;;) {
      if (rest[0]) throw new Error('it does not speak gRPC');
      this.#needed = FRAME_HEADER_BYTES + (rest.length < FRAME_HEADER_BYTES ? 0 : rest.readUInt32BE(1));
      if (rest.length < this.#needed) break;
      messages.push(new Fields(rest.subarray(FRAME_HEADER_BYTES, this.#needed)));
      rest = rest.subarray(this.#needed);
    }
    this.#chunks = rest.length > 0 ? [rest] : [];
    this.#length = rest.length;
    return messages;
  }
}
