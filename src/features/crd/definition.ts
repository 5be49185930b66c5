import { builtinSchema } from '../../model/schema/builtin.ts';
import type { ObjectSchema, Schema } from '../../model/schema/schema.ts';
import type { CustomResourceDefinition, CustomResourceDefinitionNames } from '../../model/schema/types/apiextensions-v1.ts';
import { schemaWithout } from '../../model/schema/without.ts';
import { rememberPerValue } from '../../rest/remember.ts';
import type { Stored } from '../../rest/view.ts';
import { APPROVAL_ANNOTATION } from './kinds/conditions.ts';

export const DEFINITIONS = 'customresourcedefinitions.apiextensions.k8s.io';

/** The little that stays in memory of each CustomResourceDefinition. */
export interface Definition {
  /** `plural.group`, which is also the id of its resource. */
  readonly name: string;
  acceptedNames: CustomResourceDefinitionNames;
  hasAllNames: boolean;
  isTerminating: boolean;
  /** Changes whenever its kinds must be made again. Undefined while it serves nothing. */
  servingKey?: unknown;
  /** The uid and generation whose schemas were last checked for being structural. */
  judged?: string;
}

export const groupOf = (name: string): string => name.slice(name.indexOf('.') + 1);

const BULK = [
  ['spec', 'versions', 'schema'],
  ['metadata', 'managedFields'],
];
let outlineSchema: ObjectSchema | undefined;

/** A definition without its schemas, which are nearly all of its size. It is read once, and must not be changed. */
export const outlineOf = rememberPerValue((stored: Stored<CustomResourceDefinition>) => {
  outlineSchema ??= BULK.reduce<Schema>(
    schemaWithout,
    builtinSchema('apiextensions.k8s.io/v1', 'CustomResourceDefinition'),
  ) as ObjectSchema;
  const crd = stored.tryRead(outlineSchema);
  for (const version of crd?.spec.versions ?? []) version.schema = undefined;
  if (crd) {
    const approval = crd.metadata.annotations?.[APPROVAL_ANNOTATION];
    crd.metadata.annotations = approval === undefined ? undefined : { [APPROVAL_ANNOTATION]: approval };
    crd.metadata.managedFields = undefined;
  }
  return { crd };
});
