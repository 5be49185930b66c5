// The contract of every store: keys, bytes and revisions. Keys and values are kube-apiserver's own (`/registry/…`).
import type { Cancellable } from '../base/caller.ts';

export interface StoredValue {
  readonly key: string;
  /** Never changed by anyone after it is handed over. */
  readonly value: Buffer;
  /** The revision of the commit that last wrote the key. */
  readonly revision: number;
  /** When the key expires, in milliseconds since the Unix epoch. etcd tells this only to a range `withExpiry`. */
  readonly expiresAt?: number;
  /** Why the value cannot be decrypted. `value` is then empty: report this, and never write over it. */
  readonly problem?: string;
  /** Set, in a range that `mayAbridge`, when `value` is only the first bytes: the length of all. */
  readonly size?: number;
}

/** A key that a commit wrote, or deleted when `value` is undefined. */
export interface Change {
  readonly key: string;
  readonly value: Buffer | undefined;
  readonly revision: number;
  /** As in `StoredValue`. */
  readonly problem?: string;
}

export interface Write {
  readonly key: string;
  /** Undefined deletes the key. */
  readonly value: Buffer | undefined;
  /** The commit conflicts unless the key is at this revision. 0 means that it must not exist. */
  readonly expectedRevision: number;
  /** The store deletes the key about this long after the write, unless it is written again. */
  readonly ttlSeconds?: number;
}

export type CommitResult = { readonly outcome: 'committed'; readonly revision: number } | { readonly outcome: 'conflict' };

export interface RangeOptions {
  /** Reads the past. Rejects with `CompactedError` when it has gone. */
  readonly revision?: number;
  /** The first key to consider. */
  readonly from?: string;
  readonly limit?: number;
  /** The range may end, with `hasMore`, once its values have this many bytes. */
  readonly maxBytes?: number;
  /** For a reader that will `peek`: values that would have to be read from disk may be cut short. */
  readonly mayAbridge?: boolean;
  readonly withExpiry?: boolean;
  readonly signal?: AbortSignal;
}

export interface Range {
  /** The revision that was read. */
  readonly revision: number;
  /** In UTF-8 byte order of their keys. */
  readonly values: readonly StoredValue[];
  readonly hasMore: boolean;
}

/** A change that is read from the history. A creation has no `previous`, and a deletion no `current`. */
export interface PastChange {
  readonly key: string;
  readonly revision: number;
  readonly current: StoredValue | undefined;
  readonly previous: StoredValue | undefined;
}

export interface Past {
  /** Whole commits, in order. */
  readonly changes: readonly PastChange[];
  /** Nothing else happened up to here. */
  readonly revision: number;
}

/** About how much of the history one call reads, by `weighChange`. */
export const PAST_PART_BYTES = 8 << 20;

export const weighChange = ({ current, previous }: PastChange): number =>
  1000 + (current?.value.length ?? 0) + (previous?.value.length ?? 0);

/** Of a store that can `peek`, this much is held in memory too, besides all values of up to `SMALL_VALUE_BYTES`. */
export const HELD_BYTES = 64 << 20;
export const SMALL_VALUE_BYTES = 1024;

export interface FeedListener {
  /** Whole commits in revision order, each once. Nothing else happened up to `revision`; `changes` may be empty. */
  onChanges(changes: readonly Change[], revision: number): void;
  /** The feed has ended because the changes that it needs were compacted, or the store was restored. Read everything again, and follow anew. */
  onLost(error: Error): void;
}

export interface Store {
  /** Whether other servers write to it too. */
  readonly isShared: boolean;

  /**
   * Applies all writes at one new revision, or none. Revisions grow, and may have gaps.
   * It resolves once the commit is durable and the feed has delivered it; after a conflict, once the feed has
   * delivered the write that won. It rejects with a `StoreError` when refused or when the outcome is unknown.
   */
  commit(writes: readonly Write[], caller?: Cancellable): Promise<CommitResult>;

  /** The keys that begin with `prefix`. */
  range(prefix: string, options?: RangeOptions): Promise<Range>;

  /**
   * The changes of one resource, such as `/registry/pods/`, after revision `after`: all up to `upTo`, or a first part of them.
   * Rejects with `CompactedError` when `after` has gone, also if it equals `upTo`, which is a cheap way to ask.
   */
  history(prefix: string, after: number, upTo: number): Promise<Past>;

  /**
   * The value that `revision` wrote, read at once, for as long as it is the key's present one or has only just been replaced.
   * Only a store on the local disk has this. It throws a `StoreError` when the value is damaged.
   */
  readonly peek?: ((key: string, revision: number) => Buffer) | undefined;

  /** Delivers every change after revision `after`, until the returned function is called. */
  follow(after: number, listener: FeedListener): () => void;

  /**
   * Resolves once the feed has delivered everything that was committed, by anyone, before this call.
   * Returns undefined when that is already certain, as it always is for a store that is not shared.
   */
  catchUp(caller?: Cancellable): Promise<void> | undefined;

  /** Whether the key rests under another encryption key than a write would use. An update then writes even if nothing changed. */
  isStale?(key: string): boolean;

  /** Whether an encryption configuration says how the key is to be written, be that in plain text. */
  isConfiguredFor?(key: string): boolean;

  /** Set when KMS plugins may hold its keys. Rejects while one of them is unwell. */
  readonly checkKms?: (() => Promise<void>) | undefined;

  /** Forgets history before `revision`. Each store also does so by itself, at its compaction interval. */
  compact(revision: number): Promise<void>;

  /** The size of its database on disk, and 0 in memory. */
  sizeBytes(caller?: Cancellable): Promise<number>;

  /** Rejects when the store cannot serve now. */
  checkHealth(caller?: Cancellable): Promise<void>;

  /** Finishes the commits in flight, and releases everything. */
  close(): Promise<void>;
}

export class StoreError extends Error {
  /** Only after `unknown` may a failed commit yet have been applied. */
  readonly kind: 'full' | 'too-large' | 'unavailable' | 'unknown';

  constructor(kind: StoreError['kind'], message: string, options?: ErrorOptions) {
    super(message, options);
    this.kind = kind;
  }
}

export class CompactedError extends Error {}
