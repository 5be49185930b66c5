// `"%s has %d".format([a, b])`

import { compareText } from '../../../base/json.ts';
import { doubleText } from '../../codec/float-text.ts';
import { fail } from '../errors.ts';
import { checkResultSize, type Meter } from '../meter.ts';
import type { Node } from '../syntax/tree.ts';
import { DURATION, DYN, listOf, STRING, TIMESTAMP, type Type } from '../types.ts';
import { CelList, CelMap } from '../values/collections.ts';
import { Duration, Timestamp } from '../values/time.ts';
import { Double, numberIn, TypeValue, typeNameOf, type Value } from '../values/value.ts';
import { bytesText } from './conversions.ts';
import { method, type Overload, scan } from './overload.ts';
import { quote } from './strings.ts';

interface Verb {
  accepts: readonly string[];
  write(value: Value, precision: number, meter: Meter): string;
}

const CLAUSE = /%(?:%|(?:\.(\d+))?(.?))/gs;
const DEFAULT_PRECISION = 6;
const MAX_PRECISION = 20;
const SPECIAL_DOUBLES = ['NaN', 'Infinity', '-Infinity'];
const PRINTABLE = [
  'string',
  'bool',
  'int',
  'uint',
  'double',
  'bytes',
  'list',
  'map',
  'null_type',
  'type',
  DURATION.name,
  TIMESTAMP.name,
];

function joinItems(items: readonly string[]): string {
  checkResultSize(items.reduce((size, item) => size + item.length + 2, 0));
  return items.join(', ');
}

function plainText(value: Value, meter: Meter): string {
  meter.step();
  if (value instanceof CelList) return `[${joinItems(value.toArray().map((item) => itemText(item, meter)))}]`;
  if (value instanceof CelMap) {
    const entries = value.keys().map((key) => ({ key: itemText(key, meter), text: itemText(value.get(key) ?? null, meter) }));
    return `{${joinItems(entries.sort((a, b) => compareText(a.key, b.key)).map(({ key, text }) => `${key}:${text}`))}}`;
  }
  if (value instanceof Double) return doubleText(value.value);
  if (value instanceof Uint8Array) return bytesText(value);
  if (value instanceof TypeValue) return value.name;
  return PRINTABLE.includes(typeNameOf(value))
    ? String(numberIn(value) ?? value)
    : fail(`%s cannot print a ${typeNameOf(value)}`);
}

/** Inside a list or map, a value looks like its literal. */
function itemText(value: Value, meter: Meter): string {
  if (value instanceof Double && Number.isFinite(value.value)) return value.value.toFixed(DEFAULT_PRECISION);
  const text = plainText(value, meter);
  if (typeof value === 'string' || value instanceof Double) return quote(text);
  if (value instanceof Uint8Array) return `b${quote(text)}`;
  if (value instanceof Duration) return `duration("${text}")`;
  return value instanceof Timestamp ? `timestamp("${text}")` : text;
}

function doubleIn(value: Value): number {
  if (value instanceof Double) return value.value;
  return SPECIAL_DOUBLES.includes(String(value)) ? Number(value) : fail('only a double can be printed as one');
}

function fixedPoint(value: Value, precision: number): string {
  const digits = Math.min(precision, MAX_PRECISION);
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, roundingMode: 'halfEven' } as const;
  return doubleIn(value).toLocaleString('en-US', options);
}

/** `1.500000×10⁰³`, whatever the precision. */
function scientific(value: Value): string {
  const [mantissa, exponent] = doubleIn(value).toExponential(DEFAULT_PRECISION).split('e');
  if (exponent === undefined) return fixedPoint(value, 0);
  const raised = Array.from(exponent.slice(1).padStart(2, '0'), (digit) => '⁰¹²³⁴⁵⁶⁷⁸⁹'[Number(digit)]).join('');
  return `${mantissa}×10${exponent.startsWith('-') ? '⁻' : ''}${raised}`;
}

const inBase = (base: number, value: Value): string => (numberIn(value) ?? Number(value)).toString(base);
const hex = (value: Value): string =>
  typeof value === 'string' || value instanceof Uint8Array ? Buffer.from(value).toString('hex') : inBase(16, value);

const VERBS: Readonly<Record<string, Verb>> = {
  s: { accepts: PRINTABLE, write: (value, _precision, meter) => plainText(value, meter) },
  d: { accepts: ['int', 'uint'], write: (value) => inBase(10, value) },
  b: { accepts: ['int', 'uint', 'bool'], write: (value) => inBase(2, value) },
  o: { accepts: ['int', 'uint'], write: (value) => inBase(8, value) },
  x: { accepts: ['int', 'uint', 'string', 'bytes'], write: hex },
  X: { accepts: ['int', 'uint', 'string', 'bytes'], write: (value) => hex(value).toUpperCase() },
  f: { accepts: ['double', 'string'], write: fixedPoint },
  e: { accepts: ['double', 'string'], write: scientific },
};

/** `typeName` is undefined when the arguments have run out. */
function verbFor(letter: string, typeName: string | undefined): Verb {
  const verb = VERBS[letter] ?? fail(`%${letter} is not a formatting clause`);
  if (typeName === undefined) fail('the format has more clauses than there are arguments');
  return typeName === 'dyn' || verb.accepts.includes(typeName) ? verb : fail(`%${letter} cannot print a ${typeName}`);
}

function format(template: string, list: CelList, meter: Meter): string {
  let used = 0;
  let size = 0;
  return template.replace(CLAUSE, (_clause, precision: string | undefined, letter: string | undefined) => {
    if (letter === undefined) return '%';
    meter.step();
    const value = used < list.size ? list.at(used++) : undefined;
    const verb = verbFor(letter, value === undefined ? undefined : typeNameOf(value));
    const text = verb.write(value ?? null, Number(precision ?? DEFAULT_PRECISION), meter);
    size += text.length;
    checkResultSize(size);
    return text;
  });
}

function checkLiterals([template, list]: readonly Node[], typeOf: (node: Node) => Type): void {
  if (template?.kind !== 'literal' || typeof template.value !== 'string' || list?.kind !== 'list') return;
  const letters = Array.from(template.value.matchAll(CLAUSE), (clause) => clause[2]).filter((letter) => letter !== undefined);
  for (const [index, letter] of letters.entries()) {
    const item = list.items[index];
    verbFor(letter, item && (item.isOptional ? 'dyn' : typeOf(item.value).name));
  }
  if (letters.length < list.items.length) fail('there are more arguments than the format has clauses');
}

export const stringFormat: Overload[] = [
  method('format', [STRING, listOf(DYN)], STRING, format, { since: 29, cost: scan, checkLiterals }),
];
