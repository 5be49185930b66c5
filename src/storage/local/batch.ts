import type { CommitResult, Write } from '../store.ts';
import type { JournalRecord } from './journal.ts';
import { type Head, headOf, type KeyIndex } from './key-index.ts';

/** The commits that share one flush. Each is judged as if those before it had already been applied. */
export class Batch {
  readonly records: JournalRecord[] = [];
  /** As in `JournalUpdate`. */
  readonly ended: number[] = [];
  revision: number;
  readonly #index: KeyIndex;
  readonly #now: number;
  readonly #written = new Map<string, Head>();

  constructor(index: KeyIndex, revision: number, now: number) {
    this.#index = index;
    this.revision = revision;
    this.#now = now;
  }

  add(writes: readonly Write[]): CommitResult {
    if (writes.some(({ key, expectedRevision }) => (this.#head(key)?.revision ?? 0) !== expectedRevision)) {
      return { outcome: 'conflict' };
    }
    // Deleting a key that is not there changes nothing.
    const effective = writes.filter(({ value, expectedRevision }) => value || expectedRevision !== 0);
    const revision = this.revision + effective.length;
    for (const { key, value, ttlSeconds } of effective) {
      const head = this.#head(key);
      const previous = head?.position ?? 0;
      if (head?.revision) this.ended.push(previous);
      const expiresAt = value && ttlSeconds ? Math.ceil(this.#now + ttlSeconds * 1000) : 0;
      const record = { position: ++this.revision, revision, previous, expiresAt, key, value };
      this.records.push(record);
      this.#written.set(key, headOf(record));
    }
    return { outcome: 'committed', revision };
  }

  #head(key: string): Head | undefined {
    return this.#written.get(key) ?? this.#index.get(key);
  }
}
