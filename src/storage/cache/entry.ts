import type { Caller } from '../../base/caller.ts';

/** What a reader has worked out from an entry and keeps with it, such as its labels or its JSON. */
export interface Memo {
  /** Each served version of a resource has its own. */
  readonly owner: unknown;
  next: Memo | undefined;
  /** The entry is no longer current, so what is large and can be made again should go. */
  retire(): void;
}

/** One revision of one key. Its bytes never change, so readers and snapshots share it freely. */
export class Entry {
  /** The key within its collection: `namespace/name`, or `name`. */
  readonly id: string;
  readonly bytes: Buffer;
  readonly revision: number;
  /** Why the store could not give its bytes, such as a missing encryption key. */
  readonly problem: string | undefined;
  memo: Memo | undefined;
  /** Whether the cache holds it as the key's present value. */
  isCurrent = false;
  /** Who is at work on the value that is to replace it. */
  writer: Caller | undefined;

  constructor(id: string, bytes: Buffer, revision: number, problem?: string) {
    this.problem = problem;
    this.id = id;
    this.bytes = bytes;
    this.revision = revision;
  }

  get size(): number {
    return this.bytes.length;
  }

  get namespace(): string {
    return this.id.slice(0, Math.max(this.id.indexOf('/'), 0));
  }

  get name(): string {
    return this.id.slice(this.id.indexOf('/') + 1);
  }
}

/** A change of one key. A creation has no `previous`, and a deletion no `current`. */
export interface CacheEvent {
  readonly revision: number;
  readonly current: Entry | undefined;
  readonly previous: Entry | undefined;
}

/** Without a name, what all ids of the namespace begin with. */
export const idOf = (namespace: string, name: string): string => (namespace ? `${namespace}/${name}` : name);
