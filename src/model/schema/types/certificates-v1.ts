// Written by scripts/generate-schema. Do not edit.
import type { Condition, ListMeta, ObjectMeta, TypeMeta } from './meta-v1.ts';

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

export type ClusterTrustBundle = TypeMeta & {
  metadata: ObjectMeta;
  spec: ClusterTrustBundleSpec;
};

export type ClusterTrustBundleList = TypeMeta & {
  metadata: ListMeta;
  items?: ClusterTrustBundle[] | null;
};

export type ClusterTrustBundleSpec = {
  signerName?: string;
  trustBundle: string;
};

export type PodCertificateRequest = TypeMeta & {
  metadata: ObjectMeta;
  spec: PodCertificateRequestSpec;
  status: PodCertificateRequestStatus;
};

export type PodCertificateRequestList = TypeMeta & {
  metadata: ListMeta;
  items?: PodCertificateRequest[] | null;
};

export type PodCertificateRequestSpec = {
  signerName: string;
  podName: string;
  podUID: string;
  serviceAccountName: string;
  serviceAccountUID: string;
  nodeName: string;
  nodeUID: string;
  maxExpirationSeconds?: number;
  stubPKCS10Request?: string | null;
  unverifiedUserAnnotations?: { [key: string]: string };
};

export type PodCertificateRequestStatus = {
  conditions?: Condition[];
  certificateChain?: string;
  notBefore?: string;
  beginRefreshAt?: string;
  notAfter?: string;
};
