// Written by scripts/generate-schema. Do not edit.
import type { LabelSelector, ListMeta, ObjectMeta, TypeMeta } from './meta-v1.ts';

export type AggregationRule = {
  clusterRoleSelectors?: LabelSelector[];
};

export type ClusterRole = TypeMeta & {
  metadata: ObjectMeta;
  rules?: PolicyRule[] | null;
  aggregationRule?: AggregationRule;
};

export type ClusterRoleBinding = TypeMeta & {
  metadata: ObjectMeta;
  subjects?: Subject[];
  roleRef: RoleRef;
};

export type ClusterRoleBindingList = TypeMeta & {
  metadata: ListMeta;
  items?: ClusterRoleBinding[] | null;
};

export type ClusterRoleList = TypeMeta & {
  metadata: ListMeta;
  items?: ClusterRole[] | null;
};

export type PolicyRule = {
  verbs?: string[] | null;
  apiGroups?: string[];
  resources?: string[];
  resourceNames?: string[];
  nonResourceURLs?: string[];
};

export type Role = TypeMeta & {
  metadata: ObjectMeta;
  rules?: PolicyRule[] | null;
};

export type RoleBinding = TypeMeta & {
  metadata: ObjectMeta;
  subjects?: Subject[];
  roleRef: RoleRef;
};

export type RoleBindingList = TypeMeta & {
  metadata: ListMeta;
  items?: RoleBinding[] | null;
};

export type RoleList = TypeMeta & {
  metadata: ListMeta;
  items?: Role[] | null;
};

export type RoleRef = {
  apiGroup: string;
  kind: string;
  name: string;
};

export type Subject = {
  kind: string;
  apiGroup?: string;
  name: string;
  namespace?: string;
};
