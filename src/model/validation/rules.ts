// The combinators from which validation is built, so that a kind's rules read like a table:
//
//   const port = fields<Port>({ name: dnsLabel, number: required(between(1, 65535)), protocol: oneOf('TCP', 'UDP') });
//   const spec = fields<Spec>({ ports: all(each(port), uniqueBy('name')) }, ruleAcrossFields);

import { isEqual } from '../../base/json.ts';
import { IMMUTABLE, NEGATIVE, SHORT_LIFETIME } from '../../base/phrases/fields.ts';
import type { Problem } from '../../base/problems.ts';
import type { Feature } from '../release/features.ts';
import { Field, type Rule, type Scope } from './field.ts';

type Integer = number | bigint;
type Table<T> = { [K in keyof T]?: Rule<NonNullable<T[K]>> };

/** Marks a rule to run for an absent value too. */
export function evenIfAbsent<T>(rule: (field: Field<T | undefined | null>) => void): Rule<T> {
  return Object.assign(rule, { seesAbsence: true });
}

/** Absent, `""` or an empty list. */
export const isBlank = (value: unknown): boolean =>
  value === undefined || value === null || value === '' || (Array.isArray(value) && value.length === 0);

/** A rule for each member, and then rules that look at the object as a whole. */
export function fields<T>(table: Table<T>, ...across: Rule<T>[]): Rule<T> {
  const rows = Object.entries<Rule<never> | undefined>(table).map(([name, rule]) => ({
    name,
    rule: rule as Rule<unknown>,
    seesAbsence: rule?.seesAbsence === true,
  }));
  return (field) => {
    const object = field.value as Record<string, unknown>;
    for (let at = 0; at < rows.length; at++) {
      const { name, rule, seesAbsence } = rows[at] as (typeof rows)[number];
      const value = object[name];
      if ((value !== undefined && value !== null) || seesAbsence) rule(field.child(name, value));
    }
    for (let at = 0; at < across.length; at++) (across[at] as Rule<T>)(field);
  };
}

export function all<T>(...rules: Rule<T>[]): Rule<T> {
  const combined = (field: Field<T>): void => field.checkAll(rules);
  return Object.assign(combined, { seesAbsence: rules.some((rule) => rule.seesAbsence) });
}

/** "Required value" for a blank value; the rules for any other. */
export function required<T>(...rules: Rule<T>[]): Rule<T> {
  return evenIfAbsent<T>((field) => (isBlank(field.value) ? field.required() : field.checkAll(rules)));
}

/** Skips the rules for a blank value. */
export function unlessBlank<T>(...rules: Rule<T>[]): Rule<T> {
  return (field) => {
    if (!isBlank(field.value)) field.checkAll(rules);
  };
}

/** Checks `zero` in place of an absent value, for a field that is omitted when it is zero. */
export function orZero<T>(zero: NoInfer<T>, ...rules: Rule<T>[]): Rule<T> {
  return evenIfAbsent<T>((field) => field.with(field.value ?? zero).checkAll(rules));
}

/** One rule while a feature is on, and another while it is off. */
export function byFeature<T>(feature: Feature, whenOn: Rule<T>, whenOff: Rule<T>): Rule<T> {
  return (field) => (field.scope.features.has(feature) ? whenOn : whenOff)(field);
}

/** Whether the rule finds nothing wrong. Asking reports nothing. */
export function passes<T>(field: Field<T>, rule: Rule<NonNullable<T>>): boolean {
  const trial = new Field(field.value, { ...field.scope, problems: [] });
  trial.check(rule);
  return trial.scope.problems.length === 0;
}

/** What a rule that looks only at its own value has to say about this one. */
export function flawsBy<T>(rule: Rule<T>, value: T): string[] {
  const problems: Problem[] = [];
  rule(new Field(value, { problems } as Scope));
  return problems.map(({ explanation = '' }) => explanation);
}

/** "Invalid value" unless the test holds. */
export function satisfies<T>(test: (value: T) => boolean, explanation: string): Rule<T> {
  return (field) => {
    if (!test(field.value)) field.invalid(explanation);
  };
}

/** "Forbidden" unless the value is blank. */
export function forbidden(explanation: string): Rule<unknown> {
  return unlessBlank((field) => field.forbidden(explanation));
}

export function oneOf(...words: string[]): Rule<string> {
  return (field) => {
    if (!words.includes(field.value)) field.notSupported(words);
  };
}

export const atLeast = (min: number): Rule<Integer> =>
  satisfies((value) => value >= min, min === 1 ? 'must be greater than 0' : `must be greater than or equal to ${min}`);
export const nonNegative: Rule<Integer> = atLeast(0);

export function between(min: number, max: number): Rule<Integer> {
  const range = `must be between ${min} and ${max}, inclusive`;
  return (field) => {
    if (field.value < min || field.value > max) field.invalid(min === 0 && field.value < 0 ? `${NEGATIVE}: it ${range}` : range);
  };
}

/** How long a token may be asked to last, in seconds. */
export const tokenLifetime: Rule<Integer> = all(
  satisfies((seconds) => seconds >= 600, SHORT_LIFETIME),
  satisfies((seconds) => seconds <= 2 ** 32, 'must be at most 2^32 seconds'),
);

export function maxBytes(max: number): Rule<string> {
  return (field) => {
    if (Buffer.byteLength(field.value) > max) field.tooLong(max);
  };
}

export function maxItems(max: number): Rule<readonly unknown[]> {
  return (field) => {
    if (field.value.length > max) field.tooMany(field.value.length, max);
  };
}

/** The rules for every item of a list, at `path[index]`. */
export function each<T>(...rules: Rule<T>[]): Rule<readonly T[]> {
  return (field) => {
    for (let position = 0; position < field.value.length; position++)
      field.index(position, field.value[position]).checkAll(rules);
  };
}

/** The rules for every key of a map, reported at the map's own path. */
export function eachKey(...rules: Rule<string>[]): Rule<Readonly<Record<string, unknown>>> {
  return (field) => {
    for (const key in field.value) field.with(key).checkAll(rules);
  };
}

/** The rules for every value of a map, at `path[key]`. */
export function eachValue<T>(...rules: Rule<T>[]): Rule<Readonly<Record<string, T>>> {
  return (field) => {
    for (const key in field.value) field.index(key, field.value[key]).checkAll(rules);
  };
}

/** "Duplicate value" at `path[index]` for an item seen before. */
export const unique: Rule<readonly (string | number)[]> = (field) => {
  const seen = new Set<unknown>();
  for (const item of field.items()) {
    if (seen.has(item.value)) item.duplicate();
    seen.add(item.value);
  }
};

/** "Duplicate value" at `path[index].name` for a member seen before. Blank ones do not count. */
export function uniqueBy<K extends string>(name: K): Rule<readonly { [P in K]?: unknown }[]> {
  return (field) => {
    if (field.value.length < 2) return;
    const seen = new Set<unknown>();
    for (const item of field.items()) {
      const value = item.value[name];
      if (!isBlank(value) && seen.has(value)) item.child(name, value).duplicate();
      seen.add(value);
    }
  };
}

/** "Invalid value: …: field is immutable" for each named member that an update changes. */
export function immutable<T>(field: Field<T>, old: T, ...names: (keyof NonNullable<T> & string)[]): void {
  for (const name of names) {
    if (!isEqual(field.value?.[name] ?? undefined, old?.[name] ?? undefined)) field.at(name).invalid(IMMUTABLE);
  }
}
