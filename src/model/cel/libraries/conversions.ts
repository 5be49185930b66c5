// `int(x)`, `string(x)` and the like.

import { isUtf8 } from 'node:buffer';
import { CONVERSION_ERROR } from '../../../base/phrases/custom-resources.ts';
import { doubleText } from '../../codec/float-text.ts';
import { fail } from '../errors.ts';
import { BOOL, BYTES, DOUBLE, DURATION, DYN, INT, STRING, TIMESTAMP, TYPE, type Type, UINT } from '../types.ts';
import { parseDuration, parseTimestamp, SECOND, Timestamp } from '../values/time.ts';
import { Double, TypeValue, toInt, typeNameOf, Uint } from '../values/value.ts';
import { A, func, type Overload, SCANS_AND_KEEPS_SIZE, scan } from './overload.ts';

const TRUE_WORDS = ['1', 't', 'T', 'true', 'TRUE', 'True'];
const FALSE_WORDS = ['0', 'f', 'F', 'false', 'FALSE', 'False'];
const HEXADECIMAL = /^([-+]?)0x([\da-f]*)(?:\.([\da-f]*))?p([-+]?\d+)$/i;

export function cannotRead(text: string, what: string): never {
  return fail(`${JSON.stringify(text.slice(0, 64))} is not ${what}`);
}

function cannotConvert(text: string, type: Type, what: string): never {
  return fail(`${CONVERSION_ERROR} 'string' to '${type.name}': ${JSON.stringify(text.slice(0, 64))} is not ${what}`);
}

function parseWhole(text: string, shape: RegExp, type: Type): bigint {
  // Past 20 digits nothing fits, and a long number is slow to read.
  return shape.test(text) && text.replace(/^[+-]?0*/, '').length <= 20
    ? BigInt(text)
    : cannotConvert(text, type, 'a whole number of 64 bits');
}

function parseDouble(text: string): number {
  if (/^nan$/i.test(text)) return Number.NaN;
  if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  const plain = text.replace(/(?<=\d)_(?=\d)/g, '');
  const [, sign, whole = '', fraction = '', power] = HEXADECIMAL.exec(plain) ?? [];
  const binary = Number(`0x${whole}${fraction}`) * 2 ** (Number(power) - 4 * fraction.length) * (sign === '-' ? -1 : 1);
  const value = /^[-+\d.e]+$/i.test(plain) ? Number(plain) : binary;
  return Number.isFinite(value) ? value : cannotConvert(text, DOUBLE, 'a number');
}

function truncate({ value }: Double, isInRange: boolean): bigint {
  return isInRange ? BigInt(Math.trunc(value)) : fail('integer overflow');
}

export function bytesText(bytes: Uint8Array): string {
  return isUtf8(bytes) ? Buffer.from(bytes).toString() : fail('the bytes are not valid UTF-8');
}

export const conversions: Overload[] = [
  ...[BOOL, BYTES, DOUBLE, INT, STRING, UINT].map((type) => func(type.name, [type], type, (same) => same)),
  func('dyn', [A], DYN, (same) => same),
  func('type', [A], TYPE, (value) => new TypeValue(typeNameOf(value))),

  func(
    'bool',
    [STRING],
    BOOL,
    (text) => TRUE_WORDS.includes(text) || (!FALSE_WORDS.includes(text) && cannotConvert(text, BOOL, 'a boolean')),
  ),
  func('bytes', [STRING], BYTES, (text) => Buffer.from(text), { cost: scan, maxSize: ({ size }) => size * 4 }),

  func('int', [UINT], INT, ({ value }) => toInt(value)),
  func('int', [DOUBLE], INT, (double) => toInt(truncate(double, Math.abs(double.value) < 2 ** 63))),
  func('int', [STRING], INT, (text) => toInt(parseWhole(text, /^[+-]?\d+$/, INT))),
  func('int', [TIMESTAMP], INT, ({ seconds }) => toInt(seconds)),
  func('int', [DURATION], INT, ({ nanoseconds }) => toInt(nanoseconds)),

  func('uint', [INT], UINT, (value) => new Uint(BigInt(value))),
  func('uint', [DOUBLE], UINT, (double) => new Uint(truncate(double, double.value >= 0 && double.value < 2 ** 64))),
  func('uint', [STRING], UINT, (text) => new Uint(parseWhole(text, /^\d+$/, UINT))),

  func('double', [INT], DOUBLE, (value) => new Double(Number(value))),
  func('double', [UINT], DOUBLE, ({ value }) => new Double(Number(value))),
  func('double', [STRING], DOUBLE, (text) => new Double(parseDouble(text))),

  ...[BOOL, INT, DURATION, TIMESTAMP].map((type) => func('string', [type], STRING, (value) => String(value))),
  func('string', [UINT], STRING, ({ value }) => String(value)),
  func('string', [DOUBLE], STRING, ({ value }) => doubleText(value)),
  func('string', [BYTES], STRING, bytesText, SCANS_AND_KEEPS_SIZE),

  func('duration', [DURATION], DURATION, (same) => same),
  func(
    'duration',
    [STRING],
    DURATION,
    (text) => parseDuration(text) ?? cannotConvert(text, DURATION, 'a duration such as 1h30m'),
  ),
  func('timestamp', [TIMESTAMP], TIMESTAMP, (same) => same),
  func(
    'timestamp',
    [STRING],
    TIMESTAMP,
    (text) => parseTimestamp(text)?.checked() ?? cannotConvert(text, TIMESTAMP, 'an RFC 3339 timestamp'),
  ),
  func('timestamp', [INT], TIMESTAMP, (seconds) => new Timestamp(BigInt(seconds) * SECOND).checked()),
];
