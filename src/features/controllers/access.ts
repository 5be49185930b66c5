// How the built-in controllers read and write objects of any kind.
import type { Caller, User } from '../../base/caller.ts';
import { hasReason } from '../../base/errors.ts';
import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import type { ApiObject } from '../../model/object.ts';
import type { ObjectMeta } from '../../model/schema/types/meta-v1.ts';
import type { Core } from '../../rest/core.ts';
import type { OwnWriteOptions, Stored } from '../../rest/objects.ts';
import { WRITES_AT_ONCE } from '../../rest/reconciling/queue.ts';
import { rememberPerValue } from '../../rest/remember.ts';
import type { Resource } from '../../rest/resource.ts';
import type { Collection } from '../../storage/cache/collection.ts';

export type Writer = Pick<OwnWriteOptions, 'caller' | 'manager'>;
export type Lifecycle = Readonly<Pick<ObjectMeta, 'uid' | 'ownerReferences' | 'finalizers' | 'deletionTimestamp'>>;

/** A caller whose work ends when the server stops. */
export function callerFor({ stopping }: Core, user: User): Caller {
  const spent = { queue: 0, admission: 0, storage: 0 };
  return { user, spent, signal: stopping, throwIfAborted: () => stopping.throwIfAborted(), warn() {}, annotate() {} };
}

/** Writes go through admission, where they show the user that kube-controller-manager has for this controller. */
export function writerFor(core: Core, account: string): Writer {
  const name = `system:serviceaccount:kube-system:${account}`;
  const groups = ['system:serviceaccounts', 'system:serviceaccounts:kube-system', 'system:authenticated'];
  return { caller: callerFor(core, { name, groups }), manager: 'kube-controller-manager' };
}

/** Of a value that cannot be read, not even the uid is known. */
export const lifecycleOf = rememberPerValue((stored: Stored<unknown>): Lifecycle => {
  try {
    const { uid, ownerReferences, finalizers, deletionTimestamp } = stored.readMetadata();
    return { uid, ownerReferences, finalizers, deletionTimestamp };
  } catch {
    return {};
  }
});

/** One resource for each set of stored objects, whatever the versions and groups that serve it. */
export function storedResources({ catalog }: Core): Resource[] {
  const byCollection = new Map<Collection, Resource>();
  for (const resource of catalog.resources()) {
    if (resource.isStored && !byCollection.has(resource.collection)) byCollection.set(resource.collection, resource);
  }
  return [...byCollection.values()].map((resource) => catalog.byId(resource.id) ?? resource);
}

type Listener<T> = (current: Stored<T> | undefined, previous: Stored<T> | undefined) => void;

/** Calls back for each object that is there now, and then for each change, until the returned function is called. */
export function follow<T>({ objects }: Core, id: string, listener: Listener<T>): () => void {
  const view = objects.view<T>(id);
  for (const stored of view.entries()) listener(stored, undefined);
  return view.onChange(listener);
}

/** Keeps a subscription to each stored resource for as long as it is served. */
export function forEachResource(core: Core, subscribe: (resource: Resource) => (() => void) | undefined): void {
  const subscriptions = new Map<string, (() => void) | undefined>();
  function refresh(): void {
    const resources = new Map(storedResources(core).map((resource) => [resource.id, resource]));
    for (const [id, unsubscribe] of subscriptions) {
      if (resources.has(id)) continue;
      unsubscribe?.();
      subscriptions.delete(id);
    }
    for (const [id, resource] of resources) if (!subscriptions.has(id)) subscriptions.set(id, subscribe(resource));
  }
  refresh();
  core.catalog.onChange(refresh);
}

export function ignoreMissing(error: unknown): void {
  if (!hasReason(error, 'NotFound')) throw error;
}

/** Writes for all items, several at once, and gives the errors. An object that has gone meanwhile is no error. */
export async function writeEach<T>(core: Core, items: Iterable<T>, write: (item: T) => Promise<unknown>): Promise<unknown[]> {
  const remaining = [...items].values();
  const errors: unknown[] = [];
  async function work(): Promise<void> {
    for (const item of remaining) {
      if (shouldYield()) await nextTurn();
      core.stopping.throwIfAborted();
      await write(item)
        .catch(ignoreMissing)
        .catch((error) => errors.push(error));
    }
  }
  await Promise.all(Array.from({ length: WRITES_AT_ONCE }, work));
  return errors;
}

/** Changes the metadata of the object that `stored` shows, unless another has taken its name. */
export function editMetadata(
  { objects }: Core,
  id: string,
  stored: Stored<unknown>,
  edit: (metadata: ObjectMeta) => void,
  writer: Writer,
): Promise<unknown> {
  function change({ metadata }: ApiObject): boolean {
    edit(metadata);
    if (metadata.finalizers?.length === 0) metadata.finalizers = undefined;
    if (metadata.ownerReferences?.length === 0) metadata.ownerReferences = undefined;
    return metadata.uid === lifecycleOf(stored).uid;
  }
  return objects.update(id, stored.namespace, stored.name, change, writer).catch(ignoreMissing);
}

export const withoutFinalizer =
  (finalizer: string) =>
  (metadata: ObjectMeta): void => {
    metadata.finalizers = metadata.finalizers?.filter((other) => other !== finalizer);
  };

/** A queue's key for one object. No part of it can hold a slash. */
export const keyOf = (id: string, { namespace, name }: { namespace: string; name: string }): string =>
  `${id}/${namespace}/${name}`;

export function lookUp<T>({ objects }: Core, key: string): { id: string; stored: Stored<T> | undefined } {
  const [id = '', namespace = '', name = ''] = key.split('/');
  return { id, stored: objects.view<T>(id).entry(namespace, name) };
}
