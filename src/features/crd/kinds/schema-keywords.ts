// Which keywords a CRD's schema may use, and where. These rules hold for every node, also inside anyOf and its like.

import { getMember, isObject } from '../../../base/json.ts';
import { ONE_SCHEMA } from '../../../base/phrases/custom-resources.ts';
import { itemsOf, RESOURCE_FIELDS, valuesOf } from '../../../model/custom-schema/node.ts';
import type { JSONSchemaProps } from '../../../model/schema/types/apiextensions-v1.ts';
import type { Field } from '../../../model/validation/field.ts';
import { oneOf } from '../../../model/validation/rules.ts';
import type { Tolerates } from './flaws.ts';
import { branchesOf, propertiesOf, type SchemaField } from './schema-children.ts';

const TYPES = ['array', 'boolean', 'integer', 'number', 'object', 'string'];
const UNSUPPORTED = ['id', '$ref', 'additionalItems', 'patternProperties', 'definitions', 'dependencies', 'uniqueItems'] as const;
const LIST_TYPE = 'x-kubernetes-list-type';
const LIST_KEYS = 'x-kubernetes-list-map-keys';
const MAP_TYPE = 'x-kubernetes-map-type';

interface Place {
  readonly isRoot?: boolean;
  /** Whether this is, or is inside, the apiVersion, kind or metadata of a resource. */
  readonly isInMetadata?: boolean;
  /** Why a default is not allowed here. */
  readonly noDefault?: string | undefined;
}

/** Required when it is missing, and invalid when it is something else. */
export function expectWord(field: Field<string | undefined>, word: string, why: string): void {
  if (field.value === undefined) field.required(`must be ${word} ${why}`);
  else if (field.value !== word) field.invalid(`must be ${word} ${why}`);
}

function checkSetItems(items: SchemaField, tolerates: Tolerates): void {
  const { type, [LIST_TYPE]: listType = 'atomic', [MAP_TYPE]: mapType } = items.value;
  const isDivisible = type === 'array' ? listType !== 'atomic' : type === 'object' && mapType !== 'atomic';
  if (isDivisible && !tolerates('set of divisible items'))
    items.at(type === 'array' ? LIST_TYPE : MAP_TYPE).invalid('must be atomic, since it is an item of a set');
}

function checkListKeys(list: SchemaField, items: SchemaField, tolerates: Tolerates): void {
  const keys = list.value[LIST_KEYS] ?? [];
  const required = new Set(items.value.required);
  if (new Set(keys).size < keys.length) list.at(LIST_KEYS).invalid('must not name a key twice');
  if (keys.some((key) => !getMember(items.value.properties, key)))
    list.at(LIST_KEYS).invalid('must name properties of the items');
  for (const name of keys) {
    const key = items.at('properties').index(name, getMember(items.value.properties, name));
    if (!key.value) continue;
    if (key.value.type === 'array' || key.value.type === 'object') key.at('type').invalid('a key of a list must be a scalar');
    if (!required.has(name) && key.value.default === undefined && !tolerates('loose list keys'))
      key.at('default').required('a key of a list must be required or have a default');
    if (key.value.nullable && !tolerates('loose list keys')) key.at('nullable').forbidden('a key of a list cannot be nullable');
  }
}

function checkListType(field: SchemaField, tolerates: Tolerates): void {
  const { [LIST_TYPE]: listType, [LIST_KEYS]: keys } = field.value;
  if (keys) expectWord(field.at(LIST_TYPE), 'map', `when ${LIST_KEYS} is given`);
  if (listType === undefined) return;
  expectWord(field.at('type'), 'array', `when ${LIST_TYPE} is given`);
  field.at(LIST_TYPE).check(oneOf('atomic', 'set', 'map'));
  if (listType === 'map' && !keys) field.at(LIST_KEYS).required('a list of type map needs its keys');
  if (listType === 'map' && !field.value.items) field.at('items').required('a list of type map needs a schema for its items');
  if (listType === 'map' && Array.isArray(field.value.items)) field.at('items').invalid('must be one schema');
  const schema = itemsOf(field.value);
  if (!schema || (listType !== 'set' && listType !== 'map')) return;
  const items = field.child('items', schema);
  if (schema.nullable && !tolerates('loose list keys'))
    items.at('nullable').forbidden(`an item of a list of type ${listType} cannot be nullable`);
  if (listType === 'set') checkSetItems(items, tolerates);
  else if (schema.type === 'object') checkListKeys(field, items, tolerates);
  else items.at('type').invalid('must be object in a list of type map');
}

function checkNode(field: SchemaField, tolerates: Tolerates, place: Place): void {
  const schema: JSONSchemaProps = field.value;
  for (const name of UNSUPPORTED) if (schema[name] !== undefined) field.at(name).forbidden(`${name} is not supported`);
  if (schema.type && !TYPES.includes(schema.type) && !tolerates('unknown type')) field.at('type').check(oneOf(...TYPES));
  if (schema.type === 'null') field.at('type').forbidden('use nullable instead of the type null');
  if (Array.isArray(schema.items)) field.at('items').forbidden(ONE_SCHEMA);
  if (schema.properties && (schema.additionalProperties ?? true) !== true) {
    field.at('additionalProperties').forbidden('additionalProperties and properties exclude each other');
  }
  if (place.noDefault && schema.default !== undefined) field.at('default').forbidden(`must not be set ${place.noDefault}`);
  if (place.isInMetadata && schema['x-kubernetes-embedded-resource']) {
    field.at('x-kubernetes-embedded-resource').forbidden("must not be used inside a resource's metadata");
  }
  if (schema['x-kubernetes-preserve-unknown-fields'] === false) {
    field.at('x-kubernetes-preserve-unknown-fields').invalid('must be true or left out');
  }
  if (schema[MAP_TYPE] !== undefined) expectWord(field.at('type'), 'object', `when ${MAP_TYPE} is given`);
  field.at(MAP_TYPE).check(oneOf('atomic', 'granular'));
  checkListType(field, tolerates);
}

function placeOfProperty(parent: JSONSchemaProps, name: string, { isRoot, isInMetadata, noDefault }: Place): Place {
  if (!RESOURCE_FIELDS.includes(name) || !(isRoot || parent['x-kubernetes-embedded-resource']))
    return { isInMetadata, noDefault };
  return { isInMetadata: true, noDefault: isRoot ? `in the top-level ${name}` : noDefault };
}

/** The schemas inside keywords that are refused, which are judged all the same. */
function unsupportedBelow(field: SchemaField): SchemaField[] {
  const { items } = field.value;
  const named = (['definitions', 'dependencies'] as const).flatMap((keyword) =>
    Object.entries(field.value[keyword] ?? {}).map(([name, schema]) => field.at(keyword).index(name, schema)),
  );
  const listed = Array.isArray(items) ? field.child('items', items).items() : [];
  return [...named, ...listed].filter(({ value }) => isObject(value)) as SchemaField[];
}

export function checkKeywords(field: SchemaField, tolerates: Tolerates, place: Place = { isRoot: true }): void {
  checkNode(field, tolerates, place);
  const below = { ...place, isRoot: false };
  const [items, values] = [itemsOf(field.value), valuesOf(field.value)];
  if (items) checkKeywords(field.child('items', items), tolerates, below);
  if (values) {
    const noDefault = place.isInMetadata ? "inside additionalProperties in a resource's metadata" : place.noDefault;
    checkKeywords(field.child('additionalProperties', values), tolerates, { ...below, noDefault });
  }
  for (const [name, property] of propertiesOf(field))
    checkKeywords(property, tolerates, placeOfProperty(field.value, name, place));
  for (const branch of [...branchesOf(field), ...unsupportedBelow(field)]) checkKeywords(branch, tolerates, below);
}
