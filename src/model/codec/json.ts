// JSON text in and out, with 64-bit integers kept exact. The engine's own routines do the work whenever they can.
import type { Json } from '../../base/json.ts';
import type { Schema } from '../schema/schema.ts';
import type { Report } from './decode-error.ts';
import { isFitToIndent } from './indentation.ts';
import { parseExactly } from './json/exact.ts';
import { printExactly } from './json/print.ts';
import { countMembers, countWrittenMembers } from './json/scan.ts';
import { decodeText } from './json/text.ts';

function parseNatively(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    // The exact parser words the error, without quoting what may be a secret.
    return undefined;
  }
}

/**
 * Parses one document, and throws a `DecodeError` if it is malformed or nests too deeply.
 * A schema decides how repeated keys and numbers are read; checking the result against it is left to `conform`.
 */
export function parseJson(input: Buffer | string, report?: Report, schema?: Schema): Json {
  const bytes = typeof input === 'string' ? Buffer.from(input) : input;
  const members = countWrittenMembers(bytes, schema !== undefined);
  const text = decodeText(bytes);
  if (members !== undefined) {
    const value = parseNatively(text);
    const mindsDuplicates = report !== undefined || schema !== undefined;
    if (value !== undefined && (!mindsDuplicates || countMembers(value) === members)) return value;
  }
  return parseExactly(text, schema, report);
}

export function stringifyJson(value: unknown, wantsIndent = false): string {
  const indent = wantsIndent && isFitToIndent(value);
  try {
    return indent ? JSON.stringify(value, null, 2) : JSON.stringify(value);
  } catch (error) {
    const isBeyondNative = error instanceof RangeError || (error instanceof TypeError && error.message.includes('BigInt'));
    if (!isBeyondNative) throw error;
    return printExactly(value, indent);
  }
}

const ESCAPED_BY_GO = /[<>&\u2028\u2029]/g;

/** JSON text as Go would have written it, for where that text is itself a value. */
export const withGoEscapes = (json: string): string =>
  json.replace(ESCAPED_BY_GO, (raw) => `\\u${raw.charCodeAt(0).toString(16).padStart(4, '0')}`);
