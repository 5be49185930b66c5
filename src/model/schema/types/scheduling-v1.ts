// Written by scripts/generate-schema. Do not edit.
import type { ListMeta, ObjectMeta, TypeMeta } from './meta-v1.ts';

export type PriorityClass = TypeMeta & {
  metadata: ObjectMeta;
  value: number;
  globalDefault?: boolean;
  description?: string;
  preemptionPolicy?: string;
};

export type PriorityClassList = TypeMeta & {
  metadata: ListMeta;
  items?: PriorityClass[] | null;
};
