import { Fields, FRAME_HEADER_BYTES } from './wire.ts';

/** Cuts a stream of bytes into messages, joining each one's chunks only once. */
export class MessageReader {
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
