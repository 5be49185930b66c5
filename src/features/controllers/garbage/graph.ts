// Which objects name which owners. Only objects that have an owner take room here.
import type { OwnerReference } from '../../../model/schema/types/meta-v1.ts';

interface Owner {
  /** The keys of its dependents. */
  readonly dependents: Set<string>;
  /** Those of them that hold up its deletion in the foreground. */
  readonly blockers: Set<string>;
  /** The namespace that it was in, once it has been seen to go. Its kind may have gone with it. */
  goneFrom?: string;
}

const NONE: ReadonlySet<string> = new Set();

export class OwnerGraph {
  readonly #byUid = new Map<string, Owner>();

  dependentsOf(uid = ''): ReadonlySet<string> {
    return this.#byUid.get(uid)?.dependents ?? NONE;
  }

  isBlocked(uid = ''): boolean {
    return Boolean(this.#byUid.get(uid)?.blockers.size);
  }

  /** Whether an owner that a dependent in `namespace` could have has been seen to go. */
  isGone(uid: string, namespace: string): boolean {
    const goneFrom = this.#byUid.get(uid)?.goneFrom;
    return goneFrom === '' || goneFrom === namespace;
  }

  noteGone(uid: string | undefined, namespace: string): void {
    const owner = this.#byUid.get(uid ?? '');
    if (owner) owner.goneFrom = namespace;
  }

  relink(key: string, before: readonly OwnerReference[], after: readonly OwnerReference[]): void {
    for (const { uid } of before) {
      this.#byUid.get(uid)?.dependents.delete(key);
      this.#byUid.get(uid)?.blockers.delete(key);
    }
    for (const { uid, blockOwnerDeletion } of after) {
      const owner = this.#byUid.get(uid) ?? { dependents: new Set(), blockers: new Set() };
      this.#byUid.set(uid, owner);
      owner.dependents.add(key);
      if (blockOwnerDeletion) owner.blockers.add(key);
    }
    for (const { uid } of before) if (this.dependentsOf(uid).size === 0) this.#byUid.delete(uid);
  }
}
