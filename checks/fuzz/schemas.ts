// Makes values from OpenAPI schemas: those that the real server publishes, and those of custom resources.
import { isObject, type Json, type JsonObject } from '../../src/base/json.ts';
import type { Random } from './random.ts';
import { type Path, pathsIn, valueAt } from './tree.ts';
import * as values from './values.ts';

export interface Schema {
  $ref?: string;
  allOf?: Schema[];
  type?: string;
  format?: string;
  enum?: Json[];
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  'x-kubernetes-int-or-string'?: boolean;
  'x-kubernetes-patch-merge-key'?: string;
  'x-kubernetes-group-version-kind'?: { group: string; version: string; kind: string }[];
}

const MAX_DEPTH = 5;
const MAX_EXAMPLES = 40;

const referenceOf = (schema: Schema | undefined): string | undefined =>
  (schema?.$ref ?? schema?.allOf?.[0]?.$ref)?.split('/').at(-1);

export class Schemas {
  readonly named: Record<string, Schema> = {};
  /** The values that samples and manifests have for a field, which are likely to be valid wherever it occurs. */
  readonly #examples = new Map<Schema, Map<string, Json>>();

  resolve(schema: Schema | undefined): Schema | undefined {
    return this.named[referenceOf(schema) ?? ''] ?? schema;
  }

  ofKind(apiVersion: string, kind: string): Schema | undefined {
    return Object.values(this.named).find((schema) =>
      schema['x-kubernetes-group-version-kind']?.some(
        (type) => type.kind === kind && `${type.group}/${type.version}`.replace(/^\//, '') === apiVersion,
      ),
    );
  }

  at(root: Schema | undefined, path: Path): Schema | undefined {
    return path.reduce((schema, key) => {
      const { items, properties, additionalProperties } = this.resolve(schema) ?? {};
      if (typeof key === 'number') return items;
      return properties?.[key] ?? (typeof additionalProperties === 'object' ? additionalProperties : undefined);
    }, root);
  }

  learn(root: Schema | undefined, object: JsonObject): void {
    for (const path of pathsIn(object)) {
      const schema = this.at(root, path);
      const value = valueAt(object, path) ?? null;
      const text = JSON.stringify(value);
      if (!schema || text.length > 1000) continue;
      const known = this.#examples.get(schema) ?? new Map<string, Json>();
      if (known.size < MAX_EXAMPLES) this.#examples.set(schema, known.set(text, value));
    }
  }

  /** A value of the right type. `edgy` is the share of its parts, in percent, that are taken from the edges. */
  make(random: Random, field: Schema | undefined, edgy: number, depth = 0): Json {
    const isEdgy = random.chance(edgy);
    const examples = field && this.#examples.get(field);
    if (examples && !isEdgy && random.chance(80)) return random.pick([...examples.values()]);
    if (referenceOf(field)?.endsWith('.FieldsV1')) return { 'f:metadata': { 'f:labels': {} } };
    const schema = this.resolve(field) ?? {};
    const below = (inner: Schema | undefined): Json => this.make(random, inner, edgy / 2, depth + 1);
    if (schema.enum && (!isEdgy || random.chance(60))) return random.pick(schema.enum);
    if (schema.type === 'array') return depth > MAX_DEPTH ? [] : random.times(1, isEdgy ? 3 : 2, () => below(schema.items));
    if (schema.type !== 'object') return scalar(random, schema, referenceOf(field) ?? '', isEdgy);
    if (depth > MAX_DEPTH) return {};
    const { properties, required = [], additionalProperties } = schema;
    if (properties) {
      const share = Math.min(60, 200 / Object.keys(properties).length);
      const names = Object.keys(properties).filter((name) =>
        required.includes(name) ? random.chance(95) : random.chance(share),
      );
      return Object.fromEntries(names.map((name) => [name, below(properties[name])]));
    }
    const inner = isObject(additionalProperties) ? (additionalProperties as Schema) : undefined;
    return Object.fromEntries(random.times(1, 2, () => [random.pick(isEdgy ? values.KEYS : values.PLAIN_TEXTS), below(inner)]));
  }
}

function scalar(random: Random, schema: Schema, name: string, isEdgy: boolean): Json {
  const among = (edges: readonly Json[], plain: readonly Json[]): Json => random.pick(isEdgy ? edges : plain);
  if (name.endsWith('.Quantity')) return among(values.QUANTITIES, ['1', '2', '1Gi']);
  if (name.endsWith('.IntOrString') || schema['x-kubernetes-int-or-string']) return among(values.COUNTS, [1, 2, '25%']);
  if (name.endsWith('.MicroTime')) return among(values.TIMES, ['2020-01-02T03:04:05.123456Z']);
  if (schema.format === 'date-time') return among(values.TIMES, values.TIMES.slice(0, 2));
  if (schema.format === 'byte') return among(values.BYTES, ['YQ==']);
  if (schema.type === 'string') return among(values.TEXTS, values.PLAIN_TEXTS);
  if (schema.type === 'integer') return among(values.INTEGERS, [1, 2, 3]);
  if (schema.type === 'number') return among(values.NUMBERS, [1, 2.5]);
  return schema.type === 'boolean' ? random.chance(50) : random.pick(values.MISFITS);
}
