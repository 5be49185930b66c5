// Whether an applied configuration fits its schema well enough to be merged. Null fits everywhere.

import { isObject, type Json, type JsonObject } from '../../base/json.ts';
import { UNDECLARED } from '../../base/phrases/verbs.ts';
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
      return undefined;
    default:
      return typeof value === 'object' ? 'any scalar' : undefined;
  }
}

/** Undefined for none, which is the usual case and costs nothing. */
type Misfits = string[] | undefined;

const MAX_MISFITS = 20;

function adding(found: Misfits, step: string, more: string[]): string[] {
  return [...(found ?? []), ...more.map((misfit) => step + misfit)].slice(0, MAX_MISFITS);
}

function misfitsOfMembers(schema: Schema, object: JsonObject): Misfits {
  const members = membersOf(schema);
  let found: Misfits;
  for (const name in object) {
    const member = members.get(name).schema;
    const more = member ? misfitsOf(member, object[name] ?? null) : [`: ${UNDECLARED}`];
    if (more) found = adding(found, `.${name}`, more);
  }
  return found;
}

function misfitsOfPositions(list: ListSchema, items: Json[]): Misfits {
  let found: Misfits;
  for (let index = 0; index < items.length; index++) {
    const more = misfitsOf(list.items, items[index] ?? null);
    if (more) found = adding(found, `[${index}]`, more);
  }
  return found;
}

function misfitsOfItems(list: ListSchema, items: Json[]): Misfits {
  const seen = new Set<string>();
  let found: Misfits;
  for (let index = 0; index < items.length; index++) {
    const item = items[index] ?? null;
    const step = stepOfItem(list, item);
    if (step === KEYLESS)
      return adding(found, '', [`: element ${index} omits all key fields: give it ${list.keys.join(' and ')}`]);
    if (list.listType === 'set' && typeof item === 'object')
      return adding(found, '', [`: element ${index} of a set must be a scalar`]);
    if (seen.has(step)) found = adding(found, '', [`: duplicate entries for key ${describeStep(step)}`]);
    seen.add(step);
    const more = misfitsOf(list.items, item);
    if (more) found = adding(found, describeStep(step), more);
  }
  return found;
}

function misfitsOf(schema: Schema, value: Json): Misfits {
  if (value === null) return undefined;
  const expected = expectedType(schema, value);
  if (expected) return [`: expected ${expected}, got ${Array.isArray(value) ? 'list' : typeof value}`];
  if (schema.type === 'list')
    return (schema.listType === 'atomic' ? misfitsOfPositions : misfitsOfItems)(schema, value as Json[]);
  return schema.type === 'object' || schema.type === 'map' ? misfitsOfMembers(schema, value as JsonObject) : undefined;
}

/** The mistakes, each as in `.data.a: expected string`. */
export function findMisfit(schema: Schema, value: Json): string | undefined {
  const found = misfitsOf(schema, value);
  return found && (found.length === 1 ? found[0] : `errors:\n  ${found.join('\n  ')}`);
}
