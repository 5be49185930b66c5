// Removes what an applier no longer states, unless another manager owns it.
import { type Json, type JsonObject, setMember } from '../../base/json.ts';
import type { Schema } from '../schema/schema.ts';
import type { ManagedFieldsEntry } from '../schema/types/meta-v1.ts';
import type { FieldNode } from './draft.ts';
import { type Entries, fieldsOfEntry } from './entries.ts';
import { includesSelf, isEmpty } from './field-set.ts';
import { pruneAcrossVersions } from './prune-versions.ts';
import { hasParts, type Member, membersOf, stepOfItem } from './steps.ts';
import type { Tracking } from './tracking.ts';

/** Who has a claim on one value. */
interface Claims {
  /** What the applier stated here last time. */
  readonly applied: FieldNode;
  /** What each manager owns here now. */
  readonly owned: readonly FieldNode[];
  /** `applied` once the applier had this value or one around it, and `abandoned` once nobody owns such a value. */
  readonly standing: 'unclaimed' | 'applied' | 'abandoned';
}

/** False for an empty list, and for an object that holds nothing else: nobody can own those. */
function hasFields(schema: Schema | undefined, value: Json): boolean {
  if (!schema || !hasParts(schema, value)) return true;
  if (Array.isArray(value)) return value.length > 0;
  const names = Object.keys(value as JsonObject);
  const isField = (name: string): boolean => {
    const [member, content] = [membersOf(schema).get(name), (value as JsonObject)[name]];
    return content !== undefined && (!member.isDeclared || hasFields(member.schema, content));
  };
  return names.length === 0 || names.some(isField);
}

/** Undefined when the value goes. A named field counts as owned by whoever owns anything in it. */
function pruneMember({ step, schema, isDeclared }: Member, value: Json, outer: Claims): Json | undefined {
  const applied = outer.applied[step];
  if (!applied) return value;
  const owned = outer.owned.map((fields) => fields[step]).filter((fields) => fields !== undefined);
  const wasApplied = isDeclared || includesSelf(applied);
  let { standing } = outer;
  if (standing === 'unclaimed' && wasApplied) standing = 'applied';
  if (standing === 'applied' && !owned.some((fields) => isDeclared || includesSelf(fields))) standing = 'abandoned';
  if (wasApplied && standing === 'abandoned' && (!isDeclared || hasFields(schema, value))) return undefined;
  if (!schema || !hasParts(schema, value)) return value;
  const pruned = pruneParts(schema, value, { applied, owned, standing });
  return pruned === value || !isDeclared || hasFields(schema, pruned) ? pruned : undefined;
}

/** A list or object that loses all its content becomes null. */
function pruneParts(schema: Schema, value: Json, claims: Claims): Json {
  if (schema.type === 'list') {
    const items = value as Json[];
    const kept = items
      .map((item) => pruneMember({ step: stepOfItem(schema, item), schema: schema.items, isDeclared: false }, item, claims))
      .filter((item) => item !== undefined);
    if (kept.length === items.length && kept.every((item, index) => item === items[index])) return value;
    return kept.length === 0 ? null : kept;
  }
  const members = membersOf(schema);
  const kept: JsonObject = {};
  let hasLost = false;
  for (const [name, content] of Object.entries(value as JsonObject)) {
    const pruned = content === undefined ? undefined : pruneMember(members.get(name), content, claims);
    if (pruned !== undefined) setMember(kept, name, pruned);
    hasLost ||= pruned !== content;
  }
  return !hasLost ? value : isEmpty(kept) ? null : kept;
}

/** `owners` has the applier's new entry, and `previous` is its old one. */
export function prune(merged: JsonObject, previous: ManagedFieldsEntry, owners: Entries, tracking: Tracking): JsonObject {
  if ([previous, ...owners].some(({ apiVersion }) => apiVersion !== tracking.apiVersion))
    return pruneAcrossVersions(merged, previous, owners, tracking);
  const owned = owners.map(fieldsOfEntry).filter((fields) => fields !== undefined);
  return pruneParts(tracking.schema, merged, {
    applied: fieldsOfEntry(previous) ?? {},
    owned,
    standing: 'unclaimed',
  }) as JsonObject;
}
