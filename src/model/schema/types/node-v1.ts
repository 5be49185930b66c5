// Written by scripts/generate-schema. Do not edit.
import type { Toleration } from './core-v1.ts';
import type { ListMeta, ObjectMeta, TypeMeta } from './meta-v1.ts';

export type Overhead = {
  podFixed?: { [key: string]: string };
};

export type RuntimeClass = TypeMeta & {
  metadata: ObjectMeta;
  handler: string;
  overhead?: Overhead;
  scheduling?: Scheduling;
};

export type RuntimeClassList = TypeMeta & {
  metadata: ListMeta;
  items?: RuntimeClass[] | null;
};

export type Scheduling = {
  nodeSelector?: { [key: string]: string };
  tolerations?: Toleration[];
};
