import { decodeRecord, RECORD_LAYOUT, valueStartOf } from '../embedded/format.ts';
import type { JournalRecord } from '../local/journal.ts';
import type { StoredValue } from '../store.ts';

/** What can still be had from a folder or a snapshot that is damaged. */
export interface Survey {
  /** No client is known to have seen a later revision. */
  readonly revision: number;
  /** The keys whose newest value is sound. The values are empty unless they were asked for. */
  readonly sound: readonly StoredValue[];
  /** The keys whose newest value is damaged or lost. No older value stands in for it. */
  readonly lostKeys: readonly string[];
  /** Sentences on what else is wrong, or cannot be known. */
  readonly notes: readonly string[];
}

export const NO_VALUE = Buffer.alloc(0);

/** More than the frame, the fields and the key of any record take. */
const HEAD_BYTES = 1024;

/** Whose record these damaged bytes were, as far as they tell. `start` is where the record begins in them. */
export function guessRecord(bytes: Buffer, start: number, isIntact: (bytes: Buffer) => boolean): JournalRecord | undefined {
  const copy = Buffer.from(bytes);
  const decode = (): JournalRecord | undefined => {
    const record = valueStartOf(copy, start) === undefined ? undefined : decodeRecord(0, copy, start);
    return record?.key.startsWith('/') && record.key.length < HEAD_BYTES ? record : undefined;
  };
  // One flipped bit in the key would name the wrong one, so each is tried against the checksum.
  const headEnd = Math.min(copy.length, start + RECORD_LAYOUT.key + (decode()?.key.length ?? 0));
  for (let bit = 0; bit < headEnd * 8; bit++) {
    const flip = (): number => copy.writeUInt8(copy.readUInt8(bit >> 3) ^ (1 << (bit & 7)), bit >> 3);
    flip();
    if (isIntact(copy)) break;
    flip();
  }
  return decode();
}
