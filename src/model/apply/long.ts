// `compare` and `fieldsOf` in steps, for objects with very many fields. They give the same sets.

import { getMember, type Json, type JsonObject } from '../../base/json.ts';
import type { Steps } from '../../base/runtime/scheduler.ts';
import { wasSentEmpty } from '../codec/sent-empty.ts';
import { findLongParts, type LongParts, PARTS_PER_STEP, sortInSteps } from '../long-values.ts';
import type { ListSchema, Schema } from '../schema/schema.ts';
import { Comparison, type Difference } from './compare.ts';
import { type FieldNode, LEAF, SELF } from './draft.ts';
import { type FieldSet, union } from './field-set.ts';
import { fieldsOf } from './fields-of.ts';
import { compareTokens, hasParts, membersOf, stepOfItem, type Token, tokensOfStep } from './steps.ts';

class Branches {
  readonly #all: { readonly step: string; readonly tokens: readonly Token[]; readonly node: FieldNode }[] = [];

  add(step: string, node: FieldSet): void {
    if (node) this.#all.push({ step, tokens: tokensOfStep(step), node });
  }

  *finish(withSelf: boolean): Steps<FieldSet> {
    if (this.#all.length === 0) return withSelf ? LEAF : undefined;
    const made: Record<string, FieldNode> = withSelf ? { [SELF]: LEAF } : {};
    let count = 0;
    for (const { step, node } of yield* sortInSteps(this.#all, (left, right) => compareTokens(left.tokens, right.tokens))) {
      made[step] = node;
      if (++count % PARTS_PER_STEP === 0) yield;
    }
    return made;
  }
}

function* groupInSteps(list: ListSchema, items: readonly Json[]): Steps<Map<string, Json[]>> {
  const groups = new Map<string, Json[]>();
  for (let index = 0; index < items.length; index++) {
    const item = items[index] as Json;
    const step = stepOfItem(list, item);
    if (!groups.get(step)?.push(item)) groups.set(step, [item]);
    if (index % PARTS_PER_STEP === 0) yield;
  }
  return groups;
}

class LongComparison extends Comparison {
  readonly #long: LongParts;
  #count = 0;

  constructor(long: LongParts) {
    super();
    this.#long = long;
  }

  *changesInSteps(schema: Schema | undefined, before: Json | undefined, after: Json): Steps<FieldSet> {
    const keys = this.#long.get(after);
    if (!keys || before === after || !schema || !hasParts(schema, after)) return this.changes(schema, before, after);
    const earlier = hasParts(schema, before) ? before : undefined;
    const branches = new Branches();
    if (schema.type === 'list') yield* this.#items(branches, schema, (earlier ?? []) as Json[], after as Json[]);
    else yield* this.#members(branches, schema, earlier as JsonObject | undefined, after as JsonObject, keys);
    return yield* branches.finish(before !== null && earlier === undefined);
  }

  *#members(
    branches: Branches,
    schema: Schema,
    before: JsonObject | undefined,
    after: JsonObject,
    keys: readonly string[],
  ): Steps<void> {
    const members = membersOf(schema);
    for (const name of keys) {
      const value = after[name];
      if (value === undefined) continue;
      const previous = getMember(before, name);
      const member = members.get(name);
      if (this.#long.has(value)) branches.add(member.step, yield* this.changesInSteps(member.schema, previous, value));
      else if (previous !== value) branches.add(member.step, this.changes(member.schema, previous, value));
      else if (value === null && wasSentEmpty(after, name)) branches.add(member.step, LEAF);
      if (++this.#count % PARTS_PER_STEP === 0) yield;
    }
    for (const name of before ? (this.#long.get(before) ?? Object.keys(before)) : []) {
      if (before?.[name] !== undefined && getMember(after, name) === undefined) this.sawRemoval = true;
      if (++this.#count % PARTS_PER_STEP === 0) yield;
    }
  }

  *#items(branches: Branches, list: ListSchema, before: Json[], after: Json[]): Steps<void> {
    const unmatched = yield* groupInSteps(list, before);
    for (const [step, items] of yield* groupInSteps(list, after)) {
      const previous = unmatched.get(step);
      const isLong = items.length === 1 && (previous?.length ?? 1) === 1 && this.#long.has(items[0]);
      branches.add(
        step,
        isLong
          ? yield* this.changesInSteps(list.items, previous?.[0], items[0] as Json)
          : this.groupChanges(list.items, previous, items),
      );
      unmatched.delete(step);
      if (++this.#count % PARTS_PER_STEP === 0) yield;
    }
    if (unmatched.size > 0) this.sawRemoval = true;
  }
}

export function* compareInSteps(schema: Schema, before: JsonObject, after: JsonObject): Steps<Difference> {
  const comparison = new LongComparison(yield* findLongParts([before, after]));
  const changed = yield* comparison.changesInSteps(schema, before, after);
  if (!comparison.sawRemoval) return { changed, touched: changed };
  const undone = yield* comparison.changesInSteps(schema, after, before);
  yield;
  return { changed, touched: union(changed, undone) };
}

function* statedFields(long: LongParts, schema: Schema | undefined, value: Json, isOwned: boolean): Steps<FieldSet> {
  const keys = long.get(value);
  if (!keys || !schema || !hasParts(schema, value)) return fieldsOf(schema, value, isOwned);
  const branches = new Branches();
  let count = 0;
  if (schema.type === 'list') {
    for (const [step, items] of yield* groupInSteps(schema, value as Json[])) {
      branches.add(step, (items.length === 1 && (yield* statedFields(long, schema.items, items[0] ?? null, true))) || LEAF);
      if (++count % PARTS_PER_STEP === 0) yield;
    }
  }
  for (const name of keys) {
    const content = (value as JsonObject)[name];
    if (content === undefined) continue;
    const member = membersOf(schema).get(name);
    branches.add(member.step, yield* statedFields(long, member.schema, content, !member.isDeclared));
    if (++count % PARTS_PER_STEP === 0) yield;
  }
  return yield* branches.finish(isOwned);
}

export function* fieldsOfInSteps(schema: Schema, value: JsonObject): Steps<FieldSet> {
  return yield* statedFields(yield* findLongParts(value), schema, value, false);
}
