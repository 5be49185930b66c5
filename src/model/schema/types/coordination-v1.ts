// Written by scripts/generate-schema. Do not edit.
import type { ListMeta, ObjectMeta, TypeMeta } from './meta-v1.ts';

export type Lease = TypeMeta & {
  metadata: ObjectMeta;
  spec: LeaseSpec;
};

export type LeaseList = TypeMeta & {
  metadata: ListMeta;
  items?: Lease[] | null;
};

export type LeaseSpec = {
  holderIdentity?: string;
  leaseDurationSeconds?: number;
  acquireTime?: string;
  renewTime?: string;
  leaseTransitions?: number;
  strategy?: string;
  preferredHolder?: string;
};
