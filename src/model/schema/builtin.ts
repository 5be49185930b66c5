// The schemas of built-in types, made from the generated facts when first asked for.
import { NEWEST_RELEASE } from '../release/history.ts';
import { type FieldFacts, type FlatField, flatFields, kindTypeName, resolveTypeName, typeFacts } from './facts.ts';
import type { AnySchema, FieldSchema, ListSchema, ObjectSchema, ScalarSchema, Schema } from './schema.ts';

const SCALARS = new Set([
  'string',
  'boolean',
  'int32',
  'int64',
  'number',
  'bytes',
  'time',
  'microTime',
  'quantity',
  'intOrString',
]);
const MAP_PREFIX = 'map[string]';

const schemas = new Map<string, ObjectSchema>();

/** A built-in kind as a release knows it. Those that every group shares, such as Status, are under `meta.k8s.io/v1`. */
export function builtinSchema(apiVersion: string, kind: string, release = NEWEST_RELEASE): ObjectSchema {
  const key = `${release} ${apiVersion} ${kind}`;
  let schema = schemas.get(key);
  if (!schema) {
    const name = kindTypeName(apiVersion, kind);
    if (!name) throw new Error(`${apiVersion} has no built-in kind ${kind}`);
    schema = namedSchema(name, release);
    schemas.set(key, schema);
  }
  return schema;
}

/** The schema of a built-in type by its OpenAPI name, such as `io.k8s.api.core.v1.PodSpec`. */
export function namedSchema(name: string, release = NEWEST_RELEASE): ObjectSchema {
  const key = `${release} ${name}`;
  let schema = schemas.get(key);
  if (!schema) {
    const fields = new Map<string, FieldSchema>();
    schema = { type: 'object', name, fields, isAtomic: typeFacts(name).mapType === 'atomic' };
    // Registered before its fields are made, since a type may contain itself.
    schemas.set(key, schema);
    for (const field of flatFields(name, release)) fields.set(field.name, fieldSchema(field, release));
  }
  return schema;
}

function fieldSchema({ name, facts, owner, numbers }: FlatField, release: number): FieldSchema {
  const strategies = facts.patch?.split(',') ?? [];
  const whenEmpty = facts.pointer ? 'optional' : 'omitted';
  return {
    name,
    schema: valueSchema(facts.type, owner, release, facts),
    presence: facts.omitEmpty && release >= (facts.omitEmptySince ?? 0) ? whenEmpty : 'always',
    default: facts.default,
    patchMerges: strategies.includes('merge'),
    patchMergeKey: facts.patchKey,
    patchRetainsKeys: strategies.includes('retainKeys'),
    patchReplaces: strategies.includes('replace'),
    isPointer: facts.pointer === true,
    protobuf: numbers.length > 0 ? { numbers, wrapsLists: facts.wrapped === true } : undefined,
  };
}

function valueSchema(
  type: string,
  owner: string,
  release: number,
  { listType, keys, mapType }: Partial<FieldFacts> = {},
): Schema {
  if (type.startsWith('[]')) {
    const items = valueSchema(type.slice(2), owner, release);
    return { type: 'list', items, listType: (listType ?? 'atomic') as ListSchema['listType'], keys: keys ?? [] };
  }
  if (type.startsWith(MAP_PREFIX)) {
    return { type: 'map', values: valueSchema(type.slice(MAP_PREFIX.length), owner, release), isAtomic: mapType === 'atomic' };
  }
  if (SCALARS.has(type)) return { type: type as ScalarSchema['type'] };
  if (/^[a-z]\w*$/.test(type)) return { type: 'any', isAtomic: true, form: type as AnySchema['form'] };
  const schema = namedSchema(resolveTypeName(type, owner), release);
  return mapType ? { ...schema, isAtomic: mapType === 'atomic' } : schema;
}
