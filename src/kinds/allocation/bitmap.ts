/** A set of small numbers, whose bytes are those of one big-endian integer: offset 0 is the last byte's lowest bit. */
export class Bitmap {
  readonly #bytes: Buffer;

  constructor(size: number, saved: Buffer = Buffer.alloc(0)) {
    this.#bytes = Buffer.alloc(Math.max(Math.ceil(size / 8), saved.length));
    saved.copy(this.#bytes, this.#bytes.length - saved.length);
  }

  has(offset: number): boolean {
    return ((this.#bytes[this.#indexOf(offset)] ?? 0) & (1 << (offset % 8))) !== 0;
  }

  set(offset: number, isTaken: boolean): void {
    const index = this.#indexOf(offset);
    if (this.has(offset) !== isTaken) this.#bytes[index] = (this.#bytes[index] ?? 0) ^ (1 << (offset % 8));
  }

  offsets(): number[] {
    const found: number[] = [];
    for (let offset = 0; offset < this.#bytes.length * 8; offset++) if (this.has(offset)) found.push(offset);
    return found;
  }

  /** Without leading zeros. */
  toBytes(): Buffer {
    const start = this.#bytes.findIndex((byte) => byte !== 0);
    return this.#bytes.subarray(start < 0 ? this.#bytes.length : start);
  }

  #indexOf(offset: number): number {
    return this.#bytes.length - 1 - Math.floor(offset / 8);
  }
}
