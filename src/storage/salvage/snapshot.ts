import { readFileSync } from 'node:fs';
import { decodeRecord, RECORD_LAYOUT, valueStartOf } from '../embedded/format.ts';
import { storedValueOf } from '../local/journal.ts';
import type { StoredValue } from '../store.ts';
import { DIGEST_BYTES, hasRightChecksum, LENGTH_BYTES, ordinalOf } from '../transfer/snapshot-file.ts';
import { guessRecord, type Survey } from './survey.ts';

const KEY_START = Buffer.from('/registry/');
/** From a record's length to its key. */
const LEAD_BYTES = LENGTH_BYTES + RECORD_LAYOUT.key;

/** Goes from record to record, and finds the next one after damage by the start of its key. */
export function surveySnapshot(path: string): Survey {
  const file = readFileSync(path);
  const sound: StoredValue[] = [];
  const named = new Set<string>();
  let [revision, lastOrdinal, reached] = [0, 0, file.indexOf('\n') + 1];
  for (let at = reached; at >= 0 && at + LEAD_BYTES <= file.length; ) {
    const start = at + LENGTH_BYTES;
    const bytes = file.subarray(start, start + file.readUInt32BE(at));
    if (valueStartOf(bytes) !== undefined && hasRightChecksum(bytes) && ordinalOf(bytes) > lastOrdinal) {
      const stored = storedValueOf(decodeRecord(0, bytes));
      sound.push(stored);
      [revision, lastOrdinal] = [Math.max(revision, stored.revision), ordinalOf(bytes)];
      at = reached = start + bytes.length;
      continue;
    }
    const guessed = guessRecord(bytes, 0, hasRightChecksum) ?? guessRecord(file.subarray(start, start + 1024), 0, () => false);
    // What only looks like a record has no place in the count, which is the upper half of its `previous`.
    if (guessed && guessed.previous / 2 ** 32 >= lastOrdinal + 1) {
      named.add(guessed.key);
      reached = start + bytes.length;
    }
    const next = file.indexOf(KEY_START, at + LEAD_BYTES + 1);
    at = next < 0 ? -1 : next - LEAD_BYTES;
  }
  if (sound.length === 0) {
    const note = 'No record has a right checksum. Snapshots of data folder format 1 have only the one for the whole file';
    return { revision, sound, lostKeys: [], notes: [note] };
  }
  for (const { key } of sound) named.delete(key);
  const notes: string[] = [];
  const unnamed = lastOrdinal - sound.length - named.size;
  if (unnamed > 0) notes.push(`${unnamed} more keys are lost whose names cannot be read`);
  if (reached + LENGTH_BYTES + DIGEST_BYTES !== file.length)
    notes.push('Its end is damaged or missing, so an unknown number of keys may be lost');
  return { revision, sound, lostKeys: [...named].sort(), notes };
}
