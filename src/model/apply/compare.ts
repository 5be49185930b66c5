// Finds the fields in which two objects differ.

import { getMember, isEqual, type Json, type JsonObject } from '../../base/json.ts';
import { wasSentEmpty } from '../codec/sent-empty.ts';
import type { ListSchema, Schema } from '../schema/schema.ts';
import { Draft, LEAF } from './draft.ts';
import { type FieldSet, isEmpty, union } from './field-set.ts';
import { areAligned, distinctSteps, hasParts, membersOf, stepOfItem } from './steps.ts';

export interface Difference {
  /** Added or modified. */
  readonly changed: FieldSet;
  /** Added, modified or removed. */
  readonly touched: FieldSet;
}

/** The items of a granular list by their step. An update, unlike an apply, may repeat a key. */
export function groupItems(list: ListSchema, items: readonly Json[]): Map<string, Json[]> {
  const groups = new Map<string, Json[]>();
  for (const item of items) {
    const step = stepOfItem(list, item);
    const group = groups.get(step);
    if (group) group.push(item);
    else groups.set(step, [item]);
  }
  return groups;
}

/** One pass over the newer value. What it lacks is only noticed, since few writes remove anything. */
export class Comparison {
  sawRemoval = false;

  changes(schema: Schema | undefined, before: Json | undefined, after: Json): FieldSet {
    if (before === after) return undefined;
    if (typeof after !== 'object' && typeof before !== 'object') return LEAF;
    const hadParts = schema !== undefined && hasParts(schema, before) && !isEmpty(before as object);
    if (schema === undefined || !hasParts(schema, after) || (!hadParts && isEmpty(after as object))) {
      if (hadParts) this.sawRemoval = true;
      return (hadParts && after === null) || isEqual(before, after) ? undefined : LEAF;
    }
    const draft =
      schema.type === 'list'
        ? this.#itemChanges(schema, hadParts ? (before as Json[]) : [], after as Json[])
        : this.#memberChanges(schema, hadParts ? (before as JsonObject) : undefined, after as JsonObject);
    return draft.finish(before !== null && !hasParts(schema, before));
  }

  #memberChanges(schema: Schema, before: JsonObject | undefined, after: JsonObject): Draft {
    const members = membersOf(schema);
    let draft = Draft.empty;
    let kept = 0;
    for (const name in after) {
      const value = after[name];
      if (value === undefined) continue;
      const previous = getMember(before, name);
      if (previous !== undefined) kept++;
      if (previous === value) {
        // An empty list that was sent is not the null that stands for it here.
        if (value === null && wasSentEmpty(after, name)) draft = draft.with(members.get(name).step, LEAF);
        continue;
      }
      const member = members.get(name);
      const changes = this.changes(member.schema, previous, value);
      if (changes) draft = draft.with(member.step, changes);
    }
    for (const name in before) if (before[name] !== undefined) kept--;
    if (kept < 0) this.sawRemoval = true;
    return draft;
  }

  #itemChanges(list: ListSchema, before: Json[], after: Json[]): Draft {
    if (isEqual(before, after)) return Draft.empty;
    const steps = before.length === 0 || areAligned(list, before, after) ? distinctSteps(list, after) : undefined;
    if (!steps) return this.#regroupedChanges(list, before, after);
    let draft = Draft.empty;
    for (let index = 0; index < steps.length; index++) {
      const changes = this.changes(list.items, before[index], after[index] ?? null);
      if (changes) draft = draft.with(steps[index] as string, changes);
    }
    return draft;
  }

  #regroupedChanges(list: ListSchema, before: Json[], after: Json[]): Draft {
    let draft = Draft.empty;
    const unmatched = groupItems(list, before);
    for (const [step, items] of groupItems(list, after)) {
      const changes = this.groupChanges(list.items, unmatched.get(step), items);
      if (changes) draft = draft.with(step, changes);
      unmatched.delete(step);
    }
    if (unmatched.size > 0) this.sawRemoval = true;
    return draft;
  }

  /** Items that repeat a key are owned together, as one value. */
  protected groupChanges(schema: Schema, before: Json[] | undefined, after: Json[]): FieldSet {
    const wasRepeated = before !== undefined && before.length > 1;
    if (after.length === 1) return this.changes(schema, wasRepeated ? undefined : before?.[0], after[0] ?? null);
    if (before?.length === 1) this.sawRemoval = true;
    return isEqual(before, after) ? undefined : LEAF;
  }
}

export function compare(schema: Schema, before: JsonObject, after: JsonObject): Difference {
  const comparison = new Comparison();
  const changed = comparison.changes(schema, before, after);
  return { changed, touched: comparison.sawRemoval ? union(changed, comparison.changes(schema, after, before)) : changed };
}
