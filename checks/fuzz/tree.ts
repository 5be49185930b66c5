// Paths into JSON values. Nothing here changes its arguments.
import { isObject, type Json, type JsonObject } from '../../src/base/json.ts';

export type Path = readonly (string | number)[];

/** The path of every value below `node`, parents first. */
export function pathsIn(node: Json | undefined, above: Path = []): Path[] {
  const children = Array.isArray(node) ? [...node.entries()] : isObject(node) ? Object.entries(node) : [];
  return children.flatMap(([key, child]) => (child === undefined ? [] : [[...above, key], ...pathsIn(child, [...above, key])]));
}

export function valueAt(node: Json | undefined, path: Path): Json | undefined {
  return path.reduce((holder, key) => (typeof holder === 'object' ? (holder as JsonObject | null)?.[key] : undefined), node);
}

/** A copy with `value` at `path`. Undefined removes what is there, and missing parents are made. */
export function edited<T extends Json | undefined>(node: T, path: Path, value: Json | undefined): T {
  const [key, ...rest] = path;
  if (key === undefined) return value as T;
  if (value === undefined && valueAt(node, path) === undefined) return node;
  const child = edited(valueAt(node, [key]), rest, value);
  if (typeof key === 'number')
    return (Array.isArray(node) ? node : []).toSpliced(key, 1, ...(child === undefined ? [] : [child])) as T;
  const copy: JsonObject = { ...(isObject(node) && node), [key]: child };
  if (child === undefined) delete copy[key];
  return copy as T;
}

export const textAt = (node: Json | undefined, ...path: Path): string | undefined => {
  const value = valueAt(node, path);
  return typeof value === 'string' ? value : undefined;
};

/** A copy in which each text has been replaced, wherever it stands in a string. */
export function withTexts<T extends Json>(node: T, replacements: Readonly<Record<string, string | undefined>>): T {
  let json = JSON.stringify(node);
  for (const [text, other] of Object.entries(replacements)) if (other !== undefined) json = json.replaceAll(text, other);
  return JSON.parse(json);
}
