// JSON values as the server holds them. Keys come from users, so `__proto__` and `constructor` are ordinary data.

/** An integer is a `number` when that is safe, else a `bigint`. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;

/** A member that is `undefined` counts as absent everywhere. */
export interface JsonObject {
  [key: string]: Json | undefined;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads a key that a user chose, without finding inherited members. */
export function getMember<V>(map: Readonly<Record<string, V>> | null | undefined, key: string): V | undefined {
  return map != null && Object.hasOwn(map, key) ? map[key] : undefined;
}

/** Writes a key that a user chose, without touching the prototype. */
export function setMember<V>(map: Record<string, V>, key: string, value: V): void {
  if (key === '__proto__') Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
  else map[key] = value;
}

/** A shallow copy with one member replaced. As `{ ...object, key }` over many shapes, V8 would take its slow path each time. */
export function withMember<T extends object, Key extends keyof T>(object: T, key: Key, value: T[Key]): T {
  const copy = { ...object };
  copy[key] = value;
  return copy;
}

/** A deep copy, several times cheaper than `structuredClone`. */
export function clone<T>(value: T): T {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(clone) as T;
  const copy = { ...value } as Record<string, unknown>;
  for (const key in copy) {
    const member = copy[key];
    if (typeof member === 'object' && member !== null) setMember(copy, key, clone(member));
  }
  return copy as T;
}

/** Deep equality. Key order does not count, nor do members that are `undefined`. */
export function isEqual(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (typeof left !== 'object' || typeof right !== 'object' || left === null || right === null) return false;
  if (Array.isArray(left) || Array.isArray(right)) {
    if (!Array.isArray(left) || !Array.isArray(right) || left.length !== right.length) return false;
    for (let index = 0; index < left.length; index++) if (!isEqual(left[index], right[index])) return false;
    return true;
  }
  let unmatched = 0;
  for (const key in left) {
    const member = (left as JsonObject)[key];
    if (member === undefined) continue;
    if (!isEqual(member, getMember(right as JsonObject, key))) return false;
    unmatched++;
  }
  for (const key in right) if ((right as JsonObject)[key] !== undefined) unmatched--;
  return unmatched === 0;
}

const utf8Rank = (unit: number): number => (unit >= 0xd800 && unit < 0xe000 ? unit + 0x10000 : unit);

/** Orders text by its UTF-8 bytes, as etcd and Go do. `<` would put astral characters before U+E000 to U+FFFF. */
export function compareText(left: string, right: string): number {
  const shared = Math.min(left.length, right.length);
  for (let index = 0; index < shared; index++) {
    const a = left.charCodeAt(index);
    const b = right.charCodeAt(index);
    if (a !== b) return utf8Rank(a) - utf8Rank(b);
  }
  return left.length - right.length;
}
