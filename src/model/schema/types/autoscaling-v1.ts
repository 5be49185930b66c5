// Written by scripts/generate-schema. Do not edit.
import type { Int64 } from '../schema.ts';
import type { ListMeta, ObjectMeta, TypeMeta } from './meta-v1.ts';

export type CrossVersionObjectReference = {
  kind: string;
  name: string;
  apiVersion?: string;
};

export type HorizontalPodAutoscaler = TypeMeta & {
  metadata: ObjectMeta;
  spec: HorizontalPodAutoscalerSpec;
  status: HorizontalPodAutoscalerStatus;
};

export type HorizontalPodAutoscalerList = TypeMeta & {
  metadata: ListMeta;
  items?: HorizontalPodAutoscaler[] | null;
};

export type HorizontalPodAutoscalerSpec = {
  scaleTargetRef: CrossVersionObjectReference;
  minReplicas?: number;
  maxReplicas: number;
  targetCPUUtilizationPercentage?: number;
};

export type HorizontalPodAutoscalerStatus = {
  observedGeneration?: Int64;
  lastScaleTime?: string;
  currentReplicas: number;
  desiredReplicas: number;
  currentCPUUtilizationPercentage?: number;
};

export type Scale = TypeMeta & {
  metadata: ObjectMeta;
  spec: ScaleSpec;
  status: ScaleStatus;
};

export type ScaleSpec = {
  replicas?: number;
};

export type ScaleStatus = {
  replicas: number;
  selector?: string;
};
