// What a mutating policy builds its change from: `Object{…}`, its parts such as `Object.spec{…}`, and `JSONPatch{…}`.
import { DYN, objectOf, optionalOf, STRING, type Type } from '../types.ts';
import { ValueMap } from '../values/collections.ts';
import { Optional, type Value } from '../values/value.ts';
import { func, type Overload, SCANS } from './overload.ts';

const LITERAL = /^(JSONPatch|Object(?:\.[\w.]+)?)\{(.*)\}$/;
const COSTS = { cost: () => 40 };
const JSON_PATCH = objectOf('JSONPatch', { op: STRING, path: STRING, from: STRING, value: DYN });
/** A part of an object is not checked against its schema until it is applied. */
const anyField: Type['field'] = (key) => ({ key, type: DYN });

const escapeKey = func('jsonpatch.escapeKey', [STRING], STRING, (key) => key.replaceAll('~', '~0').replaceAll('/', '~1'), SCANS);

/** The value of one of those literals. */
export class Struct extends ValueMap {
  constructor(override readonly typeName: string) {
    super();
  }
}

/** The parser makes a literal a call of a function that is named after its type and fields, as in `Object{?data,metadata}`. */
export function patchOverloads(name: string): Overload[] {
  if (name === escapeKey.name) return [escapeKey];
  const [, typeName, list] = LITERAL.exec(name) ?? [];
  if (!typeName) return [];
  const type: Type = typeName === JSON_PATCH.name ? JSON_PATCH : { name: typeName, parameters: [], field: anyField };
  const members = (list ? list.split(',') : []).map((text) => ({ key: text.replace('?', ''), isOptional: text[0] === '?' }));
  const parameters = members.flatMap(({ key, isOptional }) => {
    const declared = type.field?.(key)?.type;
    return declared ? [isOptional ? optionalOf(declared) : declared] : [];
  });
  if (parameters.length < members.length) return [];

  function build(...values: unknown[]): Struct {
    const struct = new Struct(type.name);
    for (const [index, { key, isOptional }] of members.entries()) {
      const given = values[index] as Value;
      const value = isOptional && given instanceof Optional ? given.value : given;
      if (value !== undefined) struct.set(key, value);
    }
    return struct;
  }
  return [func(name, parameters, type, build, COSTS)];
}
