// The CEL types of a CustomResourceDefinition's schema. They are made as rules reach them, as most of a schema has none.
import { getMember, type Json } from '../../../base/json.ts';
import { fail } from '../../../model/cel/errors.ts';
import { RESERVED_WORDS } from '../../../model/cel/syntax/parser.ts';
import {
  BOOL,
  BYTES,
  DOUBLE,
  DURATION,
  DYN,
  type Field,
  INT,
  listOf,
  mapOf,
  STRING,
  TIMESTAMP,
  type Type,
} from '../../../model/cel/types.ts';
import { parseTimestamp } from '../../../model/cel/values/time.ts';
import type { Value } from '../../../model/cel/values/value.ts';
import { parseSchemaDuration } from '../../../model/custom-schema/durations.ts';
import { itemsOf, valuesOf } from '../../../model/custom-schema/node.ts';
import type { JSONSchemaProps } from '../../../model/schema/types/apiextensions-v1.ts';

export type Props = JSONSchemaProps;

/** Where a schema sets no bound, the size of a request does. */
export const MAX_REQUEST_BYTES = 3 * 1024 * 1024;
const MAX_CONTENT_BYTES = MAX_REQUEST_BYTES - 2;
const MAX_NAME_LENGTH = 253;
const ESCAPES: Readonly<Record<string, string>> = { underscores: '__', dot: '.', dash: '-', slash: '/' };

const TEXT: Props = { type: 'string' };
const RESOURCE_FIELDS: Record<string, Props> = {
  kind: TEXT,
  apiVersion: TEXT,
  metadata: { type: 'object', properties: { name: TEXT, generateName: TEXT } },
};

function textType(type: Type, maxSize: number | undefined, parse: (text: string) => Value | undefined): Type {
  const read = (json: Json): Value =>
    (typeof json === 'string' ? parse(json) : undefined) ?? fail(`the data is not a valid ${type.name}`);
  return { ...type, maxSize: maxSize ?? MAX_CONTENT_BYTES, read };
}

const TIME_FORMATS = new Map([
  ['duration', { minBytes: 3, type: textType(DURATION, 32, parseSchemaDuration) }],
  ['date', { minBytes: 12, type: textType(TIMESTAMP, 12, (text) => parseTimestamp(`${text}T00:00:00Z`)) }],
  ['date-time', { minBytes: 21, type: textType(TIMESTAMP, 32, parseTimestamp) }],
]);

export const boundOf = (limit: number | bigint | undefined): number | undefined =>
  limit === undefined ? undefined : Math.max(Number(limit), 0);

/** Whether rules can see values of this schema. Those with no type at all are hidden. */
function isTyped(schema: Props | undefined): boolean {
  if (!schema) return false;
  if (schema['x-kubernetes-int-or-string']) return true;
  if (schema.type === 'array') return isTyped(itemsOf(schema));
  return schema.type === 'object' && valuesOf(schema) ? isTyped(valuesOf(schema)) : Boolean(schema.type);
}

/** The length of the shortest JSON that the schema allows. */
export function minBytesOf(schema: Props): number {
  if (schema.type === 'string') return TIME_FORMATS.get(schema.format ?? '')?.minBytes ?? 2;
  if (schema.type === 'boolean') return 4;
  if (schema.type !== 'object' && schema.type !== 'array') return 1;
  let bytes = 2;
  for (const name of new Set(schema.required)) {
    const member = getMember(schema.properties, name);
    if (member && isTyped(member) && member.default === undefined) bytes += name.length + minBytesOf(member) + 4;
  }
  return bytes;
}

function maxTextBytes(schema: Props): number {
  const characters = boundOf(schema.maxLength);
  if (characters !== undefined) return characters * 4;
  if (!schema.enum?.length || schema.type !== 'string') return MAX_CONTENT_BYTES;
  return schema.enum.reduce<number>((most, word) => Math.max(most, typeof word === 'string' ? Buffer.byteLength(word) : 0), 0);
}

/** Rules read the URL alphabet, although the format asks for the standard one, so `+` and `/` fail in kube-apiserver too. */
const parseBytes = (text: string): Buffer | undefined => (/[+/]/.test(text) ? undefined : Buffer.from(text, 'base64url'));

function stringType(schema: Props): Type {
  if (schema.format === 'byte') return textType(BYTES, boundOf(schema.maxLength), parseBytes);
  return TIME_FORMATS.get(schema.format ?? '')?.type ?? { ...STRING, maxSize: maxTextBytes(schema) };
}

/** `a__dash__b` is the property `a-b`, and `__if__` is `if`. */
function propertyNamed(name: string): string {
  const word = name.slice(2, -2);
  if (name === `__${word}__` && (RESERVED_WORDS.has(word) || word === 'in')) return word;
  return name.replace(/__(underscores|dot|dash|slash)__/g, (_all, code) => ESCAPES[code] ?? '');
}

/** A resource shows its kind, version and name whether or not its schema declares them. */
function propertiesOf({ properties = {} }: Props, isResource: boolean): Record<string, Props> {
  const metadata = properties.metadata?.properties;
  const declaresAll = [properties.kind, properties.apiVersion, metadata?.name, metadata?.generateName].every(
    (member) => member?.type === 'string',
  );
  return isResource && !declaresAll ? { ...properties, ...RESOURCE_FIELDS } : properties;
}

/** The schema of a resource, with the limit that its name and generateName have anyway. */
export function withBoundedNames(schema: Props, isRoot = false): Props {
  if (valuesOf(schema) || !(isRoot || schema['x-kubernetes-embedded-resource'])) return schema;
  const properties = propertiesOf(schema, true);
  const declared = schema.properties?.metadata?.properties;
  const bounded = (name: string): Props => ({
    ...TEXT,
    maxLength: Math.min(boundOf(declared?.[name]?.maxLength) ?? MAX_NAME_LENGTH, MAX_NAME_LENGTH),
  });
  const members = { ...properties.metadata?.properties, name: bounded('name'), generateName: bounded('generateName') };
  return { ...schema, properties: { ...properties, metadata: { ...properties.metadata, properties: members } } };
}

function objectType(schema: Props, isResource: boolean): Type {
  const properties = propertiesOf(schema, isResource);
  const fields = new Map<string, Field>();
  function declare(name: string): Field | undefined {
    const key = propertyNamed(name);
    const member = getMember(properties, key);
    const type = member && typeOfSchema(member);
    if (type) fields.set(name, { key, type });
    return fields.get(name);
  }
  return { name: 'object', parameters: [], field: (name) => fields.get(name) ?? declare(name) };
}

function listType(schema: Props, items: Props): Type | undefined {
  const item = typeOfSchema(items);
  if (!item) return undefined;
  const maxSize = boundOf(schema.maxItems) ?? Math.floor(MAX_CONTENT_BYTES / (minBytesOf(items) + 1));
  const kind = schema['x-kubernetes-list-type'];
  return {
    ...listOf(item),
    maxSize,
    ...((kind === 'set' || kind === 'map') && { listKeys: schema['x-kubernetes-list-map-keys'] ?? [] }),
  };
}

function mapType(schema: Props, values: Props): Type | undefined {
  const value = typeOfSchema(values);
  const maxSize = boundOf(schema.maxProperties) ?? Math.floor(MAX_CONTENT_BYTES / (minBytesOf(values) + 6));
  return value && { ...mapOf(STRING, value), maxSize };
}

export function typeOfSchema(schema: Props, isRoot = false): Type | undefined {
  if (schema['x-kubernetes-int-or-string']) return { ...DYN, isIntOrString: true, maxSize: maxTextBytes(schema) };
  const content = itemsOf(schema) ?? valuesOf(schema);
  switch (schema.type) {
    case 'array':
      return content && listType(schema, content);
    case 'object':
      return content ? mapType(schema, content) : objectType(schema, isRoot || schema['x-kubernetes-embedded-resource'] === true);
    case 'string':
      return stringType(schema);
    case 'integer':
      return INT;
    case 'number':
      return DOUBLE;
    case 'boolean':
      return BOOL;
    default:
      return undefined;
  }
}
