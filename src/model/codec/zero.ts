// Go's rules for empty values, which both decoders follow so that they give the same canonical shape.
import type { Json, JsonObject } from '../../base/json.ts';
import type { FieldSchema, Schema } from '../schema/schema.ts';

/** Gives what a field holds when its input held this, where `undefined` is an absent field on either side. */
export type Settle = (value: Json | undefined) => Json | undefined;

const ZEROS: Partial<Record<Schema['type'], Json>> = {
  string: '',
  boolean: false,
  int32: 0,
  int64: 0,
  number: 0,
  intOrString: 0,
  quantity: '0',
};

/** Makes a fresh zero value of a type on each call. */
export function zeroMaker(schema: Schema): () => Json {
  if (schema.type !== 'object') {
    const zero = ZEROS[schema.type] ?? null;
    return () => zero;
  }
  let members: (readonly [string, Settle])[] | undefined;
  return () => {
    members ??= [...schema.fields.values()]
      .filter(({ presence }) => presence === 'always')
      .map((field) => [field.name, settler(field)]);
    const zero: JsonObject = {};
    for (const [name, settle] of members) zero[name] = settle(undefined);
    return zero;
  };
}

function hasMembers(map: JsonObject): boolean {
  for (const _key in map) return true;
  return false;
}

/** Protobuf cannot tell an empty list or map from a missing one, so the canonical shape does not either. */
function emptinessTest({ type }: Schema): (value: Json) => boolean {
  if (type === 'list') return (value) => value === null || (value as Json[]).length === 0;
  if (type === 'map') return (value) => value === null || !hasMembers(value as JsonObject);
  if (type === 'any' || type === 'intOrString') return (value) => value === null;
  return (value) => !value;
}

export const isTime = ({ type }: Schema): boolean => type === 'time' || type === 'microTime';

export function settler({ schema, presence, isPointer }: FieldSchema): Settle {
  // A time that is set to Go's zero time is there, and prints as null.
  if (presence === 'optional' && isTime(schema)) return (value) => value;
  if (presence === 'optional') return (value) => value ?? undefined;
  if (isPointer) return (value) => value ?? null;
  const isEmpty = emptinessTest(schema);
  if (presence === 'omitted') return (value) => (value === undefined || isEmpty(value) ? undefined : value);
  if (schema.type === 'bytes') return (value) => value ?? null;
  const zero = zeroMaker(schema);
  return (value) => (value === undefined || isEmpty(value) ? zero() : value);
}
