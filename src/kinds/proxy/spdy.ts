// As much of a SPDY/3.1 client as a remote command needs. Kubernetes uses no flow control and no reply headers.
import type { Duplex } from 'node:stream';
import { constants, deflateRawSync } from 'node:zlib';

const CONTROL = 0x80030000;
const [SYN_STREAM, SYN_REPLY, RST_STREAM, PING] = [CONTROL + 1, CONTROL + 2, CONTROL + 3, CONTROL + 6];
const FIN = 1;
const HEADER_BYTES = 8;
const MAX_DATA_BYTES = 32 * 1024;
const NOTHING = Buffer.alloc(0);
/** Starts a zlib stream that uses no preset dictionary, which SPDY's readers take as well. */
const ZLIB_HEADER = Buffer.from([0x78, 0x9c]);

interface Frame {
  readonly streamId: number;
  readonly data: Buffer;
  readonly isLast: boolean;
  /** Whether it says that the other side has accepted the stream. */
  readonly isReply: boolean;
}

function word(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

export class SpdyClient {
  readonly #socket: Duplex;
  #nextStreamId = 1;

  constructor(socket: Duplex) {
    this.#socket = socket;
  }

  /** Opens a stream, and gives its id. */
  open(headers: Readonly<Record<string, string>>): number {
    const streamId = this.#nextStreamId;
    this.#nextStreamId += 2;
    const texts = Object.entries(headers).flat();
    const block = Buffer.concat([word(texts.length / 2), ...texts.flatMap((text) => [word(text.length), Buffer.from(text)])]);
    const compressed = deflateRawSync(block, { finishFlush: constants.Z_SYNC_FLUSH });
    this.#send(
      SYN_STREAM,
      0,
      Buffer.concat([word(streamId), Buffer.alloc(6), streamId === 1 ? ZLIB_HEADER : NOTHING, compressed]),
    );
    return streamId;
  }

  write(streamId: number, data: Buffer): void {
    for (let at = 0; at < data.length; at += MAX_DATA_BYTES) this.#send(streamId, 0, data.subarray(at, at + MAX_DATA_BYTES));
  }

  end(streamId: number): void {
    this.#send(streamId, FIN, NOTHING);
  }

  /** A client's pings have odd ids, and come back. A server's have even ones, and are sent back. */
  ping(): void {
    this.#send(PING, 0, word(1));
  }

  /** What arrives on the streams, read only as fast as it is taken. Pings are answered on the way. */
  async *frames(): AsyncGenerator<Frame> {
    let pending: Buffer = NOTHING;
    for await (const chunk of this.#socket) {
      pending = pending.length > 0 ? Buffer.concat([pending, chunk]) : chunk;
      while (pending.length >= HEADER_BYTES && pending.length >= HEADER_BYTES + pending.readUIntBE(5, 3)) {
        const type = pending.readUInt32BE(0);
        const isLast = (pending.readUInt8(4) & FIN) !== 0;
        const payload = pending.subarray(HEADER_BYTES, HEADER_BYTES + pending.readUIntBE(5, 3));
        pending = pending.subarray(HEADER_BYTES + payload.length);
        if (type < 0x80000000) yield { streamId: type, data: payload, isLast, isReply: false };
        else if (type === PING && payload.readUInt32BE(0) % 2 === 0) this.#send(PING, 0, payload);
        else if (type === SYN_REPLY || type === RST_STREAM) {
          yield {
            streamId: payload.readUInt32BE(0),
            data: NOTHING,
            isLast: isLast || type === RST_STREAM,
            isReply: type === SYN_REPLY,
          };
        }
      }
    }
  }

  #send(type: number, flags: number, payload: Buffer): void {
    if (this.#socket.writable) this.#socket.write(Buffer.concat([word(type), word(flags * 2 ** 24 + payload.length), payload]));
  }
}
