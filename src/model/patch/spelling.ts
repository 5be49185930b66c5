// The `test` of a JSON patch compares text with text. It fails unless each string and number is spelled as Go prints it:
// `"x\u0026y"` for "x&y", `"é"` without an escape, and `1` without a point.
import { isObject, type Json } from '../../base/json.ts';
import { parseJson } from '../codec/json.ts';

const STRING_OR_NUMBER = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?\d[-+.\deE]*/g;
const ESCAPED_BY_GO = /[<>&\u2028\u2029]/g;

const misspelled = new WeakSet<object>();

function isAsGoPrints(literal: string): boolean {
  if (/^-?\d+$/.test(literal)) return true;
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return literal === JSON.stringify(JSON.parse(literal)).replace(ESCAPED_BY_GO, escaped);
}

function oddLiteralsIn(marked: Json | undefined): string[] {
  const found: string[] = [];
  for (const pending = [marked]; pending.length > 0; ) {
    const next = pending.pop();
    if (typeof next === 'string' && next) found.push(next);
    else if (typeof next === 'object' && next !== null) for (const inner of Object.values(next)) pending.push(inner);
  }
  return found;
}

/** `patch` is what `bytes` were parsed to. A value that an earlier operation wrote keeps that operation's spelling. */
export function noteSpelling(patch: Json, bytes: Buffer): void {
  if (!Array.isArray(patch) || !patch.some((item) => isObject(item) && item.op === 'test')) return;
  // The same patch, with each odd literal as a string of its spelling, and any other as the empty string.
  const mark = (literal: string, _text: unknown, colon: unknown): string =>
    colon ? literal : JSON.stringify(isAsGoPrints(literal) ? '' : literal);
  const marked = parseJson(bytes.toString().replace(STRING_OR_NUMBER, mark)) as Json[];
  const written = new Set<string>();
  for (const [index, operation] of patch.entries()) {
    const twin = marked[index];
    if (!isObject(operation) || !isObject(twin)) continue;
    for (const literal of oddLiteralsIn(twin.value)) {
      if (operation.op !== 'test') written.add(literal);
      else if (!written.has(literal)) misspelled.add(operation);
    }
  }
}

export const isMisspelled = (operation: object): boolean => misspelled.has(operation);
