// Narrows a selection down by key or by index, before its entries are matched one by one.
import { idOf } from '../../storage/cache/entry.ts';
import { Cursor } from '../../storage/cache/snapshot.ts';
import type { Resource } from '../resource.ts';
import type { Selection } from './selection.ts';

/** Fewer entries than this are matched more cheaply than they are indexed. */
const MIN_ENTRIES_FOR_LABELS = 500;

function isWorthLabelIndex({ collection, kind, isRetired }: Resource, { namespace, name }: Selection): boolean {
  if (name !== undefined || collection.size < MIN_ENTRIES_FOR_LABELS || kind.storage?.isRemote || isRetired) return false;
  return namespace === '' || collection.range(namespace, '', MIN_ENTRIES_FOR_LABELS).length === MIN_ENTRIES_FOR_LABELS;
}

/** Does the long part of `candidatesOf` beforehand, a little at a time. */
export function buildIndexes(resource: Resource, selection: Selection): Promise<void> | undefined {
  if (selection.indexed !== undefined) return resource.index.build();
  return selection.label && isWorthLabelIndex(resource, selection) ? resource.labelIndexes.build(selection.label.key) : undefined;
}

/** A superset of the selection in the present, as small as the indexes allow. */
export function candidatesOf(resource: Resource, selection: Selection): Cursor {
  const { namespace, name, indexed, label } = selection;
  if (name !== undefined && (namespace || !resource.kind.isNamespaced)) {
    const entry = resource.collection.get(idOf(namespace, name));
    return new Cursor(entry ? [[entry]] : []);
  }
  if (indexed !== undefined) return new Cursor([resource.index.find(indexed)]);
  const labelled =
    label && isWorthLabelIndex(resource, selection) ? resource.labelIndexes.find(label.key, label.value) : undefined;
  return labelled ? new Cursor([labelled]) : Cursor.within(resource.collection.snapshot(), namespace);
}
