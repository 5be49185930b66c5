// The OpenAPI keywords that look at one value and not inside it. Each node compiles to the few checks that it asks for.

import { getMember, isEqual, isObject, type Json, type JsonObject } from '../../base/json.ts';
import {
  outOfBounds,
  SHOULD_MATCH,
  tooFew,
  tooLong,
  tooMany,
  tooShort,
  WRONG_TYPE,
} from '../../base/phrases/custom-resources.ts';
import type { Problem } from '../../base/problems.ts';
import { canonicalJson } from '../apply/steps.ts';
import type { Meter } from '../cel/meter.ts';
import { compilePattern, type Pattern } from '../cel/regex.ts';
import { doubleText } from '../codec/float-text.ts';
import type { Int64 } from '../schema/schema.ts';
import type { JSONSchemaProps } from '../schema/types/apiextensions-v1.ts';
import { formatTest } from './formats.ts';
import type { SchemaNode } from './node.ts';

/** A problem that has yet to be given its path. `complaint` continues "spec.size in body …", which clients look for. */
export interface Finding extends Omit<Problem, 'field'> {
  readonly complaint?: string;
}

/** `isFraction` is set for a whole number that was written as a fraction, such as `1.0`. */
export type Check<T extends Json = Json> = (value: T, meter: Meter, isFraction: boolean) => Finding | undefined;

const invalid = (value: unknown, complaint: string): Finding => ({ reason: 'FieldValueInvalid', value, complaint });

export function wrongType(wanted: string, found: string): Finding {
  return { reason: 'FieldValueTypeInvalid', value: found, complaint: `${WRONG_TYPE} ${wanted}: ${JSON.stringify(found)}` };
}

const isInteger = (value: Json): boolean => typeof value === 'bigint' || Number.isSafeInteger(value);
const isNumber = (value: Json): value is Int64 => typeof value === 'number' || typeof value === 'bigint';
const isString = (value: Json): value is string => typeof value === 'string';

function typeOf(value: Json): string {
  if (isNumber(value)) return isInteger(value) ? 'integer' : 'number';
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}

function typeCheck({ type, isNullable, keywords }: SchemaNode): Check | undefined {
  if (!type) {
    const { format = '' } = keywords;
    const fitsFormat = (value: Json): boolean => value === null || isString(value) || Array.isArray(value);
    return formatTest(format) && ((value) => (fitsFormat(value) ? undefined : wrongType(format, typeOf(value))));
  }
  const accepted = type.split(',');
  if (type === 'number') accepted.push('integer');
  if (isNullable) accepted.push('null');
  // kube-apiserver lets a list through wherever a string format is asked for.
  if (type === 'string' && formatTest(keywords.format ?? '')) accepted.push('array');
  return (value) => (accepted.includes(typeOf(value)) ? undefined : wrongType(type, typeOf(value)));
}

function enumCheck({ enum: allowed }: JSONSchemaProps): Check | undefined {
  if (!allowed?.length) return undefined;
  const scalars = new Set(allowed.filter((option) => typeof option !== 'object'));
  const structures = allowed.filter((option) => typeof option === 'object' && option !== null);
  let explanation: string | undefined;
  return (value) => {
    if (typeof value === 'object' ? structures.some((option) => isEqual(option, value)) : scalars.has(value)) return undefined;
    // kube-apiserver compares a fraction with an integer by its whole part.
    if (typeof value === 'number' && scalars.has(Math.trunc(value))) return undefined;
    explanation ??= `supported values: ${allowed.map((option) => JSON.stringify(typeof option === 'string' ? option : canonicalJson(option))).join(', ')}`;
    return { reason: 'FieldValueNotSupported', value, explanation };
  };
}

function countCodePoints(text: string): number {
  let count = text.length;
  for (let index = 0; index < text.length; index++) if ((text.charCodeAt(index) & 0xfc00) === 0xdc00) count--;
  return count;
}

/** Only the first of these three complaints is made. */
function textCheck({ minLength, maxLength, pattern }: JSONSchemaProps): Check<string> | undefined {
  if (minLength === undefined && maxLength === undefined && !pattern) return undefined;
  let compiled: Pattern | undefined;
  return (text, meter) => {
    const length = countCodePoints(text);
    if (length > (maxLength ?? length)) return { reason: 'FieldValueTooLong', explanation: tooLong(maxLength) };
    if (length < (minLength ?? length)) return invalid(text, tooShort(minLength));
    if (!pattern) return undefined;
    compiled ??= compilePattern(pattern, meter);
    return compiled.test(text, meter) ? undefined : invalid(text, `${SHOULD_MATCH} '${pattern}'`);
  };
}

function formatCheck({ format = '' }: JSONSchemaProps): Check<string> | undefined {
  const test = formatTest(format);
  return test && ((text) => (test(text) ? undefined : wrongType(format, text)));
}

/** An integer is compared with the whole part of a bound or factor, as in kube-apiserver. */
const seenBy = (isWhole: boolean, operand: number): number => (isWhole ? Math.trunc(operand) : operand);

const doubleOrInteger = (limit: number, isWhole: boolean): string => (isWhole ? String(BigInt(limit)) : doubleText(limit));

function boundCheck(
  bound: number | undefined,
  isExclusive: boolean | undefined,
  side: 'greater' | 'less',
): Check<Int64> | undefined {
  if (bound === undefined) return undefined;
  return (value, _meter, isFraction) => {
    const limit = seenBy(!isFraction && isInteger(value), bound);
    const [low, high] = side === 'greater' ? [limit, value] : [value, limit];
    if (isExclusive ? low < high : low <= high) return undefined;
    return invalid(value, outOfBounds(side, isExclusive, doubleOrInteger(limit, !isFraction && isInteger(value))));
  };
}

function isMultiple(value: Int64, isWhole: boolean, operand: number): boolean {
  const factor = seenBy(isWhole, operand);
  if (factor <= 0) return false;
  if (isWhole) return BigInt(value) % BigInt(factor) === 0n;
  const times = factor < 1 ? (1 / factor) * Number(value) : Number(value) / factor;
  const whole = Math.trunc(times);
  // kube-apiserver forgives rounding only in a positive quotient that lies just above a whole number.
  return Number.isSafeInteger(whole) && (times === whole || (times > 0 && (times - whole) / (times + whole) < 1e-9));
}

function multipleCheck({ multipleOf }: JSONSchemaProps): Check<Int64> | undefined {
  if (multipleOf === undefined) return undefined;
  return (value, _meter, isFraction) =>
    isMultiple(value, !isFraction && isInteger(value), multipleOf)
      ? undefined
      : invalid(value, `should be a multiple of ${multipleOf}`);
}

function countChecks<T extends Json>(
  min: Int64 | undefined,
  max: Int64 | undefined,
  noun: string,
  count: (value: T) => number,
): Check<T>[] {
  const checks: Check<T>[] = [];
  if (min !== undefined) checks.push((value) => (count(value) < min ? invalid(count(value), tooFew(min, noun)) : undefined));
  if (max !== undefined) {
    const explanation = tooMany(max);
    checks.push((value) => (count(value) > max ? { reason: 'FieldValueTooMany', value: count(value), explanation } : undefined));
  }
  return checks;
}

const countMembers = (object: JsonObject): number => Object.values(object).filter((member) => member !== undefined).length;

function closedCheck({ additionalProperties, properties }: JSONSchemaProps): Check<JsonObject> | undefined {
  if (additionalProperties !== false) return undefined;
  return (object) => {
    const extra = Object.keys(object).find((name) => !getMember(properties, name));
    return extra === undefined ? undefined : invalid(extra, 'may have no properties');
  };
}

function onlyFor<T extends Json>(applies: (value: Json) => value is T, ...checks: (Check<T> | undefined)[]): Check[] {
  return checks.flatMap((check) =>
    check
      ? [(value: Json, meter: Meter, isFraction: boolean) => (applies(value) ? check(value, meter, isFraction) : undefined)]
      : [],
  );
}

export function compileChecks(node: SchemaNode): Check[] {
  const { keywords: schema } = node;
  return [
    typeCheck(node),
    ...onlyFor(isString, textCheck(schema), formatCheck(schema)),
    ...onlyFor(
      isNumber,
      multipleCheck(schema),
      boundCheck(schema.minimum, schema.exclusiveMinimum, 'greater'),
      boundCheck(schema.maximum, schema.exclusiveMaximum, 'less'),
    ),
    ...onlyFor<Json[]>(Array.isArray, ...countChecks<Json[]>(schema.minItems, schema.maxItems, 'items', (list) => list.length)),
    enumCheck(schema),
    ...onlyFor(
      isObject,
      ...countChecks(schema.minProperties, schema.maxProperties, 'properties', countMembers),
      closedCheck(schema),
    ),
  ].filter((check) => check !== undefined);
}
