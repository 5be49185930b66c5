/// <reference lib="es2024.string" />
import { DecodeError } from '../decode-error.ts';

const LITERAL = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;

/** Steps through the text of a JSON document. */
export class Tokens {
  private readonly text: string;
  private at = 0;

  constructor(text: string) {
    this.text = text;
  }

  /** The next character that is not white space. */
  peek(): string | undefined {
    let next = this.text[this.at];
    while (next === ' ' || next === '\n' || next === '\r' || next === '\t') next = this.text[++this.at];
    return next;
  }

  take(character: string): boolean {
    if (this.peek() !== character) return false;
    this.at++;
    return true;
  }

  expect(character: string, wanted = `'${character}'`): void {
    if (!this.take(character)) throw this.unexpected(wanted);
  }

  expectEnd(): void {
    if (this.peek() !== undefined) throw this.unexpected('the end of the document');
  }

  string(): string {
    this.expect('"', 'a string in double quotes');
    const start = this.at - 1;
    for (; this.text[this.at] !== '"'; this.at += this.text[this.at] === '\\' ? 2 : 1) {
      if (!(this.text.charCodeAt(this.at) >= 0x20)) throw this.unexpected('the rest of a string');
    }
    try {
      return (JSON.parse(this.text.slice(start, ++this.at)) as string).toWellFormed();
    } catch {
      throw new DecodeError(`invalid escape in the string at offset ${start}`);
    }
  }

  /** `true`, `false`, `null` or a number, as it was written. */
  literal(): string {
    this.peek();
    LITERAL.lastIndex = this.at;
    const found = LITERAL.exec(this.text);
    if (!found) throw this.unexpected('a value');
    this.at = LITERAL.lastIndex;
    return found[0];
  }

  private unexpected(wanted: string): DecodeError {
    const found = this.text[this.at];
    if (found === undefined) return new DecodeError('unexpected end of JSON input');
    const shown = found === '\ufeff' ? '(a byte-order mark)' : JSON.stringify(found);
    return new DecodeError(`invalid character ${shown} at offset ${this.at}, where ${wanted} should be`);
  }
}
