// Written by scripts/generate-schema. Do not edit.
import type { Json, JsonObject } from '../../../base/json.ts';
import type { Int64 } from '../schema.ts';

export type APIGroup = TypeMeta & {
  name: string;
  versions?: GroupVersionForDiscovery[] | null;
  preferredVersion: GroupVersionForDiscovery;
  serverAddressByClientCIDRs?: ServerAddressByClientCIDR[];
};

export type APIGroupList = TypeMeta & {
  groups?: APIGroup[] | null;
};

export type APIResource = {
  name: string;
  singularName: string;
  namespaced: boolean;
  group?: string;
  version?: string;
  kind: string;
  verbs?: string[] | null;
  shortNames?: string[];
  categories?: string[];
  storageVersionHash?: string;
};

export type APIResourceList = TypeMeta & {
  groupVersion: string;
  resources?: APIResource[] | null;
};

export type APIVersions = TypeMeta & {
  versions?: string[] | null;
  serverAddressByClientCIDRs?: ServerAddressByClientCIDR[] | null;
};

export type Condition = {
  type: string;
  status: string;
  observedGeneration?: Int64;
  lastTransitionTime?: string | null;
  reason: string;
  message: string;
};

export type CreateOptions = TypeMeta & {
  dryRun?: string[];
  fieldManager?: string;
  fieldValidation?: string;
};

export type DeleteOptions = TypeMeta & {
  gracePeriodSeconds?: Int64;
  preconditions?: Preconditions;
  orphanDependents?: boolean;
  propagationPolicy?: string;
  dryRun?: string[];
  ignoreStoreReadErrorWithClusterBreakingPotential?: boolean;
};

export type FieldSelectorRequirement = {
  key: string;
  operator: string;
  values?: string[];
};

export type GetOptions = TypeMeta & {
  resourceVersion?: string;
};

export type GroupResource = {
  group: string;
  resource: string;
};

export type GroupVersionForDiscovery = {
  groupVersion: string;
  version: string;
};

export type GroupVersionKind = {
  group: string;
  version: string;
  kind: string;
};

export type GroupVersionResource = {
  group: string;
  version: string;
  resource: string;
};

export type LabelSelector = {
  matchLabels?: { [key: string]: string };
  matchExpressions?: LabelSelectorRequirement[];
};

export type LabelSelectorRequirement = {
  key: string;
  operator: string;
  values?: string[];
};

export type ListMeta = {
  selfLink?: string;
  resourceVersion?: string;
  continue?: string;
  remainingItemCount?: Int64;
  shardInfo?: ShardInfo;
};

export type ListOptions = TypeMeta & {
  labelSelector?: string;
  fieldSelector?: string;
  watch?: boolean;
  allowWatchBookmarks?: boolean;
  resourceVersion?: string;
  resourceVersionMatch?: string;
  timeoutSeconds?: Int64;
  limit?: Int64;
  continue?: string;
  sendInitialEvents?: boolean;
  shardSelector?: string;
};

export type ManagedFieldsEntry = {
  manager?: string;
  operation?: string;
  apiVersion?: string;
  time?: string;
  fieldsType?: string;
  fieldsV1?: JsonObject;
  subresource?: string;
};

export type ObjectMeta = {
  name?: string;
  generateName?: string;
  namespace?: string;
  selfLink?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: Int64;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: Int64;
  labels?: { [key: string]: string };
  annotations?: { [key: string]: string };
  ownerReferences?: OwnerReference[];
  finalizers?: string[];
  managedFields?: ManagedFieldsEntry[];
};

export type OwnerReference = {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
};

export type PartialObjectMetadata = TypeMeta & {
  metadata: ObjectMeta;
};

export type PartialObjectMetadataList = TypeMeta & {
  metadata: ListMeta;
  items?: PartialObjectMetadata[] | null;
};

export type PatchOptions = TypeMeta & {
  dryRun?: string[];
  force?: boolean;
  fieldManager?: string;
  fieldValidation?: string;
};

export type Preconditions = {
  uid?: string;
  resourceVersion?: string;
};

export type ServerAddressByClientCIDR = {
  clientCIDR: string;
  serverAddress: string;
};

export type ShardInfo = {
  selector: string;
};

export type Status = TypeMeta & {
  metadata: ListMeta;
  status?: string;
  message?: string;
  reason?: string;
  details?: StatusDetails;
  code?: number;
};

export type StatusCause = {
  reason?: string;
  message?: string;
  field?: string;
};

export type StatusDetails = {
  name?: string;
  group?: string;
  kind?: string;
  uid?: string;
  causes?: StatusCause[];
  retryAfterSeconds?: number;
};

export type Table = TypeMeta & {
  metadata: ListMeta;
  columnDefinitions?: TableColumnDefinition[] | null;
  rows?: TableRow[] | null;
};

export type TableColumnDefinition = {
  name: string;
  type: string;
  format: string;
  description: string;
  priority: number;
};

export type TableRow = {
  cells?: Json[] | null;
  conditions?: TableRowCondition[];
  object?: Json | null;
};

export type TableRowCondition = {
  type: string;
  status: string;
  reason?: string;
  message?: string;
};

export type TypeMeta = {
  kind?: string;
  apiVersion?: string;
};

export type UpdateOptions = TypeMeta & {
  dryRun?: string[];
  fieldManager?: string;
  fieldValidation?: string;
};

export type WatchEvent = {
  type: string;
  object?: Json | null;
};
