/**
 * A fixed piece of memory in which new bytes overwrite the oldest. Recent requests live just long enough to reach the
 * old generation, so keeping their bulk as objects or buffers would fill it with garbage.
 */
export class Spool {
  /** Counts all that was ever written. Positions are on this scale. */
  end = 0;
  readonly #size: number;
  #bytes: Buffer | undefined;

  constructor(size: number) {
    this.#size = size;
  }

  /** What was written before this position is gone. */
  get start(): number {
    return this.end - this.#size;
  }

  /** `data` must fit three times over, if it is text. Gives its position; it reaches to the new `end`. */
  write(data: string | Buffer): number {
    this.#bytes ??= Buffer.allocUnsafeSlow(this.#size);
    const room = this.#size - (this.end % this.#size);
    if (room < (typeof data === 'string' ? 3 * data.length : data.length)) this.end += room;
    const position = this.end;
    const offset = position % this.#size;
    this.end += typeof data === 'string' ? this.#bytes.write(data, offset) : data.copy(this.#bytes, offset);
    return position;
  }

  /** A copy. */
  read(from: number, to: number): Buffer {
    const offset = from % this.#size;
    return Buffer.from(this.#bytes?.subarray(offset, offset + to - from) ?? []);
  }
}
