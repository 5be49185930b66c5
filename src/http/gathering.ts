/** Each piece costs about 100 bytes however short it is, so they are joined after this many. */
const MAX_LOOSE_PIECES = 64;

/** Bytes that arrive in pieces. */
export class Gathering {
  length = 0;
  readonly #pieces: Buffer[] = [];
  #joinedCount = 0;

  add(piece: Buffer): void {
    this.length += piece.length;
    if (this.#pieces.push(piece) < this.#joinedCount + MAX_LOOSE_PIECES) return;
    this.#pieces.push(Buffer.concat(this.#pieces.splice(this.#joinedCount++)));
  }

  joined(): Buffer {
    return this.#pieces.length === 1 ? (this.#pieces[0] as Buffer) : Buffer.concat(this.#pieces);
  }
}
