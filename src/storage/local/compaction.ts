import { type Clock, every } from '../../base/runtime/clock.ts';
import type { Journal, JournalRecord } from './journal.ts';

/** About how much history one flush works through, so that commits never wait long behind compaction. */
const PIECE_RECORDS = 1000;
const PIECE_BYTES = 4 << 20;

/**
 * A period also ends early, after many bytes of rewrites and deletions. That bounds history at any rate of writing. A young one may take
 * more, so that one busy object does not end the history of clients that are only seconds behind.
 */
const PERIOD_BYTES = 64 << 20;
const YOUNG_PERIOD_BYTES = 256 << 20;
const YOUNG_MS = 60_000;
const RECORD_OVERHEAD_BYTES = 128;

interface CompactionPiece {
  readonly compacted: number;
  /** The positions that no read from `compacted` on can need. */
  readonly removed: readonly number[];
  readonly deletions: readonly JournalRecord[];
}

/** The next piece of the work of moving the oldest readable revision towards `target`. */
export function planCompaction(journal: Journal, from: number, target: number): CompactionPiece {
  const removed: number[] = [];
  const deletions: JournalRecord[] = [];
  let compacted = from;
  for (let position = from + 1, bytes = 0; compacted < Math.min(target, from + PIECE_RECORDS); position++) {
    const record = journal.read(position);
    if (!record) throw new Error(`The store is damaged: record ${position} is missing`);
    if (record.previous !== 0) removed.push(record.previous);
    if (!record.value) {
      removed.push(position);
      deletions.push(record);
    }
    bytes += record.value?.length ?? 0;
    if (position !== record.revision) continue;
    compacted = position;
    if (bytes >= PIECE_BYTES) break;
  }
  return { compacted, removed, deletions };
}

/** About what these records leave for compaction to remove. A rewrite is taken to be as large as what it replaces. */
export function weighHistory(journal: Journal, records: readonly JournalRecord[]): number {
  let bytes = 0;
  for (const { key, value, previous } of records) {
    if (previous !== 0) bytes += RECORD_OVERHEAD_BYTES + key.length + ((value ?? journal.read(previous)?.value)?.length ?? 0);
  }
  return bytes;
}

/** At the end of each period, asks to forget what came before its beginning. So history lasts one to two periods. */
export class CompactionSchedule {
  readonly #compact: (revision: number) => void;
  readonly #clock: Clock;
  readonly #isEnabled: boolean;
  readonly stop: () => void;
  #periodBegan: number;
  #periodBeganAt: number;
  #revision: number;
  #rewrittenBytes = 0;

  constructor(clock: Clock, intervalMs: number, revision: number, compact: (revision: number) => void) {
    this.#compact = compact;
    this.#clock = clock;
    this.#periodBeganAt = clock.now();
    this.#periodBegan = this.#revision = revision;
    this.#isEnabled = intervalMs > 0;
    this.stop = this.#isEnabled ? every(clock, intervalMs, () => this.#endPeriod()) : (): void => {};
  }

  /** Takes note of a flush, and of what `weighHistory` said of it. */
  count(revision: number, historyBytes: number): void {
    this.#revision = revision;
    this.#rewrittenBytes += historyBytes;
    if (!this.#isEnabled || this.#rewrittenBytes <= PERIOD_BYTES) return;
    if (this.#rewrittenBytes > YOUNG_PERIOD_BYTES || this.#clock.now() - this.#periodBeganAt >= YOUNG_MS) this.#endPeriod();
  }

  #endPeriod(): void {
    this.#compact(this.#periodBegan);
    this.#periodBegan = this.#revision;
    this.#periodBeganAt = this.#clock.now();
    this.#rewrittenBytes = 0;
  }
}
