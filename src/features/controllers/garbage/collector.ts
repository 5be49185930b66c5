// Garbage collection: an object goes when all its owners have, and an owner that is deleted in the foreground, or with the
// orphan policy, is let go once its dependents have been dealt with.
import { isEqual } from '../../../base/json.ts';
import type { ObjectMeta, OwnerReference } from '../../../model/schema/types/meta-v1.ts';
import type { Core } from '../../../rest/core.ts';
import type { Stored } from '../../../rest/objects.ts';
import { Queue } from '../../../rest/reconciling/queue.ts';
import type { Resource } from '../../../rest/resource.ts';
import {
  editMetadata,
  follow,
  forEachResource,
  ignoreMissing,
  keyOf,
  type Lifecycle,
  lifecycleOf,
  lookUp,
  type Writer,
  withoutFinalizer,
  writeEach,
  writerFor,
} from '../access.ts';
import { OwnerGraph } from './graph.ts';

const ORPHAN = 'orphan';
const FOREGROUND = 'foregroundDeletion';

type Item = Stored<unknown>;
/** An owner is `leaving` while it waits for its dependents, and `unknown` when there is no telling whether it exists. */
type Standing = 'present' | 'leaving' | 'absent' | 'unknown';

const waitsFor = (finalizer: string, { deletionTimestamp, finalizers }: Lifecycle): boolean =>
  deletionTimestamp !== undefined && finalizers?.includes(finalizer) === true;

const withoutOwners =
  (uids: ReadonlySet<string | undefined>) =>
  (metadata: ObjectMeta): void => {
    metadata.ownerReferences = metadata.ownerReferences?.filter(({ uid }) => !uids.has(uid));
  };

function unblockOwners({ ownerReferences = [] }: ObjectMeta): void {
  for (const reference of ownerReferences) if (reference.blockOwnerDeletion) reference.blockOwnerDeletion = false;
}

class Collector {
  readonly #core: Core;
  readonly #queue: Queue;
  readonly #writer: Writer;
  readonly #graph = new OwnerGraph();
  /** The keys of the owners that are being deleted in the foreground, by uid. */
  readonly #leaving = new Map<string | undefined, string>();
  /** The keys of objects with an owner whose kind is not served. */
  readonly #undecided = new Set<string>();
  #kinds: Map<string, Resource> | undefined;

  constructor(core: Core) {
    this.#core = core;
    this.#writer = writerFor(core, 'generic-garbage-collector');
    this.#queue = new Queue(core, 'garbage collection', (key) => this.#reconcile(key));
  }

  start(): void {
    const core = this.#core;
    forEachResource(core, ({ id, kind }) =>
      kind.storage?.expires ? undefined : follow(core, id, (current, previous) => this.#observe(id, current, previous)),
    );
    core.catalog.onChange(() => {
      this.#kinds = undefined;
      for (const key of this.#undecided) this.#queue.add(key);
    });
  }

  #observe(id: string, current: Item | undefined, previous: Item | undefined): void {
    const [now, before] = [current && lifecycleOf(current), previous && lifecycleOf(previous)];
    if (isEqual(now, before)) return;
    const key = keyOf(id, (current ?? previous) as Item);
    this.#graph.relink(key, before?.ownerReferences ?? [], now?.ownerReferences ?? []);
    for (const { uid } of before?.ownerReferences ?? []) {
      const owner = this.#leaving.get(uid);
      if (owner && !this.#graph.isBlocked(uid)) this.#queue.add(owner);
    }
    if (previous && before?.uid !== now?.uid) {
      this.#undecided.delete(key);
      if (!now || now.uid) this.#graph.noteGone(before?.uid, previous.namespace);
      for (const dependent of this.#graph.dependentsOf(before?.uid)) this.#queue.add(dependent);
    }
    this.#leaving.delete(before?.uid);
    if (now && waitsFor(FOREGROUND, now)) this.#leaving.set(now.uid, key);
    if (now?.ownerReferences?.length || now?.deletionTimestamp) this.#queue.add(key);
  }

  async #reconcile(key: string): Promise<unknown> {
    this.#undecided.delete(key);
    await this.#core.objects.catchUp();
    const { id, stored } = lookUp(this.#core, key);
    if (!stored) return;
    const lifecycle = lifecycleOf(stored);
    if (waitsFor(ORPHAN, lifecycle)) return this.#orphanDependents(id, stored);
    if (waitsFor(FOREGROUND, lifecycle)) return this.#deleteDependents(id, stored);
    return this.#judge(key);
  }

  async #orphanDependents(id: string, owner: Item): Promise<unknown> {
    const { uid } = lifecycleOf(owner);
    await this.#forDependents(uid, async (key) => {
      const dependent = lookUp(this.#core, key);
      return dependent.stored && this.#edit(dependent.id, dependent.stored, withoutOwners(new Set([uid])));
    });
    // One that was made meanwhile is to be kept too.
    if ([...this.#graph.dependentsOf(uid)].some((key) => lookUp(this.#core, key).stored))
      throw new Error('the owner still has dependents');
    return this.#edit(id, owner, withoutFinalizer(ORPHAN));
  }

  async #deleteDependents(id: string, owner: Item): Promise<void> {
    const { uid } = lifecycleOf(owner);
    for (const key of this.#graph.dependentsOf(uid)) if (key !== keyOf(id, owner)) this.#queueUnlessDeleted(key);
    if (!this.#graph.isBlocked(uid)) await this.#edit(id, owner, withoutFinalizer(FOREGROUND));
  }

  #queueUnlessDeleted(key: string): void {
    const { stored } = lookUp(this.#core, key);
    if (stored && !lifecycleOf(stored).deletionTimestamp) this.#queue.add(key);
  }

  /** Deletes an object that has no owner left, and otherwise takes away its references to those that have gone. */
  async #judge(key: string): Promise<unknown> {
    const { id, stored } = lookUp(this.#core, key);
    const { ownerReferences = [], deletionTimestamp, uid, finalizers } = stored ? lifecycleOf(stored) : ({} as Lifecycle);
    if (!stored || deletionTimestamp || ownerReferences.length === 0) return;
    const standings = ownerReferences.map((reference) => this.#standingOf(reference, stored.namespace));
    if (standings.includes('unknown')) return this.#undecided.add(key);
    if (standings.includes('present')) {
      const lost = new Set(ownerReferences.filter((_, at) => standings[at] !== 'present').map((reference) => reference.uid));
      return lost.size > 0 && this.#edit(id, stored, withoutOwners(lost));
    }

    const dependents = [...this.#graph.dependentsOf(uid)];
    if (!standings.includes('leaving') || dependents.length === 0) {
      const own = finalizers?.includes(ORPHAN) ? 'Orphan' : finalizers?.includes(FOREGROUND) ? 'Foreground' : 'Background';
      return this.#delete(id, stored, own);
    }
    // In a ring of owners each would wait for the next for ever, so this one stops holding up its own.
    const mayCloseRing = ownerReferences.some((reference) => reference.blockOwnerDeletion) && this.#isAnyLeaving(dependents);
    return mayCloseRing ? this.#edit(id, stored, unblockOwners) : this.#delete(id, stored, 'Foreground');
  }

  #isAnyLeaving(keys: readonly string[]): boolean {
    return keys.some((key) => {
      const { stored } = lookUp(this.#core, key);
      return stored !== undefined && waitsFor(FOREGROUND, lifecycleOf(stored));
    });
  }

  #standingOf({ apiVersion, kind, name, uid }: OwnerReference, namespace: string): Standing {
    if (this.#graph.isGone(uid, namespace)) return 'absent';
    const { catalog, objects } = this.#core;
    this.#kinds ??= new Map(catalog.resources().map((resource) => [`${resource.apiVersion} ${resource.kind.kind}`, resource]));
    const resource = this.#kinds.get(`${apiVersion} ${kind}`);
    if (!resource?.isStored || (resource.kind.isNamespaced && !namespace)) return 'unknown';
    const owner = objects.view(resource.id).entry(resource.kind.isNamespaced ? namespace : '', name);
    if (owner && !lifecycleOf(owner).uid) return 'unknown';
    if (!owner || lifecycleOf(owner).uid !== uid) return 'absent';
    return waitsFor(FOREGROUND, lifecycleOf(owner)) ? 'leaving' : 'present';
  }

  async #forDependents(uid: string | undefined, write: (key: string) => Promise<unknown>): Promise<void> {
    const errors = await writeEach(this.#core, this.#graph.dependentsOf(uid), write);
    if (errors.length > 0) throw errors[0];
  }

  #edit(id: string, stored: Item, edit: (metadata: ObjectMeta) => void): Promise<unknown> {
    return editMetadata(this.#core, id, stored, edit, this.#writer);
  }

  /** Only the revision that was judged, as a later one may have found a new owner. */
  #delete(id: string, stored: Item, propagationPolicy: 'Background' | 'Foreground' | 'Orphan'): Promise<void> {
    const preconditions = { uid: lifecycleOf(stored).uid, resourceVersion: String(stored.revision) };
    return this.#core.objects
      .delete(id, stored.namespace, stored.name, { preconditions, propagationPolicy }, this.#writer)
      .catch(ignoreMissing);
  }
}

export const collectGarbage = (core: Core): void => new Collector(core).start();
