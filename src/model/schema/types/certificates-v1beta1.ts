// Written by scripts/generate-schema. Do not edit.
import type { Condition, ListMeta, ObjectMeta, TypeMeta } from './meta-v1.ts';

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
  pkixPublicKey?: string | null;
  proofOfPossession?: string | null;
  stubPKCS10Request?: string;
  unverifiedUserAnnotations?: { [key: string]: string };
};

export type PodCertificateRequestStatus = {
  conditions?: Condition[];
  certificateChain?: string;
  notBefore?: string;
  beginRefreshAt?: string;
  notAfter?: string;
};
