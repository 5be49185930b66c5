// Written by scripts/generate-schema. Do not edit.
import type { ListMeta, ObjectMeta, TypeMeta } from './meta-v1.ts';

export type LeaseCandidate = TypeMeta & {
  metadata: ObjectMeta;
  spec: LeaseCandidateSpec;
};

export type LeaseCandidateList = TypeMeta & {
  metadata: ListMeta;
  items?: LeaseCandidate[] | null;
};

export type LeaseCandidateSpec = {
  leaseName: string;
  pingTime?: string;
  renewTime?: string;
  binaryVersion: string;
  emulationVersion?: string;
  strategy?: string;
};
