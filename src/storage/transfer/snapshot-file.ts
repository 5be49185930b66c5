// A snapshot is a line of JSON, then records that each follow their length, then a zero length and the SHA-256 of all before.
import { createHash, randomUUID } from 'node:crypto';
import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { crc32 } from '../../base/crc32.ts';
import { ConfigurationError } from '../../base/errors.ts';
import { syncFolder } from '../embedded/folder.ts';
import { decodeRecord, encodeRecord, RECORD_LAYOUT } from '../embedded/format.ts';
import { storedValueOf } from '../local/journal.ts';
import type { StoredValue } from '../store.ts';
import { revisionAboveAllSeen, type Source, type Target } from './transfer.ts';

const SIGNATURE = 'pinnace-snapshot';
const FORMAT = 1;
const MAX_HEADER_BYTES = 200;
export const LENGTH_BYTES = 4;
export const DIGEST_BYTES = 32;

interface Header {
  readonly kind: string;
  readonly format: number;
  readonly revision: number;
  readonly savedAt: number;
}

/** A snapshot has no use for a record's `previous`. Its place holds the record's number and checksum, which only a salvage needs. */
const [ORDINAL, CHECKSUM, AFTER_CHECKSUM] = [0, 4, 8].map((offset) => RECORD_LAYOUT.previous + offset) as [
  number,
  number,
  number,
];

const checksumFor = (record: Buffer): number => crc32(record.subarray(AFTER_CHECKSUM), crc32(record.subarray(0, CHECKSUM)));

export const ordinalOf = (record: Buffer): number => record.readUInt32BE(ORDINAL);
export const hasRightChecksum = (record: Buffer): boolean =>
  record.length > RECORD_LAYOUT.key && record.readUInt32BE(CHECKSUM) === checksumFor(record);

function encode({ expiresAt = 0, ...stored }: StoredValue, ordinal: number): Buffer {
  const record = encodeRecord({ ...stored, expiresAt, position: 0, previous: 0 });
  record.writeUInt32BE(ordinal, ORDINAL);
  record.writeUInt32BE(checksumFor(record), CHECKSUM);
  return record;
}

/** The file is a snapshot, or was one, but cannot be trusted. */
export class DamagedSnapshot extends ConfigurationError {}

function lengthOf(bytes: number): Buffer {
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32BE(bytes);
  return length;
}

export async function snapshotTarget(path: string, revision: number, now: number): Promise<Target> {
  if (existsSync(path)) throw new ConfigurationError(`${path} already exists: choose another name`);
  const partial = `${path}.${randomUUID().slice(0, 8)}.partial`;
  const file = await open(partial, 'wx', 0o600);
  const hash = createHash('sha256');
  const header: Header = { kind: SIGNATURE, format: FORMAT, revision, savedAt: now };
  let pending: Buffer[] = [Buffer.from(`${JSON.stringify(header)}\n`)];
  let count = 0;

  function append(pieces: Buffer[]): Promise<void> {
    const bytes = Buffer.concat([...pending, ...pieces]);
    pending = [];
    hash.update(bytes);
    return file.appendFile(bytes);
  }

  return {
    write(values: readonly StoredValue[]): Promise<void> {
      const records = values.map((stored) => encode(stored, ++count));
      return append(records.flatMap((record) => [lengthOf(record.length), record]));
    },
    async finish(): Promise<number> {
      await append([lengthOf(0)]);
      await file.appendFile(hash.digest());
      await file.sync();
      await rename(partial, path);
      syncFolder(dirname(path));
      return revision;
    },
    async close(): Promise<void> {
      await file.close();
      await rm(partial, { force: true });
    },
  };
}

export function snapshotSource(path: string, now: number): Source {
  const descriptor = openSync(path, 'r');
  try {
    const { header, length } = readHeader(descriptor, path);
    const cursor = { position: 0 };
    return {
      revision: revisionAboveAllSeen(header.revision, Math.max(now, header.savedAt)),
      values: () => readRecords(descriptor, path, length, cursor),
      shareRead: () => cursor.position / fstatSync(descriptor).size,
      close: async () => closeSync(descriptor),
    };
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
}

function readHeader(descriptor: number, path: string): { header: Header; length: number } {
  const start = Buffer.alloc(MAX_HEADER_BYTES);
  readSync(descriptor, start, { position: 0 });
  const line = /^\{"kind":"pinnace-snapshot"(,"\w+":(0|[1-9]\d*))+\}\n/.exec(start.toString('latin1'))?.[0];
  if (!line) throw new DamagedSnapshot(`${path} is not a snapshot that "pinnace snapshot save" wrote, or its start is damaged`);
  const header = JSON.parse(line) as Header;
  if (header.format !== FORMAT) {
    throw new ConfigurationError(
      `${path} has format ${header.format}, and this release reads format ${FORMAT}: use a newer Pinnace`,
    );
  }
  if (![header.revision, header.savedAt].every(Number.isSafeInteger))
    throw new DamagedSnapshot(`the start of ${path} is damaged`);
  return { header, length: line.length };
}

function* readRecords(
  descriptor: number,
  path: string,
  headerLength: number,
  cursor: { position: number },
): Generator<StoredValue> {
  const damaged = (): Error =>
    new DamagedSnapshot(`${path} is damaged or cut short: use another copy, or see what is lost with "pinnace verify ${path}"`);
  const digestStart = fstatSync(descriptor).size - DIGEST_BYTES;
  const hash = createHash('sha256');
  let position = 0;

  function take(length: number): Buffer {
    if (position + length > digestStart) throw damaged();
    const bytes = Buffer.allocUnsafe(length);
    if (readSync(descriptor, bytes, { position }) < length) throw damaged();
    position += length;
    hash.update(bytes);
    return bytes;
  }

  function decode(bytes: Buffer): StoredValue {
    try {
      return storedValueOf(decodeRecord(0, bytes));
    } catch {
      throw damaged();
    }
  }

  take(headerLength);
  for (let length = take(LENGTH_BYTES).readUInt32BE(); length > 0; length = take(LENGTH_BYTES).readUInt32BE()) {
    const record = take(length);
    cursor.position = position;
    yield decode(record);
  }
  const digest = Buffer.alloc(DIGEST_BYTES);
  readSync(descriptor, digest, { position });
  if (position !== digestStart || !digest.equals(hash.digest())) throw damaged();
}
