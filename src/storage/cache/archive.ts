// The history of one collection that has left the cache, read back from the store.
import { owned } from '../../model/codec/own-copy.ts';
import { CompactedError, type Store, type StoredValue, weighChange } from '../store.ts';
import { type CacheEvent, Entry } from './entry.ts';

/** After a restart every watcher wants nearly the same history, so what has been read is kept for a while. */
const MAX_BYTES = 48 * 1024 * 1024;

/** Every change after one revision, up to another. */
export interface Stretch {
  readonly after: number;
  readonly revision: number;
  readonly events: readonly CacheEvent[];
  readonly bytes: number;
}

export class Archive {
  readonly #store: Store;
  readonly #prefix: string;
  readonly #currentOf: (id: string) => Entry | undefined;
  /** The least recently used comes first. */
  readonly #stretches = new Set<Stretch>();
  /** One read at a time, as it often serves those who asked after it too. */
  #reading: Promise<unknown> = Promise.resolve();

  constructor(store: Store, prefix: string, currentOf: (id: string) => Entry | undefined) {
    this.#store = store;
    this.#prefix = prefix;
    this.#currentOf = currentOf;
  }

  /** A stretch that goes on from `revision`, and need not reach `upTo`. Rejects as `Store.history` does. */
  after(revision: number, upTo: number): Stretch | Promise<Stretch> {
    const known = this.#find(revision);
    if (known) return known;
    const reading = this.#reading.then(() => this.#find(revision) ?? this.#read(revision, upTo));
    this.#reading = reading.then(
      () => {},
      () => {},
    );
    return reading;
  }

  clear(): void {
    this.#stretches.clear();
  }

  #find(revision: number): Stretch | undefined {
    for (const stretch of this.#stretches) {
      if (stretch.after > revision || stretch.revision <= revision) continue;
      this.#stretches.delete(stretch);
      this.#stretches.add(stretch);
      return stretch;
    }
    return undefined;
  }

  async #read(after: number, upTo: number): Promise<Stretch> {
    const laterStarts = [...this.#stretches].map((stretch) => stretch.after).filter((start) => start > after);
    const { changes, revision } = await this.#store.history(this.#prefix, after, Math.min(upTo, ...laterStarts));
    // A change's earlier value is often the change before it, and then shares what readers work out from it.
    const newest = new Map<string, Entry>();
    const entryOf = ({ key, value, revision: written, problem }: StoredValue): Entry => {
      // As after a rotation of keys. A new list does not need this value.
      if (problem) throw new CompactedError(`an earlier value of ${key} cannot be read`);
      const id = key.slice(this.#prefix.length);
      const entry =
        [this.#currentOf(id), newest.get(id)].find((known) => known?.revision === written) ??
        new Entry(id, owned(value), written);
      newest.set(id, entry);
      return entry;
    };
    const events = changes.map((change): CacheEvent => {
      const previous = change.previous && entryOf(change.previous);
      return { revision: change.revision, current: change.current && entryOf(change.current), previous };
    });
    const stretch = { after, revision, events, bytes: changes.reduce((sum, change) => sum + weighChange(change), 0) };
    let bytes = [...this.#stretches].reduce((sum, other) => sum + other.bytes, stretch.bytes);
    for (const oldest of this.#stretches) {
      if (bytes <= MAX_BYTES) break;
      this.#stretches.delete(oldest);
      bytes -= oldest.bytes;
    }
    this.#stretches.add(stretch);
    return stretch;
  }
}
