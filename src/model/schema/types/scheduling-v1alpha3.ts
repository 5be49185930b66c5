// Written by scripts/generate-schema. Do not edit.

export type TopologyConstraint = {
  key: string;
};

export type WorkloadPodGroupAllDisruptionMode = Record<string, never>;

export type WorkloadPodGroupBasicSchedulingPolicy = Record<string, never>;

export type WorkloadPodGroupDisruptionMode = {
  single?: WorkloadPodGroupSingleDisruptionMode;
  all?: WorkloadPodGroupAllDisruptionMode;
};

export type WorkloadPodGroupGangSchedulingPolicy = {
  minCount?: number;
};

export type WorkloadPodGroupResourceClaim = {
  name: string;
  resourceClaimName?: string;
  resourceClaimTemplateName?: string;
};

export type WorkloadPodGroupSchedulingConstraints = {
  topology?: TopologyConstraint[];
};

export type WorkloadPodGroupSchedulingPolicy = {
  basic?: WorkloadPodGroupBasicSchedulingPolicy;
  gang?: WorkloadPodGroupGangSchedulingPolicy;
};

export type WorkloadPodGroupSingleDisruptionMode = Record<string, never>;
