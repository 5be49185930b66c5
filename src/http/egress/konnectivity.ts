// One connection through Konnectivity's gRPC service. The numbers are those of its client.proto.
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { hostAndPort } from '../../base/url.ts';
import type { Int64 } from '../../model/schema/schema.ts';
import type { Address } from '../client/destination.ts';
import { Connection, type Stream } from '../grpc/connection.ts';
import { PLAIN_SERVICE } from '../grpc/plugin.ts';
import type { Fields, Message } from '../grpc/wire.ts';

const [DIAL_REQUEST, DIAL_RESPONSE, CLOSE_REQUEST, CLOSE_RESPONSE, DATA, DIAL_CLOSE] = [0, 1, 2, 3, 4, 5];
/** Far below the 4 MiB that a gRPC server takes. */
const MAX_DATA_BYTES = 256 << 10;
const PARTING_MS = 1000;

/** For each type of packet, the field that holds its payload. */
const PAYLOAD_FIELDS = [2, 3, 5, 6, 4, 7];

const payloadField = (type: number): number => PAYLOAD_FIELDS[type] ?? 0;
const packet = (type: number, payload: Message): Message => ({ 1: type, [payloadField(type)]: payload });

/** As much of a Socket as Node's TLS and HTTP clients use. */
class TunnelledSocket extends Duplex {
  timeout = 0;
  readonly #connection: Connection;
  readonly #stream: Stream;
  readonly #dialId = randomInt(1, 2 ** 48 - 1);
  #id: Int64 | undefined;
  #isClosedByPeer = false;
  #idle: NodeJS.Timeout | undefined;

  constructor(proxy: Socket, { host, port }: Address) {
    super({ allowHalfOpen: false });
    this.#connection = new Connection('http://localhost', {}, PLAIN_SERVICE, proxy);
    this.#stream = this.#connection.stream('/ProxyService/Proxy', {
      onMessage: (message) => this.#receive(message.number(1), message.message(payloadField(message.number(1)))),
      onEnd: (error) => this.#isClosedByPeer || this.destroy(error ?? new Error('the proxy closed the tunnel')),
    });
    this.#stream.send(packet(DIAL_REQUEST, { 1: 'tcp', 2: hostAndPort(host, port), 3: this.#dialId }));
  }

  setTimeout(timeoutMs: number): this {
    clearTimeout(this.#idle);
    this.timeout = timeoutMs;
    this.#idle = timeoutMs > 0 ? setTimeout(() => this.emit('timeout'), timeoutMs).unref() : undefined;
    return this;
  }

  destroySoon(): void {
    this.end(() => this.destroy());
  }

  // The options of the last hop's TCP connection are the agent's affair.
  readonly setKeepAlive = (): this => this;
  readonly setNoDelay = (): this => this;
  readonly ref = (): this => this;
  readonly unref = (): this => this;

  override _read(): void {
    this.#stream.setPaused(false);
  }

  override _write(chunk: Buffer, _: string, done: () => void): void {
    if (this.#isClosedByPeer || chunk.length === 0) done();
    else {
      const data = packet(DATA, { 1: this.#id, 3: chunk.subarray(0, MAX_DATA_BYTES) });
      this.#stream.send(data, () => this._write(chunk.subarray(MAX_DATA_BYTES), _, done));
    }
  }

  /** The protocol cannot close one direction alone. */
  override _final(done: () => void): void {
    this.#sayGoodbye();
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    clearTimeout(this.#idle);
    if (!this.writableFinished) this.#sayGoodbye();
    if (this.#isClosedByPeer) this.#connection.destroy();
    else setTimeout(() => this.#connection.destroy(), PARTING_MS).unref();
    done(error);
  }

  #sayGoodbye(): void {
    if (this.#isClosedByPeer) return;
    this.#stream.send(this.#id === undefined ? packet(DIAL_CLOSE, { 1: this.#dialId }) : packet(CLOSE_REQUEST, { 1: this.#id }));
  }

  #receive(type: number, payload: Fields): void {
    if (this.#isClosedByPeer) return;
    if (type === DIAL_CLOSE || (type === DIAL_RESPONSE && payload.text(1))) {
      this.#isClosedByPeer = true;
      this.destroy(new Error(payload.text(1) || 'the proxy gave up dialling'));
    } else if (type === DIAL_RESPONSE) {
      this.#id = payload.int64(2);
      this.emit('connect');
    } else if (type === CLOSE_RESPONSE) {
      this.#isClosedByPeer = true;
      this.push(null);
    } else if (type === DATA && payload.bytes(3).length > 0 && !this.push(payload.bytes(3))) this.#stream.setPaused(true);
  }
}

/** Takes over `proxy`, a connection to the Konnectivity server. */
export async function dialThrough(proxy: Socket, to: Address, signal: AbortSignal): Promise<Socket> {
  const socket = new TunnelledSocket(proxy, to).on('error', () => {});
  await once(socket, 'connect', { signal }).catch((error) => {
    socket.destroy();
    throw error;
  });
  return socket as Duplex as Socket;
}
