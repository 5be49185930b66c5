// Written by scripts/generate-schema. Do not edit.
import type { ListMeta, ObjectMeta, TypeMeta } from './meta-v1.ts';

export type CertificateSigningRequest = TypeMeta & {
  metadata: ObjectMeta;
  spec: CertificateSigningRequestSpec;
  status: CertificateSigningRequestStatus;
};

export type CertificateSigningRequestCondition = {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastUpdateTime?: string | null;
  lastTransitionTime?: string | null;
};

export type CertificateSigningRequestList = TypeMeta & {
  metadata: ListMeta;
  items?: CertificateSigningRequest[] | null;
};

export type CertificateSigningRequestSpec = {
  request?: string | null;
  signerName: string;
  expirationSeconds?: number;
  usages?: string[];
  username?: string;
  uid?: string;
  groups?: string[];
  extra?: { [key: string]: string[] };
};

export type CertificateSigningRequestStatus = {
  conditions?: CertificateSigningRequestCondition[];
  certificate?: string;
};
