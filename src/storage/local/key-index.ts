import { lowerBound } from '../../base/runtime/lower-bound.ts';
import type { JournalRecord } from './journal.ts';

/** A key's newest record. A deleted key keeps one until its deletion is compacted. */
export interface Head {
  readonly position: number;
  /** 0 when the key is deleted. */
  readonly revision: number;
}

const SURROGATE = /[\ud800-\udfff]/;
const MIN_UNSORTED_KEYS = 1000;

/** UTF-8 byte order. It differs from JavaScript's own only where a character takes two code units. */
function compareKeys(a: string, b: string): number {
  if (SURROGATE.test(a) || SURROGATE.test(b)) return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return a < b ? -1 : Number(a > b);
}

export const headOf = ({ position, revision, value }: JournalRecord): Head => ({ position, revision: value ? revision : 0 });

/** Nearly every head is a write that was a commit of its own. One number says all of that, and needs no object. */
type Packed = number | Head;

const unpack = (head: Packed): Head => (typeof head === 'number' ? { position: head, revision: head } : head);

/** Finds each key's newest record. Writes are common and ranges rare, so keys are sorted only when a range asks. */
export class KeyIndex {
  readonly #heads = new Map<string, Packed>();
  /** May hold keys that have gone. Undefined when it would be cheaper to begin again. */
  #sorted: string[] | undefined;
  #unsorted: string[] = [];

  get(key: string): Head | undefined {
    const head = this.#heads.get(key);
    return head === undefined ? undefined : unpack(head);
  }

  add(record: JournalRecord): void {
    const sizeBefore = this.#heads.size;
    this.#heads.set(record.key, record.value && record.position === record.revision ? record.position : headOf(record));
    if (this.#sorted === undefined || this.#heads.size === sizeBefore) return;
    if (this.#unsorted.push(record.key) > Math.max(MIN_UNSORTED_KEYS, sizeBefore)) {
      this.#sorted = undefined;
      this.#unsorted = [];
    }
  }

  /** Drops a deleted key, unless it has been written since. */
  forget({ key, position }: JournalRecord): void {
    if (this.get(key)?.position === position) this.#heads.delete(key);
  }

  /** The heads of the keys that begin with `prefix`, from `from` on, in order. */
  *scan(prefix: string, from: string): Generator<Head> {
    const keys = this.#sortedKeys();
    const first = compareKeys(from, prefix) > 0 ? from : prefix;
    for (let at = lowerBound(keys, (key) => compareKeys(key, first) < 0); ; at++) {
      const key = keys[at];
      if (!key?.startsWith(prefix)) return;
      const head = this.get(key);
      if (head) yield head;
    }
  }

  #sortedKeys(): string[] {
    if (this.#sorted && this.#unsorted.length === 0) return this.#sorted;
    const keys = this.#sorted ? this.#sorted.concat(this.#unsorted) : [...this.#heads.keys()];
    keys.sort(keys.some((key) => SURROGATE.test(key)) ? compareKeys : undefined);
    this.#sorted = keys.filter((key, at) => key !== keys[at - 1] && this.#heads.has(key));
    this.#unsorted = [];
    return this.#sorted;
  }
}
