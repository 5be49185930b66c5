// Written by scripts/generate-schema. Do not edit.
import type { Int64 } from '../schema.ts';
import type { ObjectMeta, TypeMeta } from './meta-v1.ts';

export type BoundObjectReference = {
  kind?: string;
  apiVersion?: string;
  name?: string;
  uid?: string;
};

export type SelfSubjectReview = TypeMeta & {
  metadata: ObjectMeta;
  status: SelfSubjectReviewStatus;
};

export type SelfSubjectReviewStatus = {
  userInfo: UserInfo;
};

export type TokenRequest = TypeMeta & {
  metadata: ObjectMeta;
  spec: TokenRequestSpec;
  status: TokenRequestStatus;
};

export type TokenRequestSpec = {
  audiences?: string[] | null;
  expirationSeconds?: Int64 | null;
  boundObjectRef?: BoundObjectReference | null;
  attestations?: { [key: string]: string[] };
};

export type TokenRequestStatus = {
  token: string;
  expirationTimestamp?: string | null;
};

export type TokenReview = TypeMeta & {
  metadata: ObjectMeta;
  spec: TokenReviewSpec;
  status: TokenReviewStatus;
};

export type TokenReviewSpec = {
  token?: string;
  audiences?: string[];
};

export type TokenReviewStatus = {
  authenticated?: boolean;
  user: UserInfo;
  audiences?: string[];
  error?: string;
};

export type UserInfo = {
  username?: string;
  uid?: string;
  groups?: string[];
  extra?: { [key: string]: string[] };
};
