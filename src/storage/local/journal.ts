// A local store is a numbered list of writes. A commit of n writes takes the next n positions, and the last of them is
// its revision. Where the list is kept, in memory or on disk, is all that tells the two local stores apart.
import type { StoredValue } from '../store.ts';

/** One write to one key. */
export interface JournalRecord {
  readonly position: number;
  readonly revision: number;
  /** The position of the key's record before this one, or 0. That record may have been compacted away. */
  readonly previous: number;
  /** Milliseconds since the Unix epoch, or 0 for never. */
  readonly expiresAt: number;
  readonly key: string;
  /** Undefined for a deletion. */
  readonly value: Buffer | undefined;
  /** As in `StoredValue`. */
  readonly size?: number;
}

/** For a record that is not a deletion. */
export function storedValueOf({ key, value, revision, expiresAt, size }: JournalRecord): StoredValue {
  if (!value) throw new Error(`${key} is deleted`);
  if (size !== undefined) return { key, value, revision, size };
  return expiresAt === 0 ? { key, value, revision } : { key, value, revision, expiresAt };
}

export interface JournalBounds {
  readonly revision: number;
  /** The oldest revision that can be read. Every position after it holds a record. */
  readonly compacted: number;
}

export interface JournalUpdate {
  readonly compacted: number;
  readonly added: readonly JournalRecord[];
  readonly removed: readonly number[];
  /** The positions of the values that `added` replaces or deletes. They stay, as history. */
  readonly ended: readonly number[];
}

export interface Journal {
  /** The bounds at opening. */
  readonly bounds: JournalBounds;
  readonly isOnDisk: boolean;
  /** At opening, visits the newest record of each key, whose value may be cut short. */
  replay(visit: (record: JournalRecord) => void): void;
  /** Undefined for a record that has been compacted away. Throws a `StoreError` for one that is damaged. */
  read(position: number, mayAbridge?: boolean): JournalRecord | undefined;
  /** Applies all of the update durably, or rejects with a `StoreError`. Updates never overlap. */
  apply(update: JournalUpdate): Promise<void>;
  sizeBytes(): number;
  checkHealth(): Promise<void>;
  close(): Promise<void>;
}
