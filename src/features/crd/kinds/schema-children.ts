// The ways down from one node of a CRD's schema, each with its field path.
import { itemsOf, valuesOf } from '../../../model/custom-schema/node.ts';
import type { JSONSchemaProps } from '../../../model/schema/types/apiextensions-v1.ts';
import type { Field } from '../../../model/validation/field.ts';

export type SchemaField = Field<JSONSchemaProps>;

export function propertiesOf(field: SchemaField): [string, SchemaField][] {
  if (!field.value.properties) return [];
  const properties = field.at('properties');
  return Object.entries(field.value.properties).map(([name, schema]) => [name, properties.index(name, schema)]);
}

/** The schemas under allOf, anyOf, oneOf and not. */
export function branchesOf(field: SchemaField): SchemaField[] {
  const { allOf, anyOf, oneOf, not } = field.value;
  if (!allOf && !anyOf && !oneOf && !not) return [];
  const listed = (['allOf', 'anyOf', 'oneOf'] as const).flatMap((junctor) => field.at(junctor).items());
  return not ? [...listed, field.child('not', not)] : listed;
}

/** Every node, each before those below it. */
export function everyNode(field: SchemaField, visit: (node: SchemaField) => void): void {
  visit(field);
  const [items, values] = [itemsOf(field.value), valuesOf(field.value)];
  if (items) everyNode(field.child('items', items), visit);
  if (values) everyNode(field.child('additionalProperties', values), visit);
  for (const [, property] of propertiesOf(field)) everyNode(property, visit);
  for (const branch of branchesOf(field)) everyNode(branch, visit);
}
