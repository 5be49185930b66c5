// Which values of the embedded store are held in memory too. The rest are read from its file, whose pages the kernel keeps
// or drops as it sees fit.
import { Bag } from '../../base/runtime/bag.ts';
import { owned } from '../../model/codec/own-copy.ts';
import { HELD_BYTES, SMALL_VALUE_BYTES } from '../store.ts';
import type { Entry } from './entry.ts';

/** A value is held again when it is fetched twice within this many fetches, which a pass over many values never does. */
const REUSE_FETCHES = 1000;
/** Counts stay small integers, which V8 stores in place. */
const MAX_FETCHES = 2 ** 30;

export class Residence {
  heldBytes = 0;
  limitBytes = HELD_BYTES;
  /** How often the file has been read. */
  fetches = 0;
  readonly #peek: (key: string, revision: number) => Buffer;
  readonly #held = new Bag<Entry>();
  #hand = 0;
  /** One reader asks for the same bytes several times in a row. */
  #last: Entry | undefined;
  #lastBytes: Buffer | undefined;

  constructor(peek: (key: string, revision: number) => Buffer) {
    this.#peek = peek;
  }

  /** What `admit` needs, for the entries of one collection. */
  fetcherFor(prefix: string): (entry: Entry) => Buffer {
    return (entry) => (entry === this.#last ? (this.#lastBytes as Buffer) : this.#fetch(prefix, entry));
  }

  /** Takes charge of an entry that has become current. It may have come with only the start of its bytes. */
  admit(entry: Entry, fetch: Entry['fetch']): void {
    if (entry.size <= SMALL_VALUE_BYTES) return;
    entry.fetch = fetch;
    if (entry.held?.length === entry.size) this.#hold(entry, entry.held);
    else this.#letGo(entry);
  }

  /** An entry that is no longer current keeps its bytes, since the store will compact them while it may still be read. */
  retire(entry: Entry): void {
    if (this.#held.delete(entry)) this.heldBytes -= entry.size;
    try {
      entry.held ??= owned(entry.bytes);
    } catch {
      // The store has reported its damage, and whoever reads this entry is told too.
    }
  }

  #fetch(prefix: string, entry: Entry): Buffer {
    const bytes = this.#peek(prefix + entry.id, entry.revision);
    const count = ++this.fetches % MAX_FETCHES;
    if (entry.isCurrent && entry.use > 0 && Math.abs(count - entry.use) <= REUSE_FETCHES) {
      const own = owned(bytes);
      this.#hold(entry, own);
      return own;
    }
    entry.use = count;
    this.#last = entry;
    this.#lastBytes = bytes;
    return bytes;
  }

  /** Makes room as a clock does: the hand passes over a value that has been read since it last came by. */
  #hold(entry: Entry, bytes: Buffer): void {
    while (this.heldBytes + entry.size > this.limitBytes && this.#held.size > 0) {
      this.#hand = (this.#hand + 1) % this.#held.size;
      const other = this.#held.at(this.#hand);
      if (other.use === 1) other.use = 0;
      else {
        this.#held.delete(other);
        this.heldBytes -= other.size;
        this.#letGo(other);
      }
    }
    entry.held = bytes;
    entry.use = 1;
    this.#held.add(entry);
    this.heldBytes += entry.size;
  }

  #letGo(entry: Entry): void {
    entry.held = undefined;
    entry.use = 0;
  }
}
