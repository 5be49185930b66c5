// The JSON text that a transcoder builds, byte by byte.
import type { Json } from '../../../base/json.ts';
import { stringifyJson } from '../json.ts';

const USUAL_CAPACITY = 64 * 1024;
/** Below this length, a loop beats the call into the runtime. */
const SHORT_RUN = 48;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;

/** Printing is synchronous and never re-entered, so one scratch space serves every call. */
let scratch: Buffer | undefined;

export class JsonText {
  private buffer: Buffer;
  length = 0;

  constructor() {
    scratch ??= Buffer.allocUnsafeSlow(USUAL_CAPACITY);
    this.buffer = scratch;
  }

  byte(code: number): void {
    const at = this.reserve(1);
    this.buffer[at] = code;
  }

  raw(source: Buffer, start: number, end: number): void {
    let at = this.reserve(end - start);
    const { buffer } = this;
    if (end - start > SHORT_RUN) source.copy(buffer, at, start, end);
    else for (let from = start; from < end; from++) buffer[at++] = source[from] as number;
  }

  ascii(text: string): void {
    const at = this.reserve(text.length);
    const { buffer } = this;
    for (let index = 0; index < text.length; index++) buffer[at + index] = text.charCodeAt(index);
  }

  /** The UTF-8 bytes of a string, quoted. */
  string(source: Buffer, start: number, end: number): void {
    const mark = this.reserve(end - start + 2);
    const { buffer } = this;
    let at = mark;
    buffer[at++] = QUOTE;
    for (let from = start; from < end; from++) {
      const code = source[from] as number;
      if (code < 0x20 || code >= 0x80 || code === QUOTE || code === BACKSLASH) {
        this.length = mark;
        this.value(source.toString(undefined, start, end));
        return;
      }
      buffer[at++] = code;
    }
    buffer[at] = QUOTE;
  }

  value(value: Json): void {
    const text = stringifyJson(value);
    const at = this.reserve(Buffer.byteLength(text));
    this.buffer.write(text, at);
  }

  /** Puts `code` in place of the comma after the last member or item, if there is one. */
  close(code: number): void {
    if (this.buffer[this.length - 1] === 0x2c) this.length--;
    this.byte(code);
  }

  /** Valid until the next text is begun. */
  view(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  private reserve(size: number): number {
    const at = this.length;
    this.length += size;
    if (this.length > this.buffer.length) this.buffer = Buffer.concat([this.buffer], 2 * this.length);
    return at;
  }
}
