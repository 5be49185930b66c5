// Go reads `1.0` as a fraction and `1` as an integer, and JavaScript reads both as 1. The parser therefore notes, beside the
// value, which whole numbers were written as fractions. The notes last for one request: a stored object has only `1`.
import { getMember, isObject, type Json, type JsonObject } from '../../../base/json.ts';
import type { Schema } from '../../schema/schema.ts';
import { DecodeError, MAX_TYPE_NESTING } from '../decode-error.ts';

type Step = string | number;

export const INTEGER_TYPES: ReadonlySet<string> = new Set(['int32', 'int64', 'intOrString']);

const stepsByContainer = new WeakMap<object, Set<string>>();
const documents = new WeakSet<object>();

export function noteFraction(document: object, container: object, step: Step): void {
  documents.add(document);
  stepsByContainer.set(container, (stepsByContainer.get(container) ?? new Set<string>()).add(String(step)));
}

/** Whether this member or item is a whole number that was written as a fraction. */
export const isFraction = (container: object, step: Step): boolean => stepsByContainer.get(container)?.has(String(step)) ?? false;

/** False for nearly every document, which then needs no search. */
export const mayHoldFractions = (document: unknown): boolean => documents.has(document as object);

/** For a document that holds parts of another, with their notes. */
export function inheritFractions(source: unknown, document: object): void {
  if (mayHoldFractions(source)) documents.add(document);
}

const isContainer = (value: unknown): value is JsonObject => typeof value === 'object' && value !== null;

export function holdsFraction(value: unknown): boolean {
  for (const pending = [value]; pending.length > 0; ) {
    const next = pending.pop();
    if (!isContainer(next)) continue;
    if (stepsByContainer.has(next)) return true;
    for (const key in next) pending.push(next[key]);
  }
  return false;
}

/** Copies the notes of `source` to the same places in `target`, which was made from it and lies in `document`. */
export function carryFractions(source: unknown, target: unknown, document = target as object): void {
  for (const pending = [[source, target]]; pending.length > 0; ) {
    const [from, to] = pending.pop() as unknown[];
    if (!isContainer(from) || !isContainer(to)) continue;
    for (const key in from) {
      if (isContainer(from[key])) pending.push([from[key], getMember(to, key)]);
      else if (isFraction(from, key) && from[key] === to[key]) noteFraction(document, to, key);
    }
  }
}

function schemaOf(schema: Schema, step: string): Schema | undefined {
  if (schema.type === 'object') return schema.fields.get(step)?.schema;
  return schema.type === 'map' ? schema.values : schema.type === 'list' ? schema.items : undefined;
}

/** Throws a `DecodeError` for a fraction in an integer field of a built-in type. */
export function refuseFractions(schema: Schema, value: Json | undefined, depth = 0): void {
  if (!(isObject(value) || Array.isArray(value)) || depth > 2 * MAX_TYPE_NESTING) return;
  for (const [step, member] of Object.entries(value)) {
    const inner = schemaOf(schema, step);
    if (inner && INTEGER_TYPES.has(inner.type) && isFraction(value, step))
      throw new DecodeError(`${step}: cannot unmarshal number ${member}.0 into an integer: write it as ${member}`);
    if (inner) refuseFractions(inner, member, depth + 1);
  }
}
