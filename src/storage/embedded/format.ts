// The bytes of the data folder, as docs/storage.md describes them. Any change needs a new FORMAT and a reader for the old one.
import { crc32 } from '../../base/crc32.ts';
import type { JournalRecord } from '../local/journal.ts';

export const FORMAT = 2;
export const STORE_FILE = 'store.mdb';

/** Position 0 names the format, as JSON. A release that does not know the format refuses the file by it. */
export const HEADER_POSITION = 0;
export const HEADER = Buffer.from(JSON.stringify({ format: FORMAT }));

/** Each record repeats the `previous` of the one this far before it, which is more than a page holds. */
export const ECHO_DISTANCE = 64;

/** What is wrong with stored bytes. Whoever shows it adds the way out. */
export class Damage extends Error {}

const WORD = 2 ** 32;

function writeUint64(value: number, target: Buffer, offset: number): number {
  target.writeUInt32BE(Math.floor(value / WORD), offset);
  return target.writeUInt32BE(value % WORD, offset + 4);
}

/** Buffer's own methods check their arguments, which at start, before V8 has optimized them, costs more than the reading. */
const readUint32 = (source: Buffer, at: number): number =>
  (((source[at] as number) << 24) |
    ((source[at + 1] as number) << 16) |
    ((source[at + 2] as number) << 8) |
    (source[at + 3] as number)) >>>
  0;

export const readUint64 = (source: Buffer, at: number): number => readUint32(source, at) * WORD + readUint32(source, at + 4);

export const positionEncoder = { writeKey: writeUint64, readKey: readUint64 };

// A record. Format 1 and snapshots hold it bare, and format 2 in a frame.

const [KIND, REVISION, PREVIOUS, EXPIRES_AT, KEY_LENGTH, KEY] = [0, 1, 9, 17, 25, 29];
const [WRITE, DELETION, SEAL] = [1, 2, 3];
export const RECORD_LAYOUT = { previous: PREVIOUS, key: KEY };

/** The first `room` bytes are left for the caller to fill. */
export function encodeRecord({ revision, previous, expiresAt, key, value }: JournalRecord, room = 0): Buffer {
  const keyLength = Buffer.byteLength(key);
  const bytes = Buffer.allocUnsafe(room + KEY + keyLength + (value?.length ?? 0));
  bytes[room + KIND] = value ? WRITE : DELETION;
  writeUint64(revision, bytes, room + REVISION);
  writeUint64(previous, bytes, room + PREVIOUS);
  writeUint64(expiresAt, bytes, room + EXPIRES_AT);
  bytes.writeUInt32BE(keyLength, room + KEY_LENGTH);
  bytes.write(key, room + KEY);
  if (value) bytes.set(value, room + KEY + keyLength);
  return bytes;
}

/** Where the value of the record at `start` begins. Undefined for bytes that are no record. */
export function valueStartOf(bytes: Buffer, start = 0): number | undefined {
  if (bytes.length < start + KEY || (bytes[start] !== WRITE && bytes[start] !== DELETION)) return undefined;
  const valueStart = start + KEY + readUint32(bytes, start + KEY_LENGTH);
  return valueStart <= bytes.length ? valueStart : undefined;
}

export const previousOf = (bytes: Buffer, start = 0): number => readUint64(bytes, start + PREVIOUS);
export const isWrite = (bytes: Buffer, start = 0): boolean => bytes[start + KIND] === WRITE;

/** The record's value is a view of `bytes`. */
export function decodeRecord(position: number, bytes: Buffer, start = 0): JournalRecord {
  const valueStart = valueStartOf(bytes, start);
  if (valueStart === undefined) throw new Damage(`record ${position} cannot be read`);
  return {
    position,
    revision: readUint64(bytes, start + REVISION),
    previous: previousOf(bytes, start),
    expiresAt: readUint64(bytes, start + EXPIRES_AT),
    key: bytes.toString('utf8', start + KEY, valueStart),
    value: isWrite(bytes, start) ? bytes.subarray(valueStart) : undefined,
  };
}

// A frame: a checksum of all that follows it, the position, and the echo.

const [POSITION, ECHO] = [4, 12];
export const FRAME_BYTES = 20;

/** Checksums start from the store's id, so that a page of another store does not pass. */
export const saltOf = (storeId: string): number => crc32(storeId);

/** A plain view costs half as much to make as `subarray`, and a start makes one for each record. */
const checksumFor = ({ buffer, byteOffset, length }: Buffer, salt: number): number =>
  crc32(new Uint8Array(buffer, byteOffset + POSITION, length - POSITION), salt);

function frame(bytes: Buffer, position: number, echo: number, salt: number): Buffer {
  writeUint64(position, bytes, POSITION);
  writeUint64(echo, bytes, ECHO);
  bytes.writeUInt32BE(checksumFor(bytes, salt));
  return bytes;
}

export const frameRecord = (record: JournalRecord, echo: number, salt: number): Buffer =>
  frame(encodeRecord(record, FRAME_BYTES), record.position, echo, salt);

export const checksumOf = (framed: Buffer): number => readUint32(framed, 0);
export const positionOf = (framed: Buffer): number => readUint64(framed, POSITION);
export const echoOf = (framed: Buffer): number => readUint64(framed, ECHO);

/** Whether these are the very bytes that this store wrote at this position. */
export const isIntact = (framed: Buffer, position: number, salt: number): boolean =>
  framed.length > FRAME_BYTES && positionOf(framed) === position && checksumOf(framed) === checksumFor(framed, salt);

/** The last entry of a store, one position after its revision. Each commit writes it anew. */
export interface Seal {
  /** 16 hexadecimal digits. */
  readonly storeId: string;
  readonly revision: number;
  readonly compacted: number;
  /** How many keys exist. */
  readonly keys: number;
  /** Of the positions of their newest records: see `addToDigest`. */
  readonly digest: number;
}

const [STORE_ID, COMPACTED, KEYS, DIGEST, SEAL_END] = [21, 29, 37, 45, 49];

export function encodeSeal({ storeId, revision, compacted, keys, digest }: Seal, salt: number): Buffer {
  const bytes = Buffer.allocUnsafe(SEAL_END);
  bytes[FRAME_BYTES] = SEAL;
  bytes.write(storeId, STORE_ID, 'hex');
  writeUint64(compacted, bytes, COMPACTED);
  writeUint64(keys, bytes, KEYS);
  bytes.writeUInt32BE(digest, DIGEST);
  return frame(bytes, revision + 1, 0, salt);
}

/** Undefined unless the bytes are an intact seal. */
export function decodeSeal(position: number, bytes: Buffer): Seal | undefined {
  if (bytes.length !== SEAL_END || bytes[FRAME_BYTES] !== SEAL) return undefined;
  const storeId = bytes.toString('hex', STORE_ID, COMPACTED);
  if (!isIntact(bytes, position, saltOf(storeId))) return undefined;
  const [compacted, keys] = [readUint64(bytes, COMPACTED), readUint64(bytes, KEYS)];
  return { storeId, revision: position - 1, compacted, keys, digest: bytes.readUInt32BE(DIGEST) };
}

/** Adds a position to the digest of a set of them, or takes it out again. The order does not matter. */
export function addToDigest(digest: number, position: number): number {
  const mixed = Math.imul(position ^ (position >>> 16), 0x9e3779b1);
  return (digest ^ Math.imul(mixed ^ (mixed >>> 15), 0x2c1b3c6d)) >>> 0;
}
