// Checks a JSON value against a scalar type, and gives its canonical form.
/// <reference lib="es2024.string" />

import type { Json } from '../../base/json.ts';
import { cannotUnmarshal, NOT_A_QUANTITY } from '../../base/phrases/verbs.ts';
import type { Int64, ScalarSchema } from '../schema/schema.ts';
import { DecodeError } from './decode-error.ts';
import { canonicalQuantity } from './quantity.ts';
import { canonicalTime, type TimePrecision } from './time.ts';

export function wrongType(value: Json, wanted: string): never {
  const isNumber = typeof value === 'number' || typeof value === 'bigint';
  const type = isNumber ? 'number' : Array.isArray(value) ? 'array' : typeof value === 'boolean' ? 'bool' : typeof value;
  const found = isNumber && wanted.startsWith('int') ? `number ${value}` : type;
  throw new DecodeError(`${cannotUnmarshal(found)} of type ${wanted}`);
}

/** An integer in the form that objects hold it. */
export function narrowInteger(integer: bigint): Int64 {
  const number = Number(integer);
  return Number.isSafeInteger(number) ? number : integer;
}

const string = (value: Json): string => (typeof value === 'string' ? value.toWellFormed() : wrongType(value, 'string'));

function int32(value: Json): number {
  const number = typeof value === 'bigint' ? Number(value) : value;
  return typeof number === 'number' && (number | 0) === number ? number | 0 : wrongType(value, 'int32');
}

function int64(value: Json): Int64 {
  if (Number.isSafeInteger(value)) return (value as number) || 0;
  if (typeof value !== 'bigint' && !Number.isInteger(value)) return wrongType(value, 'int64');
  const integer = BigInt(value as Int64);
  return BigInt.asIntN(64, integer) === integer ? narrowInteger(integer) : wrongType(value, 'int64');
}

function byte(value: Json): number {
  if (value === null) return 0;
  return typeof value === 'number' && (value & 0xff) === value ? value : wrongType(value, 'byte');
}

/** Padded standard base64, which may be broken into lines, or an array of bytes. */
function bytes(value: Json): string {
  if (Array.isArray(value)) return Buffer.from(value.map(byte)).toString('base64');
  if (typeof value !== 'string') return wrongType(value, 'base64 string');
  const canonical = Buffer.from(value, 'base64').toString('base64');
  if (canonical === value) return value;
  const joined = value.replace(/[\r\n]/g, '');
  if (joined.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(joined)) return Buffer.from(joined, 'base64').toString('base64');
  throw new DecodeError('illegal base64 data: use the standard alphabet, padded with "=", and no spaces');
}

function quantity(value: Json): string {
  if (typeof value === 'string') return canonicalQuantity(value.trim());
  if (typeof value === 'number' || typeof value === 'bigint') return canonicalQuantity(String(value));
  throw new DecodeError(`${NOT_A_QUANTITY} of a number and a suffix: give a number or a string, such as 250m`);
}

function time(value: Json, precision: TimePrecision): string | null {
  return typeof value === 'string' ? canonicalTime(value, precision) : wrongType(value, 'time');
}

export const SCALAR_CONFORMERS: Readonly<Record<ScalarSchema['type'], (value: Json) => Json>> = {
  string,
  int32,
  int64,
  bytes,
  quantity,
  boolean: (value) => (typeof value === 'boolean' ? value : wrongType(value, 'boolean')),
  number: (value) => (typeof value === 'bigint' || Number.isFinite(value) ? Number(value) : wrongType(value, 'number')),
  intOrString: (value) => (typeof value === 'string' ? string(value) : int32(value)),
  time: (value) => time(value, 'time'),
  microTime: (value) => time(value, 'microTime'),
};
