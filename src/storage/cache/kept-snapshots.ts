import type { Entry } from './entry.ts';
import type { Snapshot } from './snapshot.ts';

const MAX_SNAPSHOTS = 64;
/** Of values that have since been replaced, and so are in memory for the snapshots alone. */
const MAX_PINNED_BYTES = 16 * 1024 * 1024;

interface Kept {
  readonly revision: number;
  readonly snapshot: Snapshot;
  pinnedBytes: number;
  isInUse: boolean;
}

/** The snapshots of paged lists, so that the next page costs only what it holds. One that has gone can be made again. */
export class KeptSnapshots {
  /** By revision. */
  #kept: Kept[] = [];

  find(revision: number): Snapshot | undefined {
    const kept = this.#kept.find((other) => other.revision === revision);
    if (kept) kept.isInUse = true;
    return kept?.snapshot;
  }

  keep(revision: number, snapshot: Snapshot): void {
    if (this.find(revision)) return;
    if (this.#kept.length === MAX_SNAPSHOTS) this.#kept.shift();
    this.#kept.push({ revision, snapshot, pinnedBytes: 0, isInUse: true });
    this.#kept.sort((left, right) => left.revision - right.revision);
  }

  /** The newest snapshot is the last to go, so an entry that has been replaced is counted there. */
  noteReplaced({ revision, size }: Entry): void {
    const newest = this.#kept.at(-1);
    if (!newest || newest.revision < revision) return;
    newest.pinnedBytes += size;
    let bytes = this.#kept.reduce((sum, { pinnedBytes }) => sum + pinnedBytes, 0);
    while (bytes > MAX_PINNED_BYTES) bytes -= (this.#kept.shift() as Kept).pinnedBytes;
  }

  /** Drops those that have not been read since the last sweep. */
  sweep(): void {
    this.#kept = this.#kept.filter(({ isInUse }) => isInUse);
    for (const kept of this.#kept) kept.isInUse = false;
  }
}
