// JSON text in and out, with 64-bit integers kept exact. The engine's own routines do the work whenever they can.
import type { Json } from '../../base/json.ts';
import type { Steps } from '../../base/runtime/scheduler.ts';
import type { Schema } from '../schema/schema.ts';
import type { Report } from './decode-error.ts';
import { isFitToIndent } from './indentation.ts';
import { parseExactly, parseExactlyInSteps } from './json/exact.ts';
import { printExactly } from './json/print.ts';
import { countMembers, countWrittenMembers } from './json/scan.ts';
import { decodeText } from './json/text.ts';
import { weigh } from './weight.ts';

/** A document of this weight has about 250,000 values, which the engine's parser takes tens of milliseconds over. */
const MAX_NATIVE_WEIGHT = 32 * 1024 * 1024;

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
  const value = parseQuickly(bytes, report, schema);
  return value === undefined ? parseExactly(decodeText(bytes), schema, report) : value;
}

/** The same for a document that may be long. */
export function* parseJsonInSteps(bytes: Buffer, report?: Report, schema?: Schema): Steps<Json> {
  const value = weigh(bytes) > MAX_NATIVE_WEIGHT ? undefined : parseQuickly(bytes, report, schema);
  yield;
  return value === undefined ? yield* parseExactlyInSteps(decodeText(bytes), schema, report) : value;
}

/** Undefined when only the exact parser will do. */
function parseQuickly(bytes: Buffer, report: Report | undefined, schema: Schema | undefined): Json | undefined {
  const members = countWrittenMembers(bytes, schema !== undefined);
  if (members === undefined) return undefined;
  const value = parseNatively(decodeText(bytes));
  const mindsDuplicates = report !== undefined || schema !== undefined;
  return value !== undefined && (!mindsDuplicates || countMembers(value) === members) ? value : undefined;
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
