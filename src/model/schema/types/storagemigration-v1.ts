// Written by scripts/generate-schema. Do not edit.
import type { Condition, GroupResource, ListMeta, ObjectMeta, TypeMeta } from './meta-v1.ts';

export type StorageVersionMigration = TypeMeta & {
  metadata: ObjectMeta;
  spec: StorageVersionMigrationSpec;
  status: StorageVersionMigrationStatus;
};

export type StorageVersionMigrationList = TypeMeta & {
  metadata: ListMeta;
  items?: StorageVersionMigration[] | null;
};

export type StorageVersionMigrationSpec = {
  resource: GroupResource;
};

export type StorageVersionMigrationStatus = {
  conditions?: Condition[];
  resourceVersion?: string;
};
