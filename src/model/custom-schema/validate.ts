// Validates a value against its schema. On an update, a part that has not changed is spared ("ratcheting"), so that a
// stricter schema does not lock the objects that were stored before it.

import { getMember, isObject, type Json, type JsonObject } from '../../base/json.ts';
import { FITS_NONE_OF_ANY, IN_BODY } from '../../base/phrases/custom-resources.ts';
import { NO_FIELD, type Problem } from '../../base/problems.ts';
import { EvaluationError, LimitError } from '../cel/errors.ts';
import { Budget, Meter } from '../cel/meter.ts';
import { formatPath } from '../codec/decode-error.ts';
import { isFraction } from '../codec/json/fractions.ts';
import type { Features } from '../release/features.ts';
import type { JSONSchemaProps } from '../schema/types/apiextensions-v1.ts';
import { type Check, compileChecks, type Finding, wrongType } from './keywords.ts';
import { isOutOfRange, nameFormatTest } from './later-formats.ts';
import { identityOfItem } from './list-types.ts';
import { compileNode, type SchemaNode } from './node.ts';
import { isUnchanged } from './unchanged.ts';

const MAX_PROBLEMS = 1000;
/** Each branch of a junctor looks at its value again, so the work is not bounded by the size of a request. */
const MAX_EFFORT = 4_000_000;
const BRANCH_EFFORT = 8;

interface Compiled {
  readonly checks: readonly Check[];
  readonly required: readonly string[];
  readonly junctors: Readonly<Record<'allOf' | 'anyOf' | 'oneOf' | 'not', readonly SchemaNode[]>> | undefined;
}

/** The outcome of one branch of a junctor. Of failed branches, the one that looked at most values is reported. */
interface Attempt {
  readonly problems: Problem[];
  readonly visits: number;
}

interface Effort {
  left: number;
  /** Limits the time of patterns. */
  readonly meter: Meter;
  readonly features: Features;
}

const compiledNodes = new WeakMap<SchemaNode, Compiled>();

function compiled(node: SchemaNode): Compiled {
  let result = compiledNodes.get(node);
  if (!result) {
    const { allOf, anyOf, oneOf, not, required = [] } = node.keywords;
    const nodes = (schemas: JSONSchemaProps[] = []): SchemaNode[] => schemas.map((schema) => compileNode(schema));
    const junctors = (allOf ?? anyOf ?? oneOf ?? not) && {
      allOf: nodes(allOf),
      anyOf: nodes(anyOf),
      oneOf: nodes(oneOf),
      not: nodes(not && [not]),
    };
    result = { checks: compileChecks(node), required, junctors };
    compiledNodes.set(node, result);
  }
  return result;
}

const fieldAt = (prefix: string, path: string): string => [prefix, path].filter(Boolean).join('.') || NO_FIELD;
const hasPassed = (attempt: Attempt): boolean => attempt.problems.length === 0;
const furthest = (attempts: Attempt[]): Attempt => attempts.reduce((best, next) => (next.visits > best.visits ? next : best));

class Validation {
  readonly problems: Problem[] = [];
  visits = 0;
  readonly #prefix: string;
  readonly #path: (string | number)[];
  /** Shared with the branches. */
  readonly #effort: Effort;

  constructor(prefix: string, path: (string | number)[], effort: Effort) {
    this.#effort = effort;
    this.#prefix = prefix;
    this.#path = path;
  }

  value(node: SchemaNode, value: Json, old: Json | undefined, asFraction = false): void {
    const problemsBefore = this.problems.length;
    if (--this.#effort.left < 0 || problemsBefore >= MAX_PROBLEMS) return;
    const { checks, required, junctors } = compiled(node);
    this.visits++;
    for (const check of checks) {
      const finding = check(value, this.#effort.meter, asFraction);
      if (finding) this.#report(finding);
    }
    if (node.keywords.format) this.#laterFormat(node.keywords, value);
    if (junctors && value !== null) this.#junctors(junctors, value, asFraction);
    if (isObject(value)) this.#members(node, required, value, isObject(old) ? old : undefined);
    else if (Array.isArray(value) && node.items) this.#items(node, node.items, value, old);
    if (this.problems.length > problemsBefore && !asFraction && isUnchanged(node.keywords, value, old))
      this.problems.length = problemsBefore;
  }

  #laterFormat(keywords: JSONSchemaProps, value: Json): void {
    const { type, format = '' } = keywords;
    const { features } = this.#effort;
    if (typeof value === 'string' && nameFormatTest(format, features)?.(value) === false) this.#report(wrongType(format, value));
    if (!isOutOfRange(keywords, value, features)) return;
    const explanation = `Checked value must be of type ${type} with format ${format} in ${formatPath(this.#path)}`;
    this.#add({ reason: 'FieldValueInvalid', field: this.#prefix || NO_FIELD, value: '', explanation });
  }

  #child(node: SchemaNode, container: object, step: string | number, value: Json, old: Json | undefined): void {
    this.#path.push(step);
    this.value(node, value, old, typeof value === 'number' && isFraction(container, step));
    this.#path.pop();
  }

  #members(node: SchemaNode, required: readonly string[], object: JsonObject, old: JsonObject | undefined): void {
    for (const name in object) {
      const child = node.properties.get(name) ?? node.others;
      const value = object[name];
      // The old object was converted to this version, so its type says nothing about what was stored.
      const isType = node.isResource && this.#path.length === 0 && (name === 'apiVersion' || name === 'kind');
      if (child && value !== undefined) this.#child(child, object, name, value, isType ? undefined : getMember(old, name));
    }
    for (const name of required) {
      if (getMember(object, name) !== undefined) continue;
      this.#path.push(name);
      this.#report({ reason: 'FieldValueRequired' });
      this.#path.pop();
    }
  }

  /** Only the items of a keyed list can be matched with their old selves. */
  #items(list: SchemaNode, node: SchemaNode, items: Json[], old: Json | undefined): void {
    const isMatched = list.listType === 'map' && Array.isArray(old);
    const oldItems = isMatched ? new Map(old.map((item) => [identityOfItem(list, item), item])) : undefined;
    for (let index = 0; index < items.length; index++) {
      const item = items[index] as Json;
      this.#child(node, items, index, item, oldItems?.get(identityOfItem(list, item)));
    }
  }

  #junctors({ allOf, anyOf, oneOf, not }: NonNullable<Compiled['junctors']>, value: Json, asFraction: boolean): void {
    const attempt = (node: SchemaNode): Attempt => {
      const branch = new Validation(this.#prefix, this.#path, this.#effort);
      this.#effort.left -= BRANCH_EFFORT;
      branch.value(node, value, undefined, asFraction);
      return branch;
    };
    if (anyOf.length > 0) {
      const attempts = anyOf.map(attempt);
      const passed = attempts.find(hasPassed);
      this.#adopt([passed ?? furthest(attempts)], !passed && FITS_NONE_OF_ANY);
    }
    if (oneOf.length > 0) {
      const attempts = oneOf.map(attempt);
      const passed = attempts.filter(hasPassed);
      const complaint =
        passed.length !== 1 &&
        `must validate one and only one schema (oneOf). Found ${passed.length ? `${passed.length} valid alternatives` : 'none valid'}`;
      this.#adopt([passed[0] ?? furthest(attempts)], complaint);
    }
    if (allOf.length > 0) {
      const attempts = allOf.map(attempt);
      this.#adopt(attempts, !attempts.every(hasPassed) && 'must validate all the schemas (allOf)');
    }
    if (not.map(attempt).some(hasPassed)) this.#adopt([], 'must not validate the schema (not)');
  }

  #adopt(attempts: readonly Attempt[], complaint: string | false): void {
    if (complaint) {
      const explanation = `${JSON.stringify(formatPath(this.#path))} ${complaint}`;
      this.#add({ reason: 'FieldValueInvalid', field: this.#prefix || NO_FIELD, value: '', explanation });
    }
    for (const { problems, visits } of attempts) {
      this.visits += visits;
      for (const problem of problems) this.#add(problem);
    }
  }

  #report({ complaint, ...finding }: Finding): void {
    if (this.problems.length >= MAX_PROBLEMS) return;
    const path = formatPath(this.#path);
    const field = fieldAt(this.#prefix, path);
    this.#add({ ...finding, field, ...(complaint && { explanation: `${path} ${IN_BODY} ${complaint}`.trimStart() }) });
  }

  #add(problem: Problem): void {
    if (this.problems.length < MAX_PROBLEMS) this.problems.push(problem);
  }
}

/** `prefix` is the path of the value, and empty for a whole object. */
export function validateValue(
  node: SchemaNode,
  value: Json,
  old: Json | undefined,
  prefix: string,
  features: Features,
): Problem[] {
  const effort = { left: MAX_EFFORT, meter: new Meter(new Budget()), features };
  const path: (string | number)[] = [];
  const validation = new Validation(prefix, path, effort);
  try {
    validation.value(node, value, old);
  } catch (error) {
    if (!(error instanceof EvaluationError)) throw error;
    // A definition that an earlier release stored may have a pattern that does not compile.
    if (!(error instanceof LimitError))
      return [{ reason: 'FieldValueInvalid', field: fieldAt(prefix, formatPath(path)), explanation: error.message }];
    const explanation =
      'checking it against the patterns of its schema takes too long: shorten the text, or simplify the pattern';
    return [{ reason: 'FieldValueTooLong', field: fieldAt(prefix, formatPath(path)), explanation }];
  }
  if (effort.left >= 0) return validation.problems;
  const explanation = 'it has too many values to check against the allOf, anyOf, oneOf and not of its schema';
  return [{ reason: 'FieldValueTooLong', field: prefix || NO_FIELD, explanation }];
}
