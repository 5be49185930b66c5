import { APPROVAL_ANNOTATION } from '../../kinds/apiextensions/conditions.ts';
import { rememberPerValue } from '../../rest/remember.ts';
import type { Stored } from '../../rest/view.ts';
import type { CustomResourceDefinition, CustomResourceDefinitionNames } from '../../schema/types/apiextensions-v1.ts';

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
}

export const groupOf = (name: string): string => name.slice(name.indexOf('.') + 1);

/** A definition without its schemas, which are nearly all of its size. It is read once, and must not be changed. */
export const outlineOf = rememberPerValue((stored: Stored<CustomResourceDefinition>) => {
  const crd = stored.tryRead();
  for (const version of crd?.spec.versions ?? []) version.schema = undefined;
  if (crd) {
    const approval = crd.metadata.annotations?.[APPROVAL_ANNOTATION];
    crd.metadata.annotations = approval === undefined ? undefined : { [APPROVAL_ANNOTATION]: approval };
    crd.metadata.managedFields = undefined;
  }
  return { crd };
});
