// Prints JSON values as the YAML that Kubernetes prints: sorted keys, unindented lists, long text folded near column 80.
// No library does: `yaml` and `js-yaml` quote and fold differently, and replies are compared with the real server's line by line.
import { isObject, type JsonObject } from '../../../base/json.ts';
import { isFitToIndent } from '../indentation.ts';
import { stringifyJson } from '../json.ts';
import { resolvePlainScalar } from './scalars.ts';

const LINE_WIDTH = 80;
const MAX_INLINE_KEY_BYTES = 128;

const DATE = /^\d{4}-\d\d?-\d\d?([Tt]\d\d?:\d\d?:\d\d?(\.\d+)?(Z|[-+]\d\d:\d\d)| \d\d?:\d\d?:\d\d?(\.\d+)?)?$/;
const BASE_60 = /^[-+]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?$/;
const UNPRINTABLE = /[^\n -~\u00a0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;
const NEEDS_ESCAPE = new RegExp(`["\\\\\\n]|${UNPRINTABLE.source}`, 'gu');
const LOOKS_LIKE_SYNTAX = /^(---|\.\.\.|[ #,[\]{}&*!|>'"%@`]|[-?]( |$))|:( |$)| #| $/;
const SHORT_ESCAPES = new Map([...'\0\x07\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029'].map((raw, at) => [raw, '0abtnvfre"\\NLP'[at]]));
const LETTER = /\p{L}/u;
const DIGITS = /\d*/y;

function escapeCharacter(character: string): string {
  const short = SHORT_ESCAPES.get(character);
  if (short) return `\\${short}`;
  const hex = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  if (hex.length <= 2) return `\\x${hex.padStart(2, '0')}`;
  return hex.length <= 4 ? `\\u${hex.padStart(4, '0')}` : `\\U${hex.padStart(8, '0')}`;
}

function digitsAt(text: string, index: number): string {
  DIGITS.lastIndex = index;
  return DIGITS.exec(text)?.[0] ?? '';
}

/** Punctuation, then numbers by their value, then letters. */
function compareKeys(left: string, right: string): number {
  let at = 0;
  while (at < left.length && left[at] === right[at]) at++;
  const [a, b] = [left[at], right[at]];
  if (a === undefined || b === undefined) return left.length - right.length;
  const byLetter = Number(LETTER.test(a)) - Number(LETTER.test(b));
  const [leftDigits, rightDigits] = [digitsAt(left, at), digitsAt(right, at)];
  const carried = /[1-9]/.test(left[at - 1] ?? '') ? '1' : '';
  const byNumber = Number(carried + leftDigits) - Number(carried + rightDigits) || leftDigits.length - rightDigits.length;
  return byLetter || byNumber || (a < b ? -1 : 1);
}

/** The text on one line, quoted if it has to be. */
function inline(text: string): string {
  const isMisread = resolvePlainScalar(text) !== text || DATE.test(text) || BASE_60.test(text);
  if (isMisread || text.includes('\n') || UNPRINTABLE.test(text)) return `"${text.replace(NEEDS_ESCAPE, escapeCharacter)}"`;
  return LOOKS_LIKE_SYNTAX.test(text) ? `'${text.replaceAll("'", "''")}'` : text;
}

/** Breaks a line at lone spaces past the line width. A reader turns each break back into a space. */
function fold(line: string, column: number, indent: string): string {
  if (column + line.length <= LINE_WIDTH) return line;
  const quoteLength = /^["']/.test(line) ? 1 : 0;
  let lineStart = -column;
  return line.replace(/(?<! ) (?! )/g, (space, at: number) => {
    if (at - lineStart <= LINE_WIDTH || at === quoteLength || at === line.length - 1 - quoteLength) return space;
    lineStart = at + 1 - indent.length;
    return `\n${indent}`;
  });
}

function literalBlock(text: string, indent: string): string {
  const keepsBlankLines = text === '\n' || text.endsWith('\n\n');
  const ending = keepsBlankLines ? '+' : text.endsWith('\n') ? '' : '-';
  const lines = text.replace(/\n$/, '').split('\n');
  return `|${/^[ \n]/.test(text) ? '2' : ''}${ending}\n${lines.map((line) => line && indent + line).join('\n')}`;
}

function writeText(text: string, column: number, indent: string): string {
  const fitsBlock = text.includes('\n') && !UNPRINTABLE.test(text) && !/ (\n|$)/.test(text);
  return fitsBlock ? literalBlock(text, indent) : fold(inline(text), column, indent);
}

const keysOf = (object: JsonObject): string[] => Object.keys(object).filter((key) => object[key] !== undefined);

function writeMember(key: string, value: unknown, indent: string): string {
  const deeper = `${indent}  `;
  if (key.includes('\n') || Buffer.byteLength(key) > MAX_INLINE_KEY_BYTES) {
    return `? ${writeText(key, deeper.length, deeper)}\n${indent}: ${writeNested(value, deeper)}`;
  }
  const label = key === '<<' ? '"<<"' : inline(key);
  if (Array.isArray(value) && value.length > 0) return `${label}:\n${indent}${writeNested(value, indent)}`;
  if (isObject(value) && keysOf(value).length > 0) return `${label}:\n${deeper}${writeNested(value, deeper)}`;
  if (typeof value === 'string') return `${label}: ${writeText(value, deeper.length + label.length, deeper)}`;
  return `${label}: ${writeNested(value, deeper)}`;
}

/** A value whose first line is already indented. */
function writeNested(value: unknown, indent: string): string {
  if (typeof value === 'string') return writeText(value, indent.length, indent || '  ');
  if (Array.isArray(value)) return value.map((item) => `- ${writeNested(item, `${indent}  `)}`).join(`\n${indent}`) || '[]';
  if (!isObject(value)) return String(value ?? null);
  const members = keysOf(value)
    .sort(compareKeys)
    .map((key) => writeMember(key, value[key], indent));
  return members.join(`\n${indent}`) || '{}';
}

export function stringifyYaml(value: unknown): string {
  if (isFitToIndent(value)) return `${writeNested(value, '')}\n`;
  const flow = (part: unknown): string => `${stringifyJson(part).replace(new RegExp(UNPRINTABLE, 'gu'), escapeCharacter)}\n`;
  return Array.isArray(value) ? value.map((item) => `- ${flow(item)}`).join('') : flow(value);
}
