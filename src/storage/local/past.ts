import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import { prefixOf } from '../keys.ts';
import { PAST_PART_BYTES, type Past, type PastChange, weighChange } from '../store.ts';
import { type Journal, type JournalRecord, storedValueOf } from './journal.ts';

const BLOCK_POSITIONS = 1024;

/** Reads the history of one resource from a journal, in which all resources are mixed. */
export class PastReader {
  readonly #journal: Journal;
  /** The resource of each record that has been met, in blocks. After a restart every resource is asked for in turn. */
  readonly #blocks = new Map<number, (string | undefined)[]>();
  /** One string for each resource. */
  readonly #prefixes = new Map<string, string>();

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  /** `requireReadable` throws once `after` has been compacted, which may happen at any pause. */
  async read(prefix: string, after: number, upTo: number, requireReadable: () => void): Promise<Past> {
    const changes: PastChange[] = [];
    let bytes = 0;
    requireReadable();
    for (let position = after + 1; position <= upTo; position++) {
      const block = this.#blockOf(position);
      const slot = position % BLOCK_POSITIONS;
      if ((block[slot] ?? prefix) !== prefix) continue;
      if (shouldYield()) {
        await nextTurn();
        requireReadable();
      }
      const record = this.#journal.read(position) as JournalRecord;
      block[slot] ??= this.#intern(prefixOf(record.key));
      // `upTo` may lie inside a commit, which then comes after it.
      if (block[slot] !== prefix || record.revision > upTo) continue;
      const change = this.#changeOf(record);
      changes.push(change);
      bytes += weighChange(change);
      if (bytes >= PAST_PART_BYTES && position === record.revision) return { changes, revision: position };
    }
    return { changes, revision: upTo };
  }

  forgetUpTo(position: number): void {
    for (const number of this.#blocks.keys()) if ((number + 1) * BLOCK_POSITIONS <= position) this.#blocks.delete(number);
    if (this.#blocks.size === 0) this.#prefixes.clear();
  }

  #changeOf(record: JournalRecord): PastChange {
    const before = record.previous === 0 ? undefined : this.#journal.read(record.previous);
    const { key, revision } = record;
    return { key, revision, current: record.value && storedValueOf(record), previous: before?.value && storedValueOf(before) };
  }

  #blockOf(position: number): (string | undefined)[] {
    const number = Math.floor(position / BLOCK_POSITIONS);
    let block = this.#blocks.get(number);
    if (!block) {
      block = new Array(BLOCK_POSITIONS);
      this.#blocks.set(number, block);
    }
    return block;
  }

  #intern(prefix: string): string {
    if (!this.#prefixes.has(prefix)) this.#prefixes.set(prefix, prefix);
    return this.#prefixes.get(prefix) as string;
  }
}
