// Writes protobuf from the last byte to the first, so that a message's length is known by the time it is needed.
import type { Int64 } from '../../schema/schema.ts';
import { ownCopy } from '../own-copy.ts';
import { DELIMITED, tagOf, VARINT } from './tags.ts';

const USUAL_CAPACITY = 64 * 1024;
/** Below this length, a loop beats the call into the runtime. */
const SHORT_TEXT = 64;

export class Writer {
  private buffer: Buffer;
  private start: number;

  constructor(buffer: Buffer) {
    this.buffer = buffer;
    this.start = buffer.length;
  }

  /** How many bytes have been written. */
  get length(): number {
    return this.buffer.length - this.start;
  }

  /** A tag or a length. */
  unsigned(value: number): void {
    if (value < 0x80) {
      this.reserve(1);
      this.buffer[this.start] = value;
      return;
    }
    let size = 2;
    for (let limit = 0x4000; value >= limit; limit *= 0x80) size++;
    this.reserve(size);
    let rest = value;
    for (let index = 0; index < size; index++, rest = Math.floor(rest / 0x80)) {
      this.buffer[this.start + index] = (rest & 0x7f) | (index < size - 1 ? 0x80 : 0);
    }
  }

  integer(value: Int64): void {
    if (typeof value === 'number' && value >= 0) {
      this.unsigned(value);
      return;
    }
    const bytes: number[] = [];
    let rest = BigInt.asUintN(64, BigInt(value));
    for (; rest >= 0x80n; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
    this.raw(Buffer.from([...bytes, Number(rest)]));
  }

  double(value: number): void {
    this.reserve(8);
    this.buffer.writeDoubleLE(value, this.start);
  }

  raw(bytes: Uint8Array): void {
    const { length } = bytes;
    this.reserve(length);
    const { buffer, start } = this;
    if (length > SHORT_TEXT) buffer.set(bytes, start);
    else for (let index = 0; index < length; index++) buffer[start + index] = bytes[index] as number;
  }

  bytes(bytes: Uint8Array): void {
    this.raw(bytes);
    this.unsigned(bytes.length);
  }

  string(text: string): void {
    let size = text.length;
    if (size > SHORT_TEXT || !this.ascii(text)) {
      size = Buffer.byteLength(text);
      this.reserve(size);
      this.buffer.write(text, this.start, size);
    }
    this.unsigned(size);
  }

  stringField(number: number, text: string): void {
    this.string(text);
    this.unsigned(tagOf(number, DELIMITED));
  }

  integerField(number: number, value: Int64): void {
    this.integer(value);
    this.unsigned(tagOf(number, VARINT));
  }

  /** Puts the length before all that was written since `length` was `mark`. */
  delimit(mark: number): void {
    this.unsigned(this.length - mark);
  }

  /** Makes a field of all that was written since `length` was `mark`. */
  messageField(number: number, mark: number): void {
    this.fieldHeader(number, this.length - mark);
  }

  /** The start of a field whose bytes are elsewhere. */
  fieldHeader(number: number, size: number): void {
    this.unsigned(size);
    this.unsigned(tagOf(number, DELIMITED));
  }

  /** All that was written since `length` was `mark`. */
  copy(mark = 0): Buffer {
    return ownCopy(this.buffer.subarray(this.start, this.buffer.length - mark));
  }

  /** Writes the text if it is all ASCII, and otherwise nothing. */
  private ascii(text: string): boolean {
    const { length } = text;
    this.reserve(length);
    const { buffer, start } = this;
    let bits = 0;
    for (let index = 0; index < length; index++) {
      const code = text.charCodeAt(index);
      bits |= code;
      buffer[start + index] = code;
    }
    if (bits >= 0x80) this.start += length;
    return bits < 0x80;
  }

  private reserve(size: number): void {
    if (size > this.start) this.grow(size);
    this.start -= size;
  }

  private grow(size: number): void {
    const { length } = this;
    const larger = Buffer.allocUnsafe(2 * this.buffer.length + size);
    this.buffer.copy(larger, larger.length - length, this.start);
    this.buffer = larger;
    this.start = larger.length - length;
  }
}

/** Encoding is synchronous and never re-entered, so one scratch space serves every call. */
let scratch: Buffer | undefined;

export function written(write: (writer: Writer) => void): Buffer {
  scratch ??= Buffer.allocUnsafe(USUAL_CAPACITY);
  const writer = new Writer(scratch);
  write(writer);
  return writer.copy();
}
