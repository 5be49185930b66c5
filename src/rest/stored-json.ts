import { badRequest } from '../base/errors.ts';
import { compareText, setMember } from '../base/json.ts';
import { stringifyJson } from '../model/codec/json.ts';
import { ownCopy } from '../model/codec/own-copy.ts';
import type { TypeName } from '../model/object.ts';

/** Whatever is stored must stay readable by recursive code, wherever on the stack that runs. */
const MAX_STORED_DEPTH = 1000;

function isInOrder(keys: readonly string[]): boolean {
  for (let index = 1; index < keys.length; index++)
    if (compareText(keys[index - 1] as string, keys[index] as string) > 0) return false;
  return true;
}

/** Decoding has sorted most of an object already, and those parts are not copied. */
function withSortedKeys(value: unknown, depth: number): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (depth > MAX_STORED_DEPTH) throw badRequest(`the object is nested more than ${MAX_STORED_DEPTH} levels deep; flatten it`);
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

/** The same JSON as it is served. Undefined when another member sorts before the metadata. */
export function withResourceVersion(stored: Buffer, { apiVersion, kind }: TypeName, revision: number): Buffer | undefined {
  const start = `{"apiVersion":"${apiVersion}","kind":"${kind}","metadata":{`;
  if (stored.toString('latin1', 0, start.length) !== start) return undefined;
  return Buffer.concat([Buffer.from(`${start}"resourceVersion":"${revision}",`), stored.subarray(start.length, -1)]);
}
