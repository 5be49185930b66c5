// The keys of a field set. Each is one step of a path: `f:name` for a member, `k:{"name":"a"}` for an item of a keyed
// list, `v:"a"` for an item of a set, and `i:0` for a position.

import { compareText, getMember, isObject, type Json } from '../../base/json.ts';
import { withGoEscapes } from '../codec/json.ts';
import type { ListSchema, Schema } from '../schema/schema.ts';

const STEP_TYPES = 'fkvi';
const NEEDS_NO_ESCAPE = /^[\w ./:-]*$/;
const ANYTHING: Schema = { type: 'any', isAtomic: false };

export interface Member {
  readonly step: string;
  /** Undefined for a member that the schema does not allow. */
  readonly schema: Schema | undefined;
  /** Whether the schema names it, unlike the key of a map. */
  readonly isDeclared: boolean;
}

/** The members that objects of one schema may have. */
class Members {
  readonly #declared = new Map<string, Member>();
  readonly #others: Schema | undefined;

  constructor(schema: Schema) {
    // OpenAPI cannot tell a built-in type without fields from an object that takes any.
    const isBare = schema.type === 'object' && schema.name !== undefined && schema.fields.size === 0;
    this.#others = isBare
      ? ANYTHING
      : schema.type === 'object'
        ? schema.others
        : schema.type === 'map'
          ? schema.values
          : ANYTHING;
    if (schema.type !== 'object') return;
    for (const [name, field] of schema.fields)
      this.#declared.set(name, { step: `f:${name}`, schema: field.schema, isDeclared: true });
  }

  get(name: string): Member {
    return this.#declared.get(name) ?? { step: `f:${name}`, schema: this.#others, isDeclared: false };
  }
}

const knownMembers = new WeakMap<Schema, Members>();

export function membersOf(schema: Schema): Members {
  let members = knownMembers.get(schema);
  if (!members) {
    members = new Members(schema);
    knownMembers.set(schema, members);
  }
  return members;
}

/** The schema of what a step leads to. */
export function schemaAfter(schema: Schema, step: string): Schema | undefined {
  if (schema.type === 'list') return schema.items;
  return step[0] === 'f' ? membersOf(schema).get(step.slice(2)).schema : undefined;
}

/** Whether managers own the parts of such a value one by one. */
export function isGranular(schema: Schema): boolean {
  return schema.type === 'list' ? schema.listType !== 'atomic' : (schema as { isAtomic?: boolean }).isAtomic === false;
}

/** Whether the schema is granular, and the value is the list or object that it describes. */
export function hasParts(schema: Schema, value: Json | undefined): boolean {
  return typeof value === 'object' && value !== null && Array.isArray(value) === (schema.type === 'list') && isGranular(schema);
}

/** JSON with sorted keys and Go's escapes, so that equal values have equal text. */
export function canonicalJson(value: Json | undefined): string {
  if (typeof value === 'string') {
    if (NEEDS_NO_ESCAPE.test(value)) return `"${value}"`;
    return withGoEscapes(JSON.stringify(value));
  }
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  if (!isObject(value)) return String(value ?? null);
  const names = Object.keys(value).filter((name) => value[name] !== undefined);
  const members = names.sort(compareText).map((name) => `${canonicalJson(name)}:${canonicalJson(value[name])}`);
  return `{${members.join(',')}}`;
}

interface ListKey {
  readonly name: string;
  readonly label: string;
  readonly fallback: Json | undefined;
}

const listKeys = new WeakMap<ListSchema, ListKey[]>();

function keysOf(list: ListSchema): ListKey[] {
  let keys = listKeys.get(list);
  if (!keys) {
    const fields = list.items.type === 'object' ? list.items.fields : undefined;
    const names = list.keys.toSorted(compareText);
    keys = names.map((name) => ({ name, label: `${canonicalJson(name)}:`, fallback: fields?.get(name)?.default }));
    listKeys.set(list, keys);
  }
  return keys;
}

/** The step of an item that has none of its list's keys. */
export const KEYLESS = 'k:{}';

export function stepOfItem(list: ListSchema, item: Json): string {
  if (list.listType === 'set') return `v:${canonicalJson(item)}`;
  if (!isObject(item)) return KEYLESS;
  let text = '';
  for (const { name, label, fallback } of keysOf(list)) {
    const given = getMember(item, name);
    const value = given === undefined ? fallback : given;
    if (value !== undefined) text += (text && ',') + label + canonicalJson(value);
  }
  return `k:{${text}}`;
}

/** The steps of a granular list's items, unless two are the same. */
export function distinctSteps(list: ListSchema, items: readonly Json[]): string[] | undefined {
  const steps = items.map((item) => stepOfItem(list, item));
  return steps.length < 2 || new Set(steps).size === steps.length ? steps : undefined;
}

/** A quick test that two granular lists have the same steps in the same order. It may miss some that do. */
export function areAligned(list: ListSchema, left: readonly Json[], right: readonly Json[]): boolean {
  if (left.length !== right.length) return false;
  const keys = keysOf(list);
  for (let index = 0; index < left.length; index++) {
    const [one, other] = [left[index], right[index]];
    if (one === other) continue;
    if (list.listType === 'set' || !isObject(one) || !isObject(other)) return false;
    for (const { name, fallback } of keys) {
      if ((one[name] === undefined ? fallback : one[name]) !== (other[name] === undefined ? fallback : other[name])) return false;
    }
  }
  return true;
}

export type Token = string | number | boolean;

/** Appends a value in such a way that values compare as their tokens do: by type, and then by content. */
function tokenize(value: Json | undefined, tokens: Token[]): Token[] {
  if (typeof value !== 'object') tokens.push(['number', 'string', 'boolean'].indexOf(typeof value), value as Token);
  else if (value === null) tokens.push(5);
  else {
    tokens.push(Array.isArray(value) ? 3 : 4);
    if (Array.isArray(value)) for (const item of value) tokenize(item, tokens);
    else for (const name in value) tokenize(value[name], tokenize(name, tokens));
    tokens.push(-1);
  }
  return tokens;
}

export function compareTokens(left: readonly Token[], right: readonly Token[]): number {
  for (let index = 0; index < left.length; index++) {
    const [one, other] = [left[index], right[index]];
    if (one !== other) return typeof one === 'string' ? compareText(one, other as string) : Number(one) - Number(other);
  }
  return 0;
}

export function tokensOfStep(step: string): Token[] {
  return tokenize(step[0] === 'f' ? step : JSON.parse(step.slice(2)), [STEP_TYPES.indexOf(step.charAt(0))]);
}

/** Sorts in kube-apiserver's order, in which port 80 comes before port 443. */
export function sortByStep<T>(items: T[], stepOf: (item: T) => string): T[] {
  if (items.length < 2) return items;
  if (items.every((item) => stepOf(item)[0] === 'f'))
    return items.sort((left, right) => compareText(stepOf(left), stepOf(right)));
  if (items.every((item) => stepOf(item)[0] === 'v')) {
    // The usual set holds only text or only numbers, which need no tokens.
    const values: Json[] = JSON.parse(`[${items.map((item) => stepOf(item).slice(2))}]`);
    const sortBy = <V>(keys: V[], compare: (left: V, right: V) => number): T[] =>
      items
        .map((_, index) => index)
        .sort((left, right) => compare(keys[left] as V, keys[right] as V))
        .map((index) => items[index] as T);
    if (values.every((value) => typeof value === 'string')) return sortBy(values, compareText);
    if (values.every((value) => typeof value === 'number')) return sortBy(values, (left, right) => left - right);
  }
  const keyed = items.map((item) => ({ item, tokens: tokensOfStep(stepOf(item)) }));
  return keyed.sort((left, right) => compareTokens(left.tokens, right.tokens)).map(({ item }) => item);
}

/** A step from a client in the form that we write, or undefined if its type is unknown. Throws if it is malformed. */
export function canonicalStep(step: string): string | undefined {
  if (step[1] !== ':') throw new SyntaxError(`${step} has no type`);
  if (step[0] === 'f') return step;
  if (!STEP_TYPES.includes(step.charAt(0))) return undefined;
  const value: Json = JSON.parse(step.slice(2));
  if ((step[0] === 'k' && !isObject(value)) || (step[0] === 'i' && !Number.isInteger(value))) {
    throw new SyntaxError(`${step} has a value of the wrong type`);
  }
  // Parsing has rounded an integer this long.
  return /\d{16}/.test(step) ? step : step.slice(0, 2) + canonicalJson(value);
}

/** As in `.spec.containers[name="web"].image`. */
export function describeStep(step: string): string {
  const content = step.slice(2);
  if (step[0] === 'f') return `.${content}`;
  if (step[0] === 'i') return `[${content}]`;
  const value = JSON.parse(content);
  if (step[0] === 'v') return `[=${JSON.stringify(value)}]`;
  return `[${Object.keys(value).map((name) => `${name}=${JSON.stringify(value[name])}`)}]`;
}
