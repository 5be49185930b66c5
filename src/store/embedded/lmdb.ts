import { createRequire } from 'node:module';
import type * as Lmdb from 'lmdb';
import { FORMAT_VERSION, HEADER_POSITION, type Header, positionEncoder } from './format.ts';

export type Database = Lmdb.RootDatabase<Buffer, number>;

/** Address space only. LMDB maps more when the file outgrows it. */
const INITIAL_MAP_BYTES = 16 * 2 ** 30;

export function openDatabase(path: string, { readOnly = false } = {}): Database {
  // The package's CommonJS build is one file, and loads in half the time of its modules.
  const { open } = createRequire(import.meta.url)('lmdb') as typeof Lmdb;
  const options = {
    path,
    readOnly,
    noSubdir: true,
    permissionsMode: 0o600,
    mapSize: INITIAL_MAP_BYTES,
    encoding: 'binary' as const,
    keyEncoder: positionEncoder,
    // A write's promise must not resolve before its flush.
    overlappingSync: false,
    // The store makes its own batches, and each should begin at once.
    eventTurnBatching: false,
    txnStartThreshold: -1,
  };
  return open(options);
}

/** Undefined for a file that has never been written. Refuses a format that this release does not know. */
export function readHeader(database: Database, path: string, transaction?: Lmdb.Transaction): Header | undefined {
  const bytes = database.get(HEADER_POSITION, { transaction });
  if (!bytes) return undefined;
  const header = JSON.parse(bytes.toString()) as Header;
  if (header.format !== FORMAT_VERSION) {
    throw new Error(`${path} has format ${header.format}, and this release reads format ${FORMAT_VERSION}: use a newer Pinnace`);
  }
  return header;
}

export const encodeHeader = (compacted: number): Buffer => Buffer.from(JSON.stringify({ format: FORMAT_VERSION, compacted }));

/** The store's revision: its last record's, unless that was a deletion that has been compacted away. */
export function readRevision(database: Database, { compacted }: Header, transaction?: Lmdb.Transaction): number {
  const [last = 0] = database.getKeys({ start: Number.MAX_SAFE_INTEGER, reverse: true, limit: 1, transaction });
  return Math.max(last, compacted);
}
