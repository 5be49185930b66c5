import type { Caller } from '../../base/caller.ts';
import type { Placed } from '../../base/runtime/bag.ts';

/** What a reader has worked out from an entry and keeps with it, such as its labels or its JSON. */
export interface Memo {
  /** Each served version of a resource has its own. */
  readonly owner: unknown;
  next: Memo | undefined;
  /** The entry is no longer current, so what is large and can be made again should go. */
  retire(): void;
}

/** One revision of one key. Its bytes never change, so readers and snapshots share it freely. */
export class Entry implements Placed {
  /** The key within its collection: `namespace/name`, or `name`. */
  readonly id: string;
  readonly revision: number;
  /** The length of its bytes, which is known without reading them. */
  readonly size: number;
  /** Why the store could not give its bytes, such as a missing encryption key. */
  readonly problem: string | undefined;
  memo: Memo | undefined;
  /** Whether the cache holds it as the key's present value. */
  isCurrent = false;
  /** Who is at work on the value that is to replace it. */
  writer: Caller | undefined;

  // These four belong to `Residence`.
  /** Undefined while the bytes are only in the store. */
  held: Buffer | undefined;
  /** Reads them from there. */
  fetch: ((entry: Entry) => Buffer) | undefined;
  /** While held, whether it has been read lately, as 1 or 0. Otherwise, which fetch was its last. */
  use = 0;
  place = -1;

  constructor(id: string, bytes: Buffer, revision: number, problem?: string, size = bytes.length) {
    this.problem = problem;
    this.id = id;
    this.held = bytes;
    this.size = size;
    this.revision = revision;
  }

  /** On the embedded store this may read the file, and throw a `StoreError`. So keep the entry, and not its bytes. */
  get bytes(): Buffer {
    if (!this.held) return (this.fetch as (entry: Entry) => Buffer)(this);
    this.use = 1;
    return this.held;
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
