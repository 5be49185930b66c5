import { SYNTAX_ERROR } from '../../../base/phrases/custom-resources.ts';
import { CompileError } from '../errors.ts';

export interface Token {
  /** A symbol's kind is its text. */
  readonly kind: 'word' | 'int' | 'uint' | 'double' | 'quoted' | 'end' | (string & {});
  readonly text: string;
  readonly offset: number;
  /** The content of a quoted literal. */
  readonly value?: string | Uint8Array;
}

const BLANKS = /(?:[ \t\r\n\f]+|\/\/[^\n]*)*/y;
const TOKEN =
  /([bB]?[rR]?(?:"""|'''|"|'))|([A-Za-z_]\w*)|(\d*\.\d+(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+)|((?:0x[\da-fA-F]+|\d+)[uU]?)|&&|\|\||[=!<>]=|[-+*/%!<>?:.,()[\]{}]/y;
const ESCAPE = /\\(?:([abfnrtv"'\\?`])|([0-3][0-7]{2})|[xX]([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8}))/y;
const CONTROLS: Readonly<Record<string, number>> = { a: 7, b: 8, f: 12, n: 10, r: 13, t: 9, v: 11 };

function matchAt(pattern: RegExp, source: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(source);
}

function readEscape(source: string, offset: number, isBytes: boolean): { code: number; length: number } {
  const [all, letter, octal, hex, short, long] = matchAt(ESCAPE, source, offset) ?? [];
  const unicode = short ?? long;
  if (!all || (unicode && isBytes)) throw new CompileError(`${SYNTAX_ERROR}: this is not a valid escape sequence`, offset);
  if (letter) return { code: CONTROLS[letter] ?? letter.charCodeAt(0), length: 2 };
  const code = octal ? Number.parseInt(octal, 8) : Number.parseInt(hex ?? unicode ?? '', 16);
  if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) throw new CompileError('this is not a Unicode character', offset);
  return { code, length: all.length };
}

/** `opening` is the quote with its prefix, such as `r"""`. */
function readQuoted(source: string, offset: number, opening: string): Token {
  const quote = opening.replace(/^\w*/, '');
  const isBytes = /b/i.test(opening);
  const isRaw = /r/i.test(opening);
  // Bytes are collected as Latin-1, one character each.
  const encode = (plain: string): string => {
    const text = plain.replace(/\r\n?/g, '\n');
    return isBytes ? Buffer.from(text).toString('latin1') : text;
  };
  let content = '';
  let start = offset + opening.length;
  let position = start;
  while (!source.startsWith(quote, position)) {
    const character = source[position];
    if (character === undefined || (quote.length === 1 && (character === '\n' || character === '\r'))) {
      throw new CompileError(`${SYNTAX_ERROR}: the quote is never closed`, offset);
    }
    if (character === '\\' && !isRaw) {
      const { code, length } = readEscape(source, position, isBytes);
      content += encode(source.slice(start, position)) + String.fromCodePoint(code);
      position += length;
      start = position;
    } else position++;
  }
  content += encode(source.slice(start, position));
  const text = source.slice(offset, position + quote.length);
  return { kind: 'quoted', text, offset, value: isBytes ? Buffer.from(content, 'latin1') : content };
}

/** The first token at or after `from`. */
export function readToken(source: string, from: number): Token {
  const offset = from + (matchAt(BLANKS, source, from)?.[0].length ?? 0);
  if (offset >= source.length) return { kind: 'end', text: '', offset };
  const match = matchAt(TOKEN, source, offset);
  if (!match)
    throw new CompileError(`${SYNTAX_ERROR}: the character ${JSON.stringify(source[offset])} has no meaning here`, offset);
  const [text, opening, word, double, integer] = match;
  if (opening) return readQuoted(source, offset, opening);
  if (word) return { kind: word === 'in' ? word : 'word', text, offset };
  if (integer) return { kind: /u$/i.test(integer) ? 'uint' : 'int', text, offset };
  return { kind: double ? 'double' : text, text, offset };
}
