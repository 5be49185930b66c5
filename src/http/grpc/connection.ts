// gRPC over our own HTTP/2 client. Node's makes a stream object for each call, which costs more than all else that a call does.

import { unescape as percentDecode } from 'node:querystring';
import type { Duplex } from 'node:stream';
import type { ConnectionOptions } from 'node:tls';
import type { Cancellable } from '../../base/caller.ts';
import { messageOf } from '../../base/errors.ts';
import type { HeaderField } from '../h2/hpack.ts';
import { whenGivenUp } from './giving-up.ts';
import { MessageReader } from './message-reader.ts';
import { type Channel, Session } from './session.ts';
import { socketFor } from './sockets.ts';
import { encodeFrame, type Fields, type Message } from './wire.ts';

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

const headerValue = (fields: readonly HeaderField[], wanted: string): string | undefined =>
  fields.find(({ name }) => name === wanted)?.value;

/** One connection to one server. It is never repaired: make another. */
export class Connection {
  readonly url: string;
  readonly #service: Service;
  readonly #session: Session;

  /** With a `socket`, which has its TLS already, the URL only names the server. */
  constructor(url: string, tls: ConnectionOptions, service: Service, socket: Duplex = socketFor(url, tls, undefined)) {
    this.#service = service;
    this.url = url;
    const { protocol, host } = new URL(url.startsWith('unix') ? 'http://localhost' : url);
    this.#session = new Session(socket, {
      ':method': 'POST',
      ':scheme': protocol.slice(0, -1),
      ':authority': host,
      'content-type': 'application/grpc',
      te: 'trailers',
      ...service.metadata,
    });
  }

  get isOpen(): boolean {
    return this.#session.refusal === undefined;
  }

  destroy(): void {
    this.#session.onBroken(undefined);
  }

  /** Rejects with the service's failure, also when the caller gives up. */
  call(method: string, request: Message | Buffer, caller: Cancellable): Promise<Fields> {
    const { failure } = this.#service;
    return new Promise((resolve, reject) => {
      const bytes = encodeFrame(request);
      let response: Fields | undefined;
      const channel = this.#open(method, {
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
        this.#session.cancel(channel);
      });
      this.#session.send(channel, bytes, true);
    });
  }

  stream(method: string, listener: StreamListener): Stream {
    const channel = this.#open(method, listener);
    return {
      send: (message, onSent) => this.#session.send(channel, encodeFrame(message), false, onSent),
      setPaused: (isPaused) => this.#session.setPaused(channel, isPaused),
      cancel: () => this.#session.cancel(channel),
    };
  }

  #open(method: string, { onMessage, onEnd }: StreamListener): Channel {
    if (!this.isOpen) throw this.#service.failure(`${this.url}: ${this.#session.refusal}`);
    const reader = new MessageReader();
    const channel = this.#session.open(method, {
      onData: (bytes) => {
        let messages: Fields[] = [];
        try {
          messages = reader.push(bytes);
        } catch (error) {
          this.#session.cancel(channel);
          onEnd(this.#errorOf(messageOf(error)));
        }
        for (const message of messages) if (!channel.isOver) onMessage(message);
      },
      onEnd: (outcome) => onEnd(this.#errorOf(outcome)),
    });
    return channel;
  }

  #errorOf(outcome: readonly HeaderField[] | string): Error | undefined {
    const { failure } = this.#service;
    if (typeof outcome === 'string') return failure(`${this.url}: ${outcome}`);
    const code = headerValue(outcome, 'grpc-status');
    if (code === undefined) return failure(`${this.url}: it does not speak gRPC`);
    return code === '0'
      ? undefined
      : failure(percentDecode(headerValue(outcome, 'grpc-message') ?? `status ${code}`), Number(code));
  }
}
