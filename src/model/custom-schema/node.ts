// A CRD's schema in the form that pruning and validation walk: every node has the same shape, and properties are a Map.
import { compareText, type Json } from '../../base/json.ts';
import { stringifyJson } from '../codec/json.ts';
import type { JSONSchemaProps } from '../schema/types/apiextensions-v1.ts';

export interface SchemaNode {
  /** For the keywords that only validation reads. */
  readonly keywords: JSONSchemaProps;
  /** Empty when any type will do. */
  readonly type: string;
  /** In the order of their names. */
  readonly properties: ReadonlyMap<string, SchemaNode>;
  /** `additionalProperties`, when it is given. `true` and `false` declare nothing about the values. */
  readonly others: SchemaNode | undefined;
  readonly items: SchemaNode | undefined;
  readonly default: Json | undefined;
  /** The length of its default as JSON. */
  readonly defaultSize: number;
  readonly isNullable: boolean;
  /** Whether it keeps unknown fields. */
  readonly isOpen: boolean;
  /** Whether it has an apiVersion, a kind and metadata, as the root and embedded resources do. */
  readonly isResource: boolean;
  readonly listType: string;
  readonly listKeys: readonly string[];
}

const NO_PROPERTIES: ReadonlyMap<string, SchemaNode> = new Map();

export const RESOURCE_FIELDS: readonly string[] = ['apiVersion', 'kind', 'metadata'];

/** A structural schema has one schema for all items, never a list of them. */
export const itemsOf = ({ items }: JSONSchemaProps): JSONSchemaProps | undefined =>
  Array.isArray(items) ? undefined : (items ?? undefined);

export function valuesOf({ additionalProperties }: JSONSchemaProps): JSONSchemaProps | undefined {
  return typeof additionalProperties === 'object' ? additionalProperties : undefined;
}

export function compileNode(schema: JSONSchemaProps, isRoot = false): SchemaNode {
  const properties = Object.entries(schema.properties ?? {}).sort(([left], [right]) => compareText(left, right));
  const items = itemsOf(schema);
  return {
    keywords: schema,
    type: schema['x-kubernetes-int-or-string'] ? 'integer,string' : (schema.type ?? ''),
    properties: properties.length > 0 ? new Map(properties.map(([name, child]) => [name, compileNode(child)])) : NO_PROPERTIES,
    others: schema.additionalProperties === undefined ? undefined : compileNode(valuesOf(schema) ?? { nullable: true }),
    items: items && compileNode(items),
    default: schema.default ?? undefined,
    defaultSize: schema.default === undefined ? 0 : stringifyJson(schema.default).length,
    isNullable: schema.nullable === true,
    isOpen: schema['x-kubernetes-preserve-unknown-fields'] === true,
    isResource: isRoot || schema['x-kubernetes-embedded-resource'] === true,
    listType: schema['x-kubernetes-list-type'] ?? 'atomic',
    listKeys: schema['x-kubernetes-list-map-keys'] ?? [],
  };
}

/** Whether the test holds for the node or for any node below it. */
export function someNode(node: SchemaNode | undefined, test: (node: SchemaNode) => boolean): boolean {
  if (!node) return false;
  return test(node) || [node.items, node.others, ...node.properties.values()].some((child) => someNode(child, test));
}
