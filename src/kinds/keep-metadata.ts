import type { ApiObject } from '../model/object.ts';

/** For a status subresource that may not change the metadata either. */
export function keepMetadata(object: ApiObject, { old }: { readonly old: ApiObject }): void {
  const { generation, labels, annotations, finalizers, ownerReferences, deletionTimestamp, selfLink } = old.metadata;
  Object.assign(object.metadata, { generation, labels, annotations, finalizers, ownerReferences, deletionTimestamp, selfLink });
}
