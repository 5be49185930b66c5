// A reply of any length in bounded memory. A short one goes out whole; a long one in chunks, as fast as the client reads.
import type { Writable } from 'node:stream';
import { createGzip } from 'node:zlib';
import { BLOCK_BYTES, recycleBlock, takeBlock } from './blocks.ts';
import type { Exchange } from './exchange.ts';
import { GZIP_HEADERS, GZIP_OPTIONS, sendBytes, takesGzip } from './reply.ts';

export class ChunkedReply {
  /** After `reserve`, write at the offset that it gave. */
  chunk = takeBlock();
  #length = 0;
  #output: Writable | undefined;
  readonly #exchange: Exchange;
  readonly #contentType: string;

  constructor(exchange: Exchange, contentType: string) {
    this.#exchange = exchange;
    this.#contentType = contentType;
  }

  /** Whether it is time to `flush`. */
  get isFull(): boolean {
    return this.#length > BLOCK_BYTES - 32 * 1024;
  }

  reserve(bytes: number): number {
    const offset = this.#length;
    this.#length += bytes;
    if (this.#length > this.chunk.length) {
      const small = this.chunk;
      this.chunk = Buffer.concat([small.subarray(0, offset)], this.#length + 1024);
      recycleBlock(small);
    }
    return offset;
  }

  append(bytes: Buffer): void {
    const offset = this.reserve(bytes.length);
    this.chunk.set(bytes, offset);
  }

  /** Resolves when the client has taken what was written so far. Rejects when it has gone. */
  async flush(): Promise<void> {
    const { signal } = this.#exchange;
    const output = this.#open();
    const filled = this.chunk.subarray(0, this.#length);
    this.#exchange.bytesSent += filled.length;
    this.#length = 0;
    signal.throwIfAborted();
    await new Promise<void>((resolve, reject) => {
      const giveUp = (): void => reject(signal.reason);
      signal.addEventListener('abort', giveUp);
      output.write(filled, (error) => {
        if (error) return; // The end of the exchange follows, and aborts.
        signal.removeEventListener('abort', giveUp);
        resolve();
      });
    });
  }

  async end(): Promise<void> {
    const { chunk } = this;
    if (this.#output) {
      await this.flush();
      this.#output.end();
    } else {
      await sendBytes(this.#exchange, 200, this.#contentType, chunk.subarray(0, this.#length));
    }
    this.#exchange.onEnd(() => recycleBlock(chunk));
  }

  #open(): Writable {
    if (this.#output) return this.#output;
    const isCompressed = takesGzip(this.#exchange);
    this.#output = this.#exchange.open(200, { 'content-type': this.#contentType, ...(isCompressed && GZIP_HEADERS) });
    if (isCompressed) {
      const gzip = createGzip({ ...GZIP_OPTIONS, chunkSize: 64 * 1024 });
      gzip.on('error', () => this.#exchange.reset()).pipe(this.#output);
      this.#exchange.onEnd(() => gzip.destroy());
      this.#output = gzip;
    }
    return this.#output;
  }
}
