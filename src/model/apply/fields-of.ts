// Between values and field sets: the fields that a value states, and the value less some fields.
import { isObject, type Json, type JsonObject, setMember } from '../../base/json.ts';
import type { Schema } from '../schema/schema.ts';
import { groupItems } from './compare.ts';
import { Draft, LEAF } from './draft.ts';
import { type FieldSet, includesSelf, isEmpty, mapBranches, withSelf } from './field-set.ts';
import { hasParts, isGranular, membersOf, schemaAfter, stepOfItem } from './steps.ts';

/** What an applier of the value owns: its leaves, list items and map keys, but not the named fields that hold them. */
export function fieldsOf(schema: Schema | undefined, value: Json, isOwned = false): FieldSet {
  if (schema === undefined || !hasParts(schema, value)) return LEAF;
  let draft = Draft.empty;
  if (schema.type === 'list') {
    for (const [step, items] of groupItems(schema, value as Json[])) {
      draft = draft.with(step, (items.length === 1 && fieldsOf(schema.items, items[0] ?? null, true)) || LEAF);
    }
    return draft.finish(isOwned);
  }
  const members = membersOf(schema);
  const object = value as JsonObject;
  for (const name in object) {
    const content = object[name];
    if (content === undefined) continue;
    const member = members.get(name);
    const fields = typeof content === 'object' ? fieldsOf(member.schema, content, !member.isDeclared) : LEAF;
    if (fields) draft = draft.with(member.step, fields);
  }
  return draft.finish(isOwned || isEmpty(object));
}

/** The set with the named fields that lead to its paths. */
export function withHolders(schema: Schema | undefined, set: FieldSet): FieldSet {
  if (schema === undefined || set === undefined) return set;
  return mapBranches(set, includesSelf(set), (child, step) => {
    const fields = withHolders(schemaAfter(schema, step), child);
    return schema.type === 'object' && schema.fields.has(step.slice(2)) ? withSelf(fields) : fields;
  });
}

/** Who owned part of a value that the schema has since made atomic owns all of it. */
export function fitToSchema(schema: Schema | undefined, set: FieldSet): FieldSet {
  if (schema === undefined || set === undefined || isEmpty(set)) return set;
  if (!isGranular(schema)) return schema.type === 'list' || 'isAtomic' in schema ? LEAF : set;
  if (schema.type === 'any') return set;
  return mapBranches(set, includesSelf(set), (child, step) => fitToSchema(schemaAfter(schema, step), child));
}

/** A list or object that loses all its content becomes null. */
function removeFields(schema: Schema | undefined, value: Json, set: FieldSet): Json {
  if (schema === undefined || set === undefined || !hasParts(schema, value)) return value;
  if (schema.type === 'list') {
    const items = (value as Json[]).flatMap((item) => {
      const below = set[stepOfItem(schema, item)];
      return includesSelf(below) ? [] : [removeFields(schema.items, item, below)];
    });
    return items.length > 0 ? items : null;
  }
  const kept: JsonObject = {};
  for (const [name, content] of Object.entries(value as JsonObject)) {
    const member = membersOf(schema).get(name);
    const below = set[member.step];
    if (content !== undefined && !includesSelf(below)) setMember(kept, name, removeFields(member.schema, content, below));
  }
  return isEmpty(kept) ? null : kept;
}

/** The same for a whole object, which keeps its type. */
export function objectWithout(schema: Schema, object: JsonObject, set: FieldSet): JsonObject {
  const kept = removeFields(schema, object, set);
  return { apiVersion: object.apiVersion, kind: object.kind, ...(isObject(kept) && kept) };
}
