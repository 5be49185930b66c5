// Reads the three ways to write text: plain, in quotes, and as a block under `|` or `>`.
import { type Cursor, isBreak, isGap } from './cursor.ts';

const BLANKS = /[ \t]*/y;
const SPACES = / */y;
export const REST_OF_LINE = /[^\n\u2028\u2029]*/y;
const BLOCK_WORD = /[^ \t\n\u2028\u2029]*/y;
const FLOW_WORD = /[^ \t\n\u2028\u2029,?[\]{}]*/y;
const SINGLE_QUOTED = /[^'\n\u2028\u2029]*/y;
const DOUBLE_QUOTED = /[^"\\\n\u2028\u2029]*/y;
const BLOCK_HEADER = /[-+][1-9]?|[1-9][-+]?/y;
const CODE_POINT = /x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}/y;
export const TAB_AS_INDENT = 'a tab cannot indent a line: use spaces';

/** JSON's `\/` is not among them. */
const ESCAPED = `0abt\tnvfre "'\\N_LP`;
const UNESCAPED = `\0\x07\b\t\t\n\v\f\r\x1b "'\\\x85\xa0\u2028\u2029`;

/** One line feed between two lines reads as a space, and of several the first is dropped. */
const fold = (breaks: string): string => (breaks === '\n' ? ' ' : breaks.replace(/^\n/, ''));

/** Steps over empty lines and the indentation after them, and gives their line breaks. */
function takeBreaks(cursor: Cursor, minIndent = 0): string {
  let breaks = '';
  while (isBreak(cursor.peek())) {
    breaks += cursor.takeBreak();
    cursor.take(SPACES);
    if (cursor.peek() === '\t' && cursor.column < minIndent) cursor.fail(TAB_AS_INDENT);
    cursor.take(BLANKS);
  }
  return breaks;
}

/** Leaves the cursor at what follows. Outside brackets, the text goes on in lines indented by at least `minIndent`. */
export function readPlain(cursor: Cursor, minIndent: number, isInBrackets: boolean): string {
  let text = '';
  for (let gap = ''; ; ) {
    let word = cursor.take(isInBrackets ? FLOW_WORD : BLOCK_WORD);
    if (word.endsWith(':') && isGap(cursor.peek())) {
      word = word.slice(0, -1);
      cursor.at--;
    }
    if (word) text += gap + word;
    if (!isGap(cursor.peek()) || cursor.peek() === '') return text;
    gap = cursor.take(BLANKS);
    if (isBreak(cursor.peek())) gap = fold(takeBreaks(cursor, minIndent));
    if (cursor.peek() === '#' || (!isInBrackets && cursor.column < minIndent) || cursor.isAtDocumentMarker()) return text;
  }
}

function readEscape(cursor: Cursor): string {
  if (isBreak(cursor.peek())) return takeBreaks(cursor).slice(1);
  const known = cursor.peek() && UNESCAPED[ESCAPED.indexOf(cursor.peek())];
  if (known) {
    cursor.at++;
    return known;
  }
  const digits = cursor.take(CODE_POINT);
  if (!digits)
    cursor.fail(
      'found unknown escape character \\%s: write a backslash as \\\\, or use single quotes',
      cursor.place,
      cursor.peek(),
    );
  const code = Number.parseInt(digits.slice(1), 16);
  if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
    cursor.fail('\\%s is not a character: write the character itself, or \\U and its eight digits', cursor.place, digits);
  return String.fromCodePoint(code);
}

function withoutFinalBlanks(text: string): string {
  let end = text.length;
  while (text[end - 1] === ' ' || text[end - 1] === '\t') end--;
  return text.slice(0, end);
}

/** Its lines may have any indentation. */
export function readQuoted(cursor: Cursor): string {
  const { place } = cursor;
  const quote = cursor.peek();
  let text = '';
  for (cursor.at++; ; ) {
    if (cursor.peek() === '' || cursor.isAtDocumentMarker())
      cursor.fail(`the text that starts with ${quote} is never closed`, place);
    const run = cursor.take(quote === '"' ? DOUBLE_QUOTED : SINGLE_QUOTED);
    const next = cursor.peek();
    if (isBreak(next) || next === '') {
      text += withoutFinalBlanks(run) + fold(takeBreaks(cursor));
      continue;
    }
    text += run;
    cursor.at++;
    if (next === '\\') text += readEscape(cursor);
    else if (quote === '"' || cursor.peek() !== "'") return text;
    else text += cursor.text[cursor.at++];
  }
}

/** Steps over empty lines and up to `indent` spaces of each. Gives their breaks, and the most spaces that one had. */
function takeIndentation(cursor: Cursor, indent: number): { breaks: string; widest: number } {
  let breaks = '';
  for (let widest = 0; ; breaks += cursor.takeBreak()) {
    while (cursor.column < indent && cursor.peek() === ' ') cursor.at++;
    if (cursor.column < indent && cursor.peek() === '\t') cursor.fail(TAB_AS_INDENT);
    widest = Math.max(widest, cursor.column);
    if (!isBreak(cursor.peek())) return { breaks, widest };
  }
}

/** `outerIndent` is that of the list or mapping around it, and -1 at the top. A last line without a break gets none. */
export function readBlock(cursor: Cursor, outerIndent: number): string {
  const isFolded = cursor.text[cursor.at++] === '>';
  const header = cursor.take(BLOCK_HEADER);
  cursor.take(BLANKS);
  if (!/^(#|$)/.test(cursor.take(REST_OF_LINE))) cursor.fail('the text of a | or > block starts on the next line');
  cursor.takeBreak();

  const step = Number(header.replace(/[-+]/, ''));
  const given = step > 0 ? Math.max(outerIndent, 0) + step : undefined;
  let { breaks, widest } = takeIndentation(cursor, given ?? Number.POSITIVE_INFINITY);
  const indent = given ?? Math.max(widest, outerIndent + 1, 1);
  let text = '';
  let lineEnd = '';
  for (let wasIndented = false; cursor.column === indent && cursor.peek() !== ''; ) {
    const isIndented = isGap(cursor.peek());
    text += isFolded && !wasIndented && !isIndented && lineEnd ? fold(lineEnd + breaks) : lineEnd + breaks;
    text += cursor.take(REST_OF_LINE);
    wasIndented = isIndented;
    lineEnd = cursor.takeBreak();
    ({ breaks } = takeIndentation(cursor, indent));
  }
  return header.includes('-') ? text : text + lineEnd + (header.includes('+') ? breaks : '');
}
