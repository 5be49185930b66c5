// The types of CEL. A declared type also says how to read JSON of that type, and how large that can be.
import type { Json } from '../../base/json.ts';
import type { CelList, CelMap } from './values/collections.ts';
import type { Duration, Timestamp } from './values/time.ts';
import type { Double, Int, Optional, Uint, Value } from './values/value.ts';

/** `V` is what a value of this type is in JavaScript. */
export interface Type<V extends Value = Value> {
  /** As CEL spells it: `int`, `list`, `net.IP`. */
  readonly name: string;
  /** A list's item type, a map's key and value types, or an optional's content. */
  readonly parameters: readonly Type[];
  /** Stands for any type in a function's signature. */
  readonly isVariable?: boolean;
  /** Only object types have this. Two object types are never the same type. */
  readonly field?: (name: string) => Field | undefined;
  /** The most bytes, items or entries that a value can have, for cost estimates. */
  readonly maxSize?: number;
  /** For a list without order: the members that identify an item, or none if the whole item does. */
  readonly listKeys?: readonly string[];
  /** Its values are of the type `dyn`, but a fraction is not among them. */
  readonly isIntOrString?: boolean;
  /** Reads JSON whose form is special to this declaration, such as a date in a string. */
  readonly read?: (json: Json) => Value;
  /** Never set: it only carries `V`. */
  readonly sample?: V;
}

export interface Field {
  /** The member's name in JSON, which may not be a valid name in CEL. */
  readonly key: string;
  readonly type: Type;
}

export function namedType<V extends Value>(name: string, ...parameters: Type[]): Type<V> {
  return { name, parameters };
}

export const DYN = namedType<Value>('dyn');
export const BOOL = namedType<boolean>('bool');
export const INT = namedType<Int>('int');
export const UINT = namedType<Uint>('uint');
export const DOUBLE = namedType<Double>('double');
export const STRING = namedType<string>('string');
export const BYTES = namedType<Uint8Array>('bytes');
export const DURATION = namedType<Duration>('google.protobuf.Duration');
export const TIMESTAMP = namedType<Timestamp>('google.protobuf.Timestamp');
export const TYPE = namedType<Value>('type');

export const listOf = (item: Type): Type<CelList> => namedType('list', item);
export const mapOf = (key: Type, value: Type): Type<CelMap> => namedType('map', key, value);
export const optionalOf = (content: Type): Type<Optional> => namedType('optional_type', content);
export const typeVariable = (name: string): Type => ({ name, parameters: [], isVariable: true });

export function objectOf(name: string, fields: Readonly<Record<string, Type>>): Type {
  const byName = new Map(Object.entries(fields).map(([key, type]) => [key, { key, type }]));
  return { name, parameters: [], field: (field) => byName.get(field) };
}

/** What a list, map or optional holds. */
export const contentOf = (type: Type): Type => type.parameters[type.parameters.length - 1] ?? DYN;
export const keyOf = (map: Type): Type => map.parameters[0] ?? DYN;

export function describeType({ name, parameters, isVariable }: Type, depth = 0): string {
  if (isVariable) return 'dyn';
  if (parameters.length === 0 || depth > 3) return name;
  return `${name}(${parameters.map((parameter) => describeType(parameter, depth + 1)).join(', ')})`;
}
