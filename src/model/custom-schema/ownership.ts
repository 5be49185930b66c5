// A CRD's schema as field tracking and server-side apply see it.
import { builtinSchema } from '../schema/builtin.ts';
import type { FieldSchema, ListSchema, ObjectSchema, Schema } from '../schema/schema.ts';
import type { SchemaNode } from './node.ts';

const ANYTHING: Schema = { type: 'any', isAtomic: false };
const TEXT: Schema = { type: 'string' };
/** The one scalar type that takes any scalar. */
const ANY_SCALAR: Schema = { type: 'intOrString' };

const field = (name: string, schema: Schema, fallback?: SchemaNode['default']): [string, FieldSchema] => [
  name,
  { name, schema, presence: 'optional', default: fallback },
];

export function objectSchemaOf(node: SchemaNode, isOpen: boolean): ObjectSchema {
  const fields = new Map([...node.properties].map(([name, child]) => field(name, schemaOf(child, isOpen), child.default)));
  if (node.isResource) {
    const metadata = builtinSchema('meta.k8s.io/v1', 'ObjectMeta');
    for (const entry of [field('apiVersion', TEXT), field('kind', TEXT), field('metadata', metadata)]) fields.set(...entry);
  }
  const takesAnything = isOpen || fields.size === 0;
  const others = node.others ? schemaOf(node.others, isOpen) : takesAnything ? ANYTHING : undefined;
  return { type: 'object', fields, others, isAtomic: node.keywords['x-kubernetes-map-type'] === 'atomic' };
}

/** Below an open node, apply takes undeclared fields everywhere. */
function schemaOf(node: SchemaNode, isBelowOpen: boolean): Schema {
  const isOpen = isBelowOpen || node.isOpen;
  switch (node.keywords.type) {
    case 'object':
      return objectSchemaOf(node, isOpen);
    case 'array': {
      const items = node.items ? schemaOf(node.items, isOpen) : ANYTHING;
      return { type: 'list', items, listType: node.listType as ListSchema['listType'], keys: node.listKeys };
    }
    case 'string':
      return !node.keywords.format || node.keywords.format === 'byte' ? TEXT : ANY_SCALAR;
    case 'integer':
    case 'number':
      return { type: 'number' };
    case 'boolean':
      return { type: 'boolean' };
    default:
      return node.properties.size > 0 || node.isResource ? objectSchemaOf(node, isOpen) : ANYTHING;
  }
}
