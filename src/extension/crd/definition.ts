import type { CustomResourceDefinitionNames } from '../../schema/types/apiextensions-v1.ts';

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
