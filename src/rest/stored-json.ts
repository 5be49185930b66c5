import { badRequest } from '../base/errors.ts';
import { compareText, setMember } from '../base/json.ts';
import type { Steps } from '../base/runtime/scheduler.ts';
import { stringifyJson } from '../model/codec/json.ts';
import { ownCopy } from '../model/codec/own-copy.ts';
import { findLongParts, type LongParts, PARTS_PER_STEP, sortInSteps } from '../model/long-values.ts';
import type { TypeName } from '../model/object.ts';

/** Whatever is stored must stay readable by recursive code, wherever on the stack that runs. */
const MAX_STORED_DEPTH = 1000;

const tooDeep = (): Error => badRequest(`the object is nested more than ${MAX_STORED_DEPTH} levels deep; flatten it`);

function isInOrder(keys: readonly string[]): boolean {
  for (let index = 1; index < keys.length; index++)
    if (compareText(keys[index - 1] as string, keys[index] as string) > 0) return false;
  return true;
}

/** Decoding has sorted most of an object already, and those parts are not copied. */
function withSortedKeys(value: unknown, depth: number): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (depth > MAX_STORED_DEPTH) throw tooDeep();
  if (Array.isArray(value)) return value.map((item) => withSortedKeys(item, depth + 1));
  const object = value as Record<string, unknown>;
  const keys = Object.keys(object);
  if (!isInOrder(keys)) {
    const sorted: Record<string, unknown> = {};
    for (const key of keys.sort(compareText))
      if (object[key] !== undefined) setMember(sorted, key, withSortedKeys(object[key], depth + 1));
    return sorted;
  }
  let result = object;
  for (const key of keys) {
    const member = object[key];
    const sorted = withSortedKeys(member, depth + 1);
    if (sorted === member) continue;
    if (result === object) result = { ...object };
    setMember(result, key, sorted);
  }
  return result;
}

/** A custom object as kube-apiserver stores it. Sorted keys make equal objects equal bytes. */
export function encodeStoredJson(object: object): Buffer {
  return ownCopy(Buffer.from(`${stringifyJson(withSortedKeys(object, 1))}\n`));
}

/** JavaScript keeps such keys first, in the order of their numbers, and so does `encodeStoredJson`. */
const isIndex = (key: string): boolean => /^(0|[1-9]\d{0,9})$/.test(key) && Number(key) < 2 ** 32 - 1;

function* printLong(long: LongParts, container: object, depth: number, pieces: Buffer[]): Steps<void> {
  if (depth > MAX_STORED_DEPTH) throw tooDeep();
  const keys = long.get(container) as readonly string[];
  const named = keys.findIndex((key) => !isIndex(key));
  const sorted = named < 0 ? keys : keys.slice(0, named).concat(yield* sortInSteps(keys.slice(named), compareText));
  const isArray = Array.isArray(container);
  let text = isArray ? '[' : '{';
  let separator = '';
  for (let at = 0; at < (isArray ? container : sorted).length; at++) {
    const key = sorted[at];
    const part = (container as Record<string, unknown>)[key ?? at];
    if (part === undefined && !isArray) continue;
    text += key === undefined ? separator : `${separator}${JSON.stringify(key)}:`;
    separator = ',';
    const isLong = long.has(part);
    if (!isLong) text += stringifyJson(withSortedKeys(part ?? null, depth + 1));
    if (!isLong && at % PARTS_PER_STEP !== 0) continue;
    pieces.push(Buffer.from(text));
    text = '';
    if (isLong) yield* printLong(long, part as object, depth + 1, pieces);
    else yield;
  }
  pieces.push(Buffer.from(text + (isArray ? ']' : '}')));
}

/** The same bytes, for an object that may have very many values. */
export function* encodeStoredJsonInSteps(object: object): Steps<Buffer> {
  const long = yield* findLongParts(object);
  if (!long.has(object)) return encodeStoredJson(object);
  const pieces: Buffer[] = [];
  yield* printLong(long, object, 1, pieces);
  return ownCopy(Buffer.concat([...pieces, Buffer.from('\n')]));
}

/** The same JSON as it is served. Undefined when another member sorts before the metadata. */
export function withResourceVersion(stored: Buffer, { apiVersion, kind }: TypeName, revision: number): Buffer | undefined {
  const start = `{"apiVersion":"${apiVersion}","kind":"${kind}","metadata":{`;
  if (stored.toString('latin1', 0, start.length) !== start) return undefined;
  return Buffer.concat([Buffer.from(`${start}"resourceVersion":"${revision}",`), stored.subarray(start.length, -1)]);
}
