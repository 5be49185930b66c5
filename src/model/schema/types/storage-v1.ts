// Written by scripts/generate-schema. Do not edit.
import type { Int64 } from '../schema.ts';
import type { PersistentVolumeSpec, TopologySelectorTerm } from './core-v1.ts';
import type { LabelSelector, ListMeta, ObjectMeta, TypeMeta } from './meta-v1.ts';

export type CSIDriver = TypeMeta & {
  metadata: ObjectMeta;
  spec: CSIDriverSpec;
};

export type CSIDriverList = TypeMeta & {
  metadata: ListMeta;
  items?: CSIDriver[] | null;
};

export type CSIDriverSpec = {
  attachRequired?: boolean;
  podInfoOnMount?: boolean;
  volumeLifecycleModes?: string[];
  storageCapacity?: boolean;
  fsGroupPolicy?: string;
  tokenRequests?: TokenRequest[];
  requiresRepublish?: boolean;
  seLinuxMount?: boolean;
  nodeAllocatableUpdatePeriodSeconds?: Int64;
  serviceAccountTokenInSecrets?: boolean;
  preventPodSchedulingIfMissing?: boolean;
};

export type CSINode = TypeMeta & {
  metadata: ObjectMeta;
  spec: CSINodeSpec;
  status?: CSINodeStatus;
};

export type CSINodeDriver = {
  name: string;
  nodeID: string;
  topologyKeys?: string[] | null;
  allocatable?: VolumeNodeResources;
};

export type CSINodeList = TypeMeta & {
  metadata: ListMeta;
  items?: CSINode[] | null;
};

export type CSINodeSpec = {
  drivers?: CSINodeDriver[] | null;
};

export type CSINodeStatus = {
  storageHealth?: StorageHealth[];
};

export type CSIStorageCapacity = TypeMeta & {
  metadata: ObjectMeta;
  nodeTopology?: LabelSelector;
  storageClassName: string;
  capacity?: string;
  maximumVolumeSize?: string;
};

export type CSIStorageCapacityList = TypeMeta & {
  metadata: ListMeta;
  items?: CSIStorageCapacity[] | null;
};

export type StorageClass = TypeMeta & {
  metadata: ObjectMeta;
  provisioner: string;
  parameters?: { [key: string]: string };
  reclaimPolicy?: string;
  mountOptions?: string[];
  allowVolumeExpansion?: boolean;
  volumeBindingMode?: string;
  allowedTopologies?: TopologySelectorTerm[];
};

export type StorageClassList = TypeMeta & {
  metadata: ListMeta;
  items?: StorageClass[] | null;
};

export type StorageHealth = {
  name: string;
  healthConditions?: StorageHealthCondition[];
};

export type StorageHealthCondition = {
  status: string;
  reason: string;
  message?: string;
  accessMode?: string;
  volumeMode?: string;
  lastTransitionTime?: string | null;
};

export type TokenRequest = {
  audience: string;
  expirationSeconds?: Int64;
};

export type VolumeAttachment = TypeMeta & {
  metadata: ObjectMeta;
  spec: VolumeAttachmentSpec;
  status: VolumeAttachmentStatus;
};

export type VolumeAttachmentList = TypeMeta & {
  metadata: ListMeta;
  items?: VolumeAttachment[] | null;
};

export type VolumeAttachmentSource = {
  persistentVolumeName?: string;
  inlineVolumeSpec?: PersistentVolumeSpec;
};

export type VolumeAttachmentSpec = {
  attacher: string;
  source: VolumeAttachmentSource;
  nodeName: string;
};

export type VolumeAttachmentStatus = {
  attached: boolean;
  attachmentMetadata?: { [key: string]: string };
  attachError?: VolumeError;
  detachError?: VolumeError;
};

export type VolumeAttributesClass = TypeMeta & {
  metadata: ObjectMeta;
  driverName: string;
  parameters?: { [key: string]: string };
};

export type VolumeAttributesClassList = TypeMeta & {
  metadata: ListMeta;
  items?: VolumeAttributesClass[] | null;
};

export type VolumeError = {
  time?: string | null;
  message?: string;
  errorCode?: number;
};

export type VolumeNodeResources = {
  count?: number;
};
