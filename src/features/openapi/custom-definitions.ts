// The OpenAPI schemas of a custom kind and its list, made from one version of its CRD.

import type { JsonObject } from '../../base/json.ts';
import { OBJECT_METADATA } from '../../base/phrases/custom-resources.ts';
import type { CustomResourceDefinition, JSONSchemaProps } from '../../model/schema/types/apiextensions-v1.ts';
import type { Resource } from '../../rest/resource.ts';
import { type Dialect, META, referenceTo } from './dialect.ts';

/** A published schema differs from a CRD's in that it may hold references. */
type Published = JSONSchemaProps;

const METADATA_TEXTS = { ObjectMeta: `${OBJECT_METADATA} Every kind has it.`, ListMeta: 'Standard list metadata.' };
const INT_OR_STRING = [{ type: 'integer' }, { type: 'string' }];

/** `com.example.v1.Widget` for a Widget of `example.com/v1`. */
export function customTypeName({ group, version }: Resource, kind: string): string {
  return [...group.split('.').reverse(), version, kind].join('.');
}

/** Kubernetes' own words for `apiVersion` and `kind`, which `kubectl explain` shows for every kind. */
export type StandardTexts = Readonly<Record<string, string>>;

function standardProperties(
  metadataType: keyof typeof METADATA_TEXTS,
  dialect: Dialect,
  texts: StandardTexts,
): Record<string, Published> {
  return {
    apiVersion: { description: texts.apiVersion, type: 'string' },
    kind: { description: texts.kind, type: 'string' },
    metadata: referenceTo(`${META}.${metadataType}`, dialect, { description: METADATA_TEXTS[metadataType] }) as Published,
  };
}

const isSchema = (value: Published['items'] | Published['additionalProperties']): value is Published =>
  typeof value === 'object' && !Array.isArray(value);

/** Older clients refuse whatever a schema does not describe, so it says nothing where it cannot say everything. */
function loosenForV2(schema: Published): Published {
  const { allOf, anyOf, oneOf, not, nullable, default: _default, ...kept } = schema;
  if (nullable || kept['x-kubernetes-preserve-unknown-fields']) {
    const { type, items, properties, ...untyped } = kept;
    return loosenRequired(untyped);
  }
  return loosenRequired(kept.type === 'array' && !kept.items ? { ...kept, type: undefined } : kept);
}

/** Those clients also take a null for a missing field. */
function loosenRequired(schema: Published): Published {
  const { properties = {}, additionalProperties } = schema;
  const areAllNullable = isSchema(additionalProperties) && additionalProperties.nullable;
  const required = schema.required?.filter((name) => !areAllNullable && !properties[name]?.nullable);
  return { ...schema, required: required?.length ? required : undefined };
}

function spellOutIntOrString(schema: Published): Published {
  const isSpelledOut = [schema, schema.allOf?.[0]].some((part) => part?.anyOf?.[0]?.type === 'integer');
  if (!schema['x-kubernetes-int-or-string'] || isSpelledOut) return schema;
  return schema.anyOf
    ? { ...schema, allOf: [{ anyOf: INT_OR_STRING }, ...(schema.allOf ?? [])] }
    : { ...schema, anyOf: INT_OR_STRING };
}

function publish({ example, externalDocs, ...given }: JSONSchemaProps, dialect: Dialect, texts: StandardTexts): Published {
  const schema = dialect === 'v2' ? loosenForV2(given) : { ...spellOutIntOrString(given) };
  const { properties, items, additionalProperties } = schema;
  if (properties)
    schema.properties = Object.fromEntries(
      Object.entries(properties).map(([name, inner]) => [name, publish(inner, dialect, texts)]),
    );
  if (isSchema(items)) schema.items = publish(items, dialect, texts);
  if (isSchema(additionalProperties)) schema.additionalProperties = publish(additionalProperties, dialect, texts);

  if (schema['x-kubernetes-embedded-resource'] && !(dialect === 'v2' && schema['x-kubernetes-preserve-unknown-fields'])) {
    schema.properties = { ...schema.properties, ...standardProperties('ObjectMeta', dialect, texts) };
    schema.required = [...new Set([...(schema.required ?? []), 'kind', 'apiVersion'])];
  }
  return schema;
}

export function customDefinitions(
  resource: Resource,
  { spec }: CustomResourceDefinition,
  dialect: Dialect,
  texts: StandardTexts,
): JsonObject {
  const { group, version, kind, listKind } = resource;
  const declared = spec.versions?.find(({ name }) => name === version);
  const given = declared?.schema?.openAPIV3Schema;
  const selectable = declared?.selectableFields?.map(({ jsonPath }) => ({ fieldPath: jsonPath.replace(/^\./, '') }));
  const identity = (name: string): JsonObject => ({
    'x-kubernetes-group-version-kind': [{ group, kind: name, version }],
    'x-kubernetes-selectable-fields': selectable,
  });

  const isOpen = !given || spec.preserveUnknownFields || (dialect === 'v2' && given['x-kubernetes-preserve-unknown-fields']);
  const schema: Published = isOpen ? { type: 'object' } : publish(given, dialect, texts);
  if (!isOpen) schema.properties = { ...schema.properties, ...standardProperties('ObjectMeta', dialect, texts) };

  const name = customTypeName(resource, kind.kind);
  const items = { description: `The ${resource.resource}.`, type: 'array', items: referenceTo(name, dialect) };
  const list = {
    description: `${listKind} is a list of ${kind.kind}`,
    type: 'object',
    required: ['items'],
    properties: { ...standardProperties('ListMeta', dialect, texts), items },
  };
  return {
    [name]: { ...schema, ...identity(kind.kind) },
    [customTypeName(resource, listKind)]: { ...list, ...identity(listKind) },
  };
}
