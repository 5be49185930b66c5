// Decides cheaply whether `JSON.parse` reads a document as Go would. It rounds long integers, hides duplicate keys and
// how a number was written, and lets half of a surrogate pair through.
import type { Json, JsonObject } from '../../../base/json.ts';
import { DecodeError, MAX_NESTING } from '../decode-error.ts';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COLON = 0x3a;
const POINT = 0x2e;
const SAFE_DIGITS = 15;
/** Setting this bit lowers a letter, and turns square brackets into curly ones. */
const LOWER = 0x20;
const OPEN = 0x7b;
const CLOSE = 0x7d;
const LETTER_D = 0x64;
const LETTER_E = 0x65;
const LETTER_U = 0x75;

export const tooDeep = (): DecodeError => new DecodeError(`exceeded max depth: nest at most ${MAX_NESTING} objects and arrays`);

/** Whether the digits that start here are all zeros. */
function isZeroFrom(bytes: Uint8Array, start: number): boolean {
  let at = start;
  while (bytes[at] === 0x30) at++;
  return !((bytes[at] as number) > 0x30 && (bytes[at] as number) <= 0x39);
}

/** Counts the members written in all objects. `undefined` means that only the exact parser will do. */
export function countWrittenMembers(bytes: Uint8Array, mindsFractions: boolean): number | undefined {
  const { length } = bytes;
  let members = 0;
  let depth = 0;
  let digits = 0;
  for (let at = 0; at < length; at++) {
    const byte = bytes[at] as number;
    if (byte === QUOTE) {
      for (at++; at < length && bytes[at] !== QUOTE; at++) {
        if (bytes[at] === BACKSLASH && bytes[++at] === LETTER_U && ((bytes[at + 1] as number) | LOWER) === LETTER_D)
          return undefined;
      }
    } else if (byte >= 0x30 && byte <= 0x39) {
      if (++digits > SAFE_DIGITS) return undefined;
      continue;
    } else if (byte === COLON) members++;
    else if ((byte | LOWER) === CLOSE) depth--;
    else if ((byte | LOWER) === OPEN && ++depth > MAX_NESTING) throw tooDeep();
    else if (digits > 0 && ((byte | LOWER) === LETTER_E || (byte === POINT && (mindsFractions || isZeroFrom(bytes, at + 1)))))
      return undefined;
    digits = 0;
  }
  return members;
}

/** Counts the members that all objects ended up with. Fewer than were written means duplicates. */
export function countMembers(value: Json): number {
  let members = 0;
  const pending: (Json | undefined)[] = [value];
  while (pending.length > 0) {
    const next = pending.pop();
    if (Array.isArray(next)) {
      for (const item of next) if (typeof item === 'object') pending.push(item);
    } else if (typeof next === 'object') {
      for (const key in next) {
        members++;
        const member = (next as JsonObject)[key];
        if (typeof member === 'object') pending.push(member);
      }
    }
  }
  return members;
}
