// A list that is declared a set or a map may not repeat an item or a key.
import { getMember, isObject, type Json } from '../../base/json.ts';
import { canonicalJson } from '../apply/steps.ts';
import type { Field } from '../validation/field.ts';
import type { SchemaNode } from './node.ts';
import type { Visitor } from './visit.ts';

function keyOfItem({ listType, listKeys }: SchemaNode, item: Json): Json {
  return listType === 'map' && isObject(item)
    ? Object.fromEntries(listKeys.toSorted().map((key) => [key, getMember(item, key)]))
    : item;
}

/** Equal for items that count as the same. */
export function identityOfItem(list: SchemaNode, item: Json): string {
  if (list.listType === 'set' || !isObject(item)) return canonicalJson(item);
  return list.listKeys.map((key) => canonicalJson(getMember(item, key))).join();
}

/** Settles the usual case without printing any key. */
function haveDistinctFirstKeys({ listType, listKeys }: SchemaNode, items: Json[]): boolean {
  const keys = listType === 'map' ? items.map((item) => (isObject(item) ? getMember(item, listKeys[0] ?? '') : item)) : items;
  return keys.every((key) => typeof key === 'string' || typeof key === 'number') && new Set(keys).size === keys.length;
}

/** Reports each repeated item once, where it first comes again. */
function checkList(list: SchemaNode, field: Field<Json>, items: Json[]): void {
  const stray = list.listType === 'map' ? items.findIndex((item) => item !== null && !isObject(item)) : -1;
  if (stray >= 0) {
    field.index(stray, items[stray]).invalid('must be an object, since its list is of type map');
    return;
  }
  if (items.length < 2 || haveDistinctFirstKeys(list, items)) return;
  const counts = new Map<string, number>();
  for (const [index, item] of items.entries()) {
    const identity = identityOfItem(list, item);
    const count = (counts.get(identity) ?? 0) + 1;
    counts.set(identity, count);
    if (count === 2) field.index(index, keyOfItem(list, item)).duplicate();
  }
}

export function listTypeRule(node: SchemaNode): Visitor | undefined {
  if (node.listType === 'atomic') return undefined;
  return (field) => {
    if (Array.isArray(field.value)) checkList(node, field, field.value);
  };
}
