import { badRequest } from '../api/errors.ts';
import { compareText, type JsonObject, setMember } from '../api/json.ts';
import { stringifyJson } from '../codec/json.ts';

/** Whatever is stored must stay readable by recursive code, wherever on the stack that runs. */
const MAX_STORED_DEPTH = 1000;

function withSortedKeys(value: unknown, depth: number): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (depth > MAX_STORED_DEPTH) throw badRequest(`the object is nested more than ${MAX_STORED_DEPTH} levels deep; flatten it`);
  if (Array.isArray(value)) return value.map((item) => withSortedKeys(item, depth + 1));
  const sorted: Record<string, unknown> = {};
  for (const key of Object.keys(value).sort(compareText))
    setMember(sorted, key, withSortedKeys((value as JsonObject)[key], depth + 1));
  return sorted;
}

/** A custom object as kube-apiserver stores it. Sorted keys make equal objects equal bytes. */
export function encodeStoredJson(object: object): Buffer {
  return Buffer.from(`${stringifyJson(withSortedKeys(object, 1))}\n`);
}
