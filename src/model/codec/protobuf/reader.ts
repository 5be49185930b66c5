// Reads protobuf, and trusts no length in it.
import type { Int64 } from '../../schema/schema.ts';
import { DecodeError } from '../decode-error.ts';
import { narrowInteger } from '../scalars.ts';
import { DELIMITED, FIXED32, FIXED64, VARINT } from './tags.ts';

const SHORT_TEXT = 48;
/** Short ASCII strings recur from object to object. Finding one here by its hash is cheaper than making it again. */
const recentTexts: string[] = new Array(4096).fill('');

export const malformed = (why: string): DecodeError => new DecodeError(`malformed protobuf: ${why}`);

export class Reader {
  readonly buffer: Buffer;
  at: number;
  /** Where the innermost message ends. */
  end: number;
  /** How many objects are being read, one inside another. */
  depth = 0;
  /** How many more objects may be read. */
  allowance = 2 ** 30 - 1;

  constructor(buffer: Buffer, start = 0) {
    this.at = start;
    this.buffer = buffer;
    this.end = buffer.length;
  }

  hasMore(): boolean {
    return this.at < this.end;
  }

  integer(): Int64 {
    const first = this.buffer[this.advance(1)] as number;
    if (first < 0x80) return first;
    let value = first & 0x7f;
    for (let scale = 0x80; scale < 2 ** 49; scale *= 0x80) {
      const byte = this.buffer[this.advance(1)] as number;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    return this.restOfLongInteger(BigInt(value));
  }

  int32(): number {
    const value = this.integer();
    return typeof value === 'number' ? value | 0 : Number(BigInt.asIntN(32, value));
  }

  /** A tag or a length. */
  unsigned(): number {
    const first = this.buffer[this.at] as number;
    if (first < 0x80 && this.at < this.end) {
      this.at++;
      return first;
    }
    const value = this.integer();
    if (typeof value !== 'number' || value < 0 || value > 0x7fffffff) throw malformed('a tag or length is out of range');
    return value;
  }

  /** Passes the next tag if it is this one. */
  take(tag: number): boolean {
    const { at } = this;
    if (at < this.end && this.unsigned() === tag) return true;
    this.at = at;
    return false;
  }

  /** Passes a length and its bytes, and returns where they start. */
  delimited(): number {
    return this.advance(this.unsigned());
  }

  double(): number {
    const value = this.buffer.readDoubleLE(this.advance(8));
    if (!Number.isFinite(value)) throw malformed('a number is not finite');
    return value;
  }

  /** A view of the input, not a copy. */
  bytes(): Buffer {
    const start = this.delimited();
    return this.buffer.subarray(start, this.at);
  }

  text(encoding: BufferEncoding): string {
    const start = this.delimited();
    return this.buffer.toString(encoding, start, this.at);
  }

  string(): string {
    const size = this.unsigned();
    if (size === 0) return '';
    const start = this.advance(size);
    const { buffer } = this;
    if (size > SHORT_TEXT) return buffer.toString(undefined, start, this.at);
    let hash = size;
    let bits = 0;
    for (let at = start; at < start + size; at++) {
      bits |= buffer[at] as number;
      hash = (Math.imul(hash, 31) + (buffer[at] as number)) | 0;
    }
    const slot = hash & (recentTexts.length - 1);
    const recent = recentTexts[slot] as string;
    let same = 0;
    if (recent.length === size && bits < 0x80) while (same < size && recent.charCodeAt(same) === buffer[start + same]) same++;
    if (same === size) return recent;
    const text = buffer.toString(undefined, start, this.at);
    recentTexts[slot] = text;
    return text;
  }

  /** Steps into a nested message. Pass the result to `leave` once `hasMore` is false. */
  enter(): number {
    const outerEnd = this.end;
    const start = this.delimited();
    this.end = this.at;
    this.at = start;
    return outerEnd;
  }

  leave(outerEnd: number): void {
    this.end = outerEnd;
  }

  /** Passes over the value of a field that the type does not have. */
  skip(tag: number): void {
    const wireType = tag & 7;
    if (tag < 8) throw malformed('a field has the number 0');
    if (wireType === VARINT) this.integer();
    else if (wireType === DELIMITED) this.delimited();
    else if (wireType === FIXED64) this.advance(8);
    else if (wireType === FIXED32) this.advance(4);
    else throw malformed(`there is no wire type ${wireType}`);
  }

  private restOfLongInteger(low: bigint): Int64 {
    let value = low;
    for (let shift = 49n; shift < 64n; shift += 7n) {
      const byte = this.buffer[this.advance(1)] as number;
      value |= BigInt(byte & 0x7f) << shift;
      if (byte < 0x80) return narrowInteger(BigInt.asIntN(64, value));
    }
    throw malformed('an integer is longer than 64 bits');
  }

  /** Takes this many bytes, and returns where they start. */
  private advance(size: number): number {
    const start = this.at;
    if (size > this.end - start) throw malformed('unexpected EOF');
    this.at += size;
    return start;
  }
}
