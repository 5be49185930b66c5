// A Scale has no entries of its own: they are those of its parent's managers that own the replica count.
import type { ManagedFieldsEntry } from '../schema/types/meta-v1.ts';
import { type Entries, entryWith, fieldsOfEntry, finishEntries, isSameManager, withoutRepeats } from './entries.ts';
import { difference, isSubset, setOfPath } from './field-set.ts';

const SCALE_VERSION = 'autoscaling/v1';
const SCALE_REPLICAS = setOfPath(['spec', 'replicas']);

export function managedFieldsOfScale(
  parentEntries: Entries | undefined,
  replicasPath: readonly string[],
): ManagedFieldsEntry[] | undefined {
  const replicas = setOfPath(replicasPath);
  const owners = withoutRepeats(parentEntries ?? []).filter((entry) => isSubset(replicas, fieldsOfEntry(entry)));
  return finishEntries(owners.map((entry) => entryWith({ ...entry, apiVersion: SCALE_VERSION }, SCALE_REPLICAS, entry.time)));
}

/** The parent's entries once its Scale has been written. As in kube-apiserver, a new one has no time. */
export function managedFieldsOfParent(
  parentEntries: Entries | undefined,
  scaleEntries: Entries | undefined,
  replicasPath: readonly string[],
  parentApiVersion: string,
): ManagedFieldsEntry[] | undefined {
  const replicas = setOfPath(replicasPath);
  const newOwners = new Set(scaleEntries?.filter((entry) => isSubset(SCALE_REPLICAS, fieldsOfEntry(entry))));
  const entries = withoutRepeats(parentEntries ?? []).map((entry) => {
    if (!isSubset(replicas, fieldsOfEntry(entry))) return entry;
    // An updater is another manager in another version, so it gives the count up and gets a second entry for it.
    const onScale = scaleEntries?.find((owner) => isSameManager(owner, entry));
    if (!onScale) return entryWith(entry, difference(fieldsOfEntry(entry), replicas), entry.time);
    newOwners.delete(onScale);
    return entry;
  });
  for (const owner of newOwners) entries.push(entryWith({ ...owner, apiVersion: parentApiVersion }, replicas, undefined));
  return finishEntries(entries);
}
