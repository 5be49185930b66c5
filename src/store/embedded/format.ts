// The bytes on disk, as docs/storage.md describes them. Any change needs a new FORMAT_VERSION and a reader for the old one.
import type { JournalRecord } from '../local/journal.ts';

export const FORMAT_VERSION = 1;
export const STORE_FILE = 'store.mdb';

/** Position 0 holds the header, as JSON. Every other position holds a record. */
export const HEADER_POSITION = 0;

export interface Header {
  readonly format: number;
  readonly compacted: number;
}

const [KIND, REVISION, PREVIOUS, EXPIRES_AT, KEY_LENGTH, KEY] = [0, 1, 9, 17, 25, 29];
const [WRITE, DELETION] = [1, 2];
const WORD = 2 ** 32;

function writeUint64(value: number, target: Buffer, offset: number): number {
  target.writeUInt32BE(Math.floor(value / WORD), offset);
  return target.writeUInt32BE(value % WORD, offset + 4);
}

const readUint64 = (source: Buffer, offset: number): number =>
  source.readUInt32BE(offset) * WORD + source.readUInt32BE(offset + 4);

export const positionEncoder = { writeKey: writeUint64, readKey: readUint64 };

export function encodeRecord({ revision, previous, expiresAt, key, value }: JournalRecord): Buffer {
  const keyLength = Buffer.byteLength(key);
  const bytes = Buffer.allocUnsafe(KEY + keyLength + (value?.length ?? 0));
  bytes[KIND] = value ? WRITE : DELETION;
  writeUint64(revision, bytes, REVISION);
  writeUint64(previous, bytes, PREVIOUS);
  writeUint64(expiresAt, bytes, EXPIRES_AT);
  bytes.writeUInt32BE(keyLength, KEY_LENGTH);
  bytes.write(key, KEY);
  value?.copy(bytes, KEY + keyLength);
  return bytes;
}

export const previousOf = (record: Buffer): number => readUint64(record, PREVIOUS);

/** The record's value is a view of `bytes`. */
export function decodeRecord(position: number, bytes: Buffer): JournalRecord {
  const kind = bytes[KIND];
  const valueStart = bytes.length < KEY ? Number.POSITIVE_INFINITY : KEY + bytes.readUInt32BE(KEY_LENGTH);
  if ((kind !== WRITE && kind !== DELETION) || valueStart > bytes.length) {
    throw new Error(`The store is damaged: record ${position} cannot be read. Restore it from a snapshot`);
  }
  return {
    position,
    revision: readUint64(bytes, REVISION),
    previous: readUint64(bytes, PREVIOUS),
    expiresAt: readUint64(bytes, EXPIRES_AT),
    key: bytes.toString('utf8', KEY, valueStart),
    value: kind === WRITE ? bytes.subarray(valueStart) : undefined,
  };
}
