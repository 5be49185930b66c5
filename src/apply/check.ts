// Whether an applied configuration fits its schema well enough to be merged. Null fits everywhere.

import { isObject, type Json, type JsonObject } from '../api/json.ts';
import { UNDECLARED } from '../api/phrases/verbs.ts';
import type { ListSchema, Schema } from '../schema/schema.ts';
import { describeStep, KEYLESS, membersOf, stepOfItem } from './steps.ts';

function expectedType(schema: Schema, value: Json): string | undefined {
  switch (schema.type) {
    case 'object':
    case 'map':
      return isObject(value) ? undefined : 'map';
    case 'list':
      return Array.isArray(value) ? undefined : 'list';
    case 'string':
    case 'bytes':
      return typeof value === 'string' ? undefined : 'string';
    case 'boolean':
      return typeof value === 'boolean' ? undefined : 'boolean';
    case 'int32':
    case 'int64':
    case 'number':
      return typeof value === 'number' || typeof value === 'bigint' ? undefined : 'numeric (int or float)';
    case 'any':
    case 'quantity':
      return undefined;
    default:
      return typeof value === 'object' ? 'any scalar' : undefined;
  }
}

function misfitOfMembers(schema: Schema, object: JsonObject): string | undefined {
  const members = membersOf(schema);
  for (const name in object) {
    const member = members.get(name).schema;
    const misfit = member ? findMisfit(member, object[name] ?? null) : `: ${UNDECLARED}`;
    if (misfit) return `.${name}${misfit}`;
  }
  return undefined;
}

function misfitOfPositions(list: ListSchema, items: Json[]): string | undefined {
  for (let index = 0; index < items.length; index++) {
    const misfit = findMisfit(list.items, items[index] ?? null);
    if (misfit) return `[${index}]${misfit}`;
  }
  return undefined;
}

function misfitOfItems(list: ListSchema, items: Json[]): string | undefined {
  const seen = new Set<string>();
  for (let index = 0; index < items.length; index++) {
    const item = items[index] ?? null;
    const step = stepOfItem(list, item);
    if (step === KEYLESS) return `: element ${index} omits all key fields: give it ${list.keys.join(' and ')}`;
    if (list.listType === 'set' && typeof item === 'object') return `: element ${index} of a set must be a scalar`;
    if (seen.has(step)) return `: duplicate entries for key ${describeStep(step)}`;
    seen.add(step);
    const misfit = findMisfit(list.items, item);
    if (misfit) return describeStep(step) + misfit;
  }
  return undefined;
}

/** The first mistake, as in `.data.a: expected string`. */
export function findMisfit(schema: Schema, value: Json): string | undefined {
  if (value === null) return undefined;
  const expected = expectedType(schema, value);
  if (expected) return `: expected ${expected}, got ${Array.isArray(value) ? 'list' : typeof value}`;
  if (schema.type === 'list') return (schema.listType === 'atomic' ? misfitOfPositions : misfitOfItems)(schema, value as Json[]);
  return schema.type === 'object' || schema.type === 'map' ? misfitOfMembers(schema, value as JsonObject) : undefined;
}
