// The plain paths, such as `.spec.replicas`, with which a CRD names its scale and selectable fields.
import { getMember, isObject, type Json } from '../../base/json.ts';

export const namesIn = (path: string): string[] => path.slice(1).split('.');

/** Stands for a value that cannot be reached, because what should hold it is not an object. */
export const UNREACHABLE = Symbol('unreachable');

export function valueAt(object: unknown, names: readonly string[]): Json | undefined | typeof UNREACHABLE {
  let value = object as Json | undefined;
  for (const name of names) {
    if (value === undefined || value === null) return undefined;
    if (!isObject(value)) return UNREACHABLE;
    value = getMember(value, name);
  }
  return value;
}
