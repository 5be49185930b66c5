// Written by scripts/generate-schema. Do not edit.
import type { Json } from '../../../base/json.ts';
import type { UserInfo } from './authentication-v1.ts';
import type { GroupVersionKind, GroupVersionResource, Status, TypeMeta } from './meta-v1.ts';

export type AdmissionRequest = {
  uid: string;
  kind: GroupVersionKind;
  resource: GroupVersionResource;
  subResource?: string;
  requestKind?: GroupVersionKind;
  requestResource?: GroupVersionResource;
  requestSubResource?: string;
  name?: string;
  namespace?: string;
  operation: string;
  userInfo: UserInfo;
  object?: Json | null;
  oldObject?: Json | null;
  dryRun?: boolean;
  options?: Json | null;
};

export type AdmissionResponse = {
  uid: string;
  allowed: boolean;
  status?: Status;
  patch?: string;
  patchType?: string;
  auditAnnotations?: { [key: string]: string };
  warnings?: string[];
};

export type AdmissionReview = TypeMeta & {
  request?: AdmissionRequest;
  response?: AdmissionResponse;
};
