// Written by scripts/generate-schema. Do not edit.
import type { Int64 } from '../schema.ts';
import type { Condition, DeleteOptions, LabelSelector, ListMeta, ObjectMeta, TypeMeta } from './meta-v1.ts';

export type Eviction = TypeMeta & {
  metadata: ObjectMeta;
  deleteOptions?: DeleteOptions;
};

export type PodDisruptionBudget = TypeMeta & {
  metadata: ObjectMeta;
  spec: PodDisruptionBudgetSpec;
  status: PodDisruptionBudgetStatus;
};

export type PodDisruptionBudgetList = TypeMeta & {
  metadata: ListMeta;
  items?: PodDisruptionBudget[] | null;
};

export type PodDisruptionBudgetSpec = {
  minAvailable?: number | string;
  selector?: LabelSelector;
  maxUnavailable?: number | string;
  unhealthyPodEvictionPolicy?: string;
};

export type PodDisruptionBudgetStatus = {
  observedGeneration?: Int64;
  disruptedPods?: { [key: string]: string };
  disruptionsAllowed: number;
  currentHealthy: number;
  desiredHealthy: number;
  expectedPods: number;
  conditions?: Condition[];
};
