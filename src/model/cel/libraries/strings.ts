// Positions and sizes count code points, not JavaScript's UTF-16 units.
import { fail } from '../errors.ts';
import { checkResultSize, type Meter } from '../meter.ts';
import { BOOL, BYTES, INT, listOf, STRING } from '../types.ts';
import { type CelList, ValueList } from '../values/collections.ts';
import type { Int } from '../values/value.ts';
import { type Bound, func, method, type Overload, SCANS, SCANS_AND_KEEPS_SIZE, scan, type Traits } from './overload.ts';

const SURROGATE = /[\ud800-\udfff]/;
const SPACE = /\p{White_Space}/u;
const ESCAPES: Readonly<Record<string, string>> = {
  '\x07': 'a',
  '\b': 'b',
  '\f': 'f',
  '\n': 'n',
  '\r': 'r',
  '\t': 't',
  '\v': 'v',
  '\\': '\\',
  '"': '"',
};

/** Something to index and slice by code point. */
const codePoints = (text: string): string | string[] => (SURROGATE.test(text) ? [...text] : text);

function lengthOf(text: string, meter: Meter): number {
  meter.step(text.length >> 8);
  return codePoints(text).length;
}

function substring(text: string, start: Int, end?: Int): string {
  const points = codePoints(text);
  const stop = end ?? points.length;
  if (start < 0 || stop > points.length || start > stop) fail(`index out of range: ${start} to ${stop}`);
  const part = points.slice(Number(start), Number(stop));
  return typeof part === 'string' ? part : part.join('');
}

function charAt(text: string, index: Int): string {
  const points = codePoints(text);
  return index < 0 || index > points.length ? fail(`index out of range: ${index}`) : (points[Number(index)] ?? '');
}

function search(direction: 'indexOf' | 'lastIndexOf', text: string, wanted: string, from: Int): Int {
  if (wanted === '') return from;
  if (from < 0) fail(`index out of range: ${from}`);
  if (from >= codePoints(text).length) return -1;
  const unit = text[direction](wanted, substring(text, 0, from).length);
  return unit < 0 ? -1 : codePoints(text.slice(0, unit)).length;
}

function lastIndexOf(text: string, wanted: string): Int {
  const unit = text.lastIndexOf(wanted);
  return unit < 0 ? -1 : codePoints(text.slice(0, unit)).length;
}

/** At most `limit` parts, of which the last holds the rest. A negative limit is none. */
function limitParts(parts: string[], separator: string, limit: Int): string[] {
  if (limit < 0 || limit >= parts.length) return parts;
  return limit === 0 ? [] : [...parts.slice(0, Number(limit) - 1), parts.slice(Number(limit) - 1).join(separator)];
}

function split(text: string, separator: string, limit: Int): ValueList {
  return new ValueList(limitParts(separator === '' ? [...text] : text.split(separator), separator, limit));
}

function joinParts(parts: readonly string[], separator: string): string {
  checkResultSize(parts.reduce((size, part) => size + part.length + separator.length, 0));
  return parts.join(separator);
}

function replace(text: string, old: string, replacement: string, limit: Int): string {
  const parts = old === '' ? ['', ...text, ''] : text.split(old);
  return joinParts(limitParts(parts, old, limit < 0 ? -1 : Number(limit) + 1), replacement);
}

function join(list: CelList, separator: string, meter: Meter): string {
  meter.step(list.size);
  const parts = list.toArray().map((item) => (typeof item === 'string' ? item : fail('join() needs a list of strings')));
  const text = joinParts(parts, separator);
  meter.charge(scan(2 * text.length));
  return text;
}

function trim(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && SPACE.test(text.charAt(start))) start++;
  while (start < end && SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

export function quote(text: string): string {
  return `"${text.replace(/[\p{Cc}\\"]/gu, (character) => (ESCAPES[character] ? `\\${ESCAPES[character]}` : character))}"`;
}

/** A string that is not a literal may be empty. */
const minSize = ({ literal, size }: Bound): number => (literal === undefined ? 0 : size);

function maxReplacedSize({ size }: Bound, old: Bound, replacement: Bound): number {
  if (minSize(old) === 0) return (size + 1) * replacement.size + size;
  return replacement.size <= minSize(old) ? size : Math.ceil(size / minSize(old)) * replacement.size;
}

function maxJoinedSize(list: Bound, separator?: Bound): number {
  return list.size * list.itemSize + Math.max(list.size - 1, 0) * (separator?.size ?? 0);
}

const scanTwice = (size: number): number => scan(2 * size);
const AFFIX: Traits = { cost: scan, maxCost: (_text, affix) => scan(affix.size) };
const REPLACES: Traits = { cost: scanTwice, maxSize: maxReplacedSize };
const SPLITS: Traits = {
  cost: scanTwice,
  maxSize: (text, _separator, limit?: Bound) =>
    typeof limit?.literal === 'number' ? Number(BigInt.asUintN(64, BigInt(limit.literal))) : text.size,
};
const JOINS: Traits = {
  cost: () => 0,
  maxCost: (...args) => scan(maxJoinedSize(args[0] as Bound, args[1])),
  maxSize: maxJoinedSize,
};

export const strings: Overload[] = [
  ...[func, method].flatMap((declare) => [
    declare('size', [STRING], INT, lengthOf),
    declare('size', [BYTES], INT, ({ length }) => length),
  ]),
  method('startsWith', [STRING, STRING], BOOL, (text, prefix) => text.startsWith(prefix), AFFIX),
  method('endsWith', [STRING, STRING], BOOL, (text, suffix) => text.endsWith(suffix), AFFIX),
  method('contains', [STRING, STRING], BOOL, (text, part) => text.includes(part), {
    cost: (text, part) => scan(text) * scan(part),
  }),

  method('charAt', [STRING, INT], STRING, charAt),
  method('indexOf', [STRING, STRING], INT, (text, wanted) => search('indexOf', text, wanted, 0), SCANS),
  method('indexOf', [STRING, STRING, INT], INT, (text, wanted, from) => search('indexOf', text, wanted, from), SCANS),
  method('lastIndexOf', [STRING, STRING], INT, lastIndexOf, SCANS),
  method('lastIndexOf', [STRING, STRING, INT], INT, (text, wanted, from) => search('lastIndexOf', text, wanted, from), SCANS),
  method('lowerAscii', [STRING], STRING, (text) => text.replace(/[A-Z]+/g, (run) => run.toLowerCase()), SCANS_AND_KEEPS_SIZE),
  method('upperAscii', [STRING], STRING, (text) => text.replace(/[a-z]+/g, (run) => run.toUpperCase()), SCANS_AND_KEEPS_SIZE),
  method('trim', [STRING], STRING, trim, SCANS_AND_KEEPS_SIZE),
  method('substring', [STRING, INT], STRING, (text, start) => substring(text, start), SCANS_AND_KEEPS_SIZE),
  method('substring', [STRING, INT, INT], STRING, (text, start, end) => substring(text, start, end), SCANS_AND_KEEPS_SIZE),
  method('replace', [STRING, STRING, STRING], STRING, (text, old, replacement) => replace(text, old, replacement, -1), REPLACES),
  method('replace', [STRING, STRING, STRING, INT], STRING, replace, REPLACES),
  method('split', [STRING, STRING], listOf(STRING), (text, separator) => split(text, separator, -1), SPLITS),
  method('split', [STRING, STRING, INT], listOf(STRING), split, SPLITS),
  method('join', [listOf(STRING)], STRING, (list, meter) => join(list, '', meter), JOINS),
  method('join', [listOf(STRING), STRING], STRING, join, JOINS),
  func('strings.quote', [STRING], STRING, quote, { since: 29, cost: scan, maxSize: ({ size }) => 2 * size + 2 }),
];
