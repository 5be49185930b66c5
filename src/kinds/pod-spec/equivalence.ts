// Whether two parts of an object mean the same: 1Gi is 1073741824, and an empty list is no list.
import { getMember, isEqual, type JsonObject } from '../../base/json.ts';
import { namedSchema } from '../../model/schema/builtin.ts';
import type { Schema } from '../../model/schema/schema.ts';
import { compareAmounts } from './resources.ts';

function agree(schema: Schema, left: unknown, right: unknown): boolean {
  if (schema.type === 'list') {
    const [these, those] = [(left ?? []) as unknown[], (right ?? []) as unknown[]];
    return these.length === those.length && these.every((item, position) => agree(schema.items, item, those[position]));
  }
  const [one, other] = [left as JsonObject | undefined, right as JsonObject | undefined];
  if (schema.type === 'map')
    return Object.keys({ ...one, ...other }).every((key) => agree(schema.values, getMember(one, key), getMember(other, key)));
  if (left == null || right == null) return (left ?? null) === (right ?? null);
  if (schema.type === 'object')
    return [...schema.fields].every(([name, field]) => agree(field.schema, one?.[name], other?.[name]));
  return schema.type === 'quantity' ? compareAmounts(left as string, right as string) === 0 : isEqual(left, right);
}

/** `type` names a type of the core group, such as `PodSpec`. */
export function isEquivalent<T>(type: string, left: T, right: T): boolean {
  return isEqual(left, right) || agree(namedSchema(`io.k8s.api.core.v1.${type}`), left, right);
}
