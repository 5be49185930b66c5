// Turns any JSON value into the canonical shape of a type: exactly what the real server would print for it.

import { isObject, type Json, type JsonObject, setMember } from '../../base/json.ts';
import type { Steps } from '../../base/runtime/scheduler.ts';
import { builtinSchema } from '../schema/builtin.ts';
import type { AnySchema, ListSchema, MapSchema, ObjectSchema, Schema } from '../schema/schema.ts';
import {
  DecodeError,
  formatPath,
  MAX_REPORTS,
  MAX_TYPE_NESTING,
  MAX_TYPED_OBJECTS,
  type Report,
  tooManyObjects,
  typeTooDeep,
} from './decode-error.ts';
import { parseExactly, parseExactlyInSteps } from './json/exact.ts';
import { mayHoldFractions, refuseFractions } from './json/fractions.ts';
import { decodeText } from './json/text.ts';
import { parseJson, parseJsonInSteps } from './json.ts';
import { SCALAR_CONFORMERS, wrongType } from './scalars.ts';
import { noteSentEmpty } from './sent-empty.ts';
import { sortedKeys } from './sorted-keys.ts';
import { type Settle, settler, zeroMaker } from './zero.ts';

export { DecodeError };

interface Walk {
  /** Left as it is when a check throws, so that the error can say where. */
  readonly path: (string | number)[];
  report: Report | undefined;
  reports: number;
  depth: number;
  objects: number;
}

/** Never given `null`, whose meaning depends on what holds it. */
type Conformer = (value: Json, walk: Walk) => Json;

interface Member {
  readonly name: string;
  readonly index: number;
  readonly conform: Conformer;
  readonly settle: Settle;
  readonly isAlwaysPresent: boolean;
}

/** Empty, the first asks for the record of owners to be reset, and the second keeps an autoscaler from its default policies. */
const MEANINGFUL_WHEN_EMPTY = new Set(['managedFields', 'policies']);

const conformers = new WeakMap<Schema, Conformer>();

function conformerFor(schema: Schema): Conformer {
  let conformer = conformers.get(schema);
  if (!conformer) {
    conformer = compile(schema);
    conformers.set(schema, conformer);
  }
  return conformer;
}

function compile(schema: Schema): Conformer {
  switch (schema.type) {
    case 'object':
      return objectConformer(schema);
    case 'map':
      return mapConformer(schema);
    case 'list':
      return listConformer(schema);
    case 'any':
      return freeFormConformer(schema);
    default:
      return SCALAR_CONFORMERS[schema.type];
  }
}

function descend(step: string | number, value: Json, conform: Conformer, walk: Walk): Json {
  walk.path.push(step);
  const result = conform(value, walk);
  walk.path.pop();
  return result;
}

function compileMembers({ fields }: ObjectSchema): Member[] {
  return [...fields.values()].map((field, index) => ({
    name: field.name,
    index,
    conform: conformerFor(field.schema),
    settle: MEANINGFUL_WHEN_EMPTY.has(field.name) ? (value) => value : settler(field),
    isAlwaysPresent: field.presence === 'always',
  }));
}

function objectConformer(schema: ObjectSchema): Conformer {
  let members: Member[] = [];
  let byName: Map<string, Member> | undefined;
  const conformOther = schema.others && elementConformer(schema.others);

  return (value, walk) => {
    if (!isObject(value)) return wrongType(value, 'object');
    if (walk.depth++ > MAX_TYPE_NESTING) throw typeTooDeep();
    if (++walk.objects > MAX_TYPED_OBJECTS) throw tooManyObjects();
    if (!byName) {
      members = compileMembers(schema);
      byName = new Map(members.map((member) => [member.name, member]));
    }
    const result: JsonObject = {};
    const found = new Array<Json | undefined>(members.length);
    for (const key in value) {
      const given = value[key];
      if (given === undefined) continue;
      const member = byName.get(key);
      if (member) found[member.index] = given === null ? undefined : descend(key, given, member.conform, walk);
      else if (conformOther) setMember(result, key, descend(key, given, conformOther, walk));
      else if (walk.report && walk.reports++ < MAX_REPORTS)
        walk.report(`unknown field ${JSON.stringify(formatPath([...walk.path, key]))}`);
    }
    for (let index = 0; index < found.length; index++) {
      const member = members[index] as Member;
      const given = found[index];
      if (given === undefined && !member.isAlwaysPresent) continue;
      const settled = member.settle(given);
      if (settled !== undefined) result[member.name] = settled;
      if (settled == null && given && typeof given === 'object') noteSentEmpty(result, member.name);
    }
    walk.depth--;
    return result;
  };
}

/** Inside a list or map, `null` is the zero value. */
function elementConformer(schema: Schema): Conformer {
  const conform = conformerFor(schema);
  const zero = schema.type === 'bytes' ? () => '' : schema.type === 'list' ? () => [] : zeroMaker(schema);
  return (value, walk) => (value === null ? zero() : conform(value, walk));
}

function mapConformer({ values }: MapSchema): Conformer {
  const conform = elementConformer(values);
  return (value, walk) => {
    if (!isObject(value)) return wrongType(value, 'map');
    const result: JsonObject = {};
    for (const key of sortedKeys(value)) {
      const given = value[key];
      if (given !== undefined) setMember(result, key.toWellFormed(), descend(key, given, conform, walk));
    }
    return result;
  };
}

function listConformer({ items }: ListSchema): Conformer {
  const conform = elementConformer(items);
  return (value, walk) => {
    if (!Array.isArray(value)) return wrongType(value, 'array');
    return value.map((item, index) => descend(index, item ?? null, conform, walk));
  };
}

/** Free-form values are passed on as they are, not copied. The unions in a CRD's schema hold a schema or something else. */
function freeFormConformer({ form }: AnySchema): Conformer {
  if (!form?.startsWith('schemaOr')) return (value) => value;
  const schema = builtinSchema('apiextensions.k8s.io/v1', 'JSONSchemaProps');
  const items: Schema = form === 'schemaOrNames' ? { type: 'string' } : schema;
  const conformSchema = conformerFor(schema);
  const conformList = listConformer({ type: 'list', items, listType: 'atomic', keys: [] });

  function conformUnion(value: Json, walk: Walk): Json {
    if (isObject(value)) return conformSchema(value, walk);
    if (form === 'schemaOrBoolean') return typeof value === 'boolean' ? value : wrongType(value, 'boolean or JSON schema');
    return Array.isArray(value) && value.length > 0 ? conformList(value, walk) : null;
  }

  return (value, walk) => {
    // The real server drops unknown fields inside a union without a word, even when asked to be strict.
    const { report } = walk;
    walk.report = undefined;
    const result = conformUnion(value, walk);
    walk.report = report;
    return result;
  };
}

/** Builds a fresh value in canonical shape. Unknown fields are reported and dropped; a wrong type throws a `DecodeError`. */
export function conform<T>(schema: Schema, value: Json, report?: Report): T {
  if (mayHoldFractions(value)) refuseFractions(schema, value);
  const walk: Walk = { path: [], report, reports: 0, depth: 0, objects: 0 };
  try {
    return (value === null ? zeroMaker(schema)() : conformerFor(schema)(value, walk)) as T;
  } catch (error) {
    if (error instanceof DecodeError && walk.path.length > 0)
      error.message = `${formatPath(walk.path.slice(0, 30))}: ${error.message}`;
    throw error;
  }
}

/** Parses and conforms a document. Unknown and duplicate fields are reported in the order of the text. */
export function decodeJson<T>(schema: Schema, bytes: Buffer, report?: Report): T {
  let hasDuplicates = false;
  const noteDuplicate = (): void => {
    hasDuplicates = true;
  };
  const value = parseJson(bytes, report && noteDuplicate, schema);
  if (!hasDuplicates) return conform(schema, value, report);
  parseExactly(decodeText(bytes), schema, report, true);
  return conform(schema, value);
}

/** The same for a document that may be long. */
export function* decodeJsonInSteps<T>(schema: Schema, bytes: Buffer, report?: Report): Steps<T> {
  const duplicates: string[] = [];
  const value = yield* parseJsonInSteps(bytes, report && ((problem) => void duplicates.push(problem)), schema);
  if (duplicates.length > 0) yield* parseExactlyInSteps(decodeText(bytes), schema, report, true);
  yield;
  return conform(schema, value, duplicates.length > 0 ? undefined : report);
}
