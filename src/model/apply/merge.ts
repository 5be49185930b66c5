// Lays an applied configuration over the live object.
import { getMember, isEqual, type Json, type JsonObject, setMember } from '../../base/json.ts';
import type { ListSchema, Schema } from '../schema/schema.ts';
import { groupItems } from './compare.ts';
import { isEmpty } from './field-set.ts';
import { areAligned, hasParts, membersOf, stepOfItem } from './steps.ts';

/** Applied items take the applier's order. Others' items stay ahead of the first applied item that they were ahead of. */
function interleave(list: ListSchema, live: Json[], applied: Json[]): Json[] {
  const liveItems = groupItems(list, live);
  const liveSteps = live.map((item) => stepOfItem(list, item));
  const appliedItems = new Map(applied.map((item) => [stepOfItem(list, item), item]));
  const sharedSteps = [...appliedItems.keys()].filter((step) => liveItems.has(step));
  const merged: Json[] = [];
  let [position, sharedCount] = [0, 0];

  function keepOthersUpTo(stop: string | undefined): void {
    for (; position < live.length && liveSteps[position] !== stop; position++) {
      if (!appliedItems.has(liveSteps[position] ?? '')) merged.push(live[position] ?? null);
    }
  }

  for (const [step, item] of appliedItems) {
    keepOthersUpTo(sharedSteps[sharedCount]);
    const matches = liveItems.get(step);
    if (matches) sharedCount++;
    merged.push(merge(list.items, matches?.length === 1 ? matches[0] : undefined, item));
  }
  keepOthersUpTo(undefined);
  return merged;
}

function mergeItems(list: ListSchema, live: Json[], applied: Json[]): Json[] {
  const merged = areAligned(list, live, applied)
    ? applied.map((item, index) => merge(list.items, live[index], item))
    : interleave(list, live, applied);
  return merged.length === live.length && merged.every((item, index) => item === live[index]) ? live : merged;
}

function mergeMembers(schema: Schema, live: JsonObject, applied: JsonObject): JsonObject {
  const members = membersOf(schema);
  let merged = live;
  for (const name in applied) {
    const value = applied[name];
    if (value === undefined) continue;
    const current = getMember(live, name);
    const next = current === value ? value : merge(members.get(name).schema, current, value);
    if (next === current) continue;
    if (merged === live) merged = { ...live };
    setMember(merged, name, next);
  }
  return merged;
}

/** Whatever comes out unchanged is the live value itself, which later comparisons skip. */
export function merge(schema: Schema | undefined, live: Json | undefined, applied: Json): Json {
  if (live === undefined) return applied;
  const isMerged =
    schema && hasParts(schema, live) && !isEmpty(live as object) && (applied === null || hasParts(schema, applied));
  if (!isMerged) return isEqual(live, applied) ? live : applied;
  if (applied === null) return live;
  if (schema.type === 'list') return mergeItems(schema, live as Json[], applied as Json[]);
  return mergeMembers(schema, live as JsonObject, applied as JsonObject);
}
