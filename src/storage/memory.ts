import type { Journal, JournalBounds, JournalRecord, JournalUpdate } from './local/journal.ts';
import { LocalStore, type LocalStoreOptions } from './local/local-store.ts';
import type { Range, Store } from './store.ts';

type Contents = Pick<Range, 'revision' | 'values'>;

export interface MemoryStoreOptions extends LocalStoreOptions {
  /** What the store begins with, and no history. The buffers are shared, not copied. */
  readonly initial?: Contents;
}

/** A store that lasts as long as the process. */
export function createMemoryStore(options: MemoryStoreOptions): Store {
  return new LocalStore(new MemoryJournal(options.initial ?? { revision: 1, values: [] }), options);
}

class MemoryJournal implements Journal {
  readonly bounds: JournalBounds;
  readonly isOnDisk = false;
  readonly #records = new Map<number, JournalRecord>();

  constructor({ revision, values }: Contents) {
    this.bounds = { revision, compacted: revision };
    // Initial values can share a revision, so they take positions that no commit ever will.
    for (const [at, { key, value, revision, expiresAt = 0 }] of values.entries()) {
      const position = -1 - at;
      this.#records.set(position, { position, revision, previous: 0, expiresAt, key, value });
    }
  }

  replay(visit: (record: JournalRecord) => void): void {
    for (const record of this.#records.values()) visit(record);
  }

  read(position: number): JournalRecord | undefined {
    return this.#records.get(position);
  }

  async apply({ added, removed }: JournalUpdate): Promise<void> {
    for (const position of removed) this.#records.delete(position);
    for (const record of added) this.#records.set(record.position, record);
  }

  sizeBytes(): number {
    return 0;
  }

  async checkHealth(): Promise<void> {}

  async close(): Promise<void> {
    this.#records.clear();
  }
}
