// Whether a folder holds the store that it should.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { COPIED_DRAFT } from './draft.ts';
import { Damage, STORE_FILE } from './format.ts';
import { lockOf } from './lmdb.ts';
import { MARKER_FILE, type Marker, readMarker } from './marker.ts';
import { StoreReader } from './reader.ts';

/** Left by `pinnace migrate` in a folder whose cluster now lives in etcd. */
export const MOVED_FILE = 'moved-to-etcd';

/** The folder's files do not belong together, though each may be sound. The message is whole, with the way out. */
export class Mismatch extends Error {}

const RESTORE = 'restore a snapshot with "pinnace snapshot restore FILE --data-dir NEW-FOLDER"';
const salvage = (directory: string): string => `"pinnace salvage ${directory} --data-dir NEW-FOLDER"`;

/** One message, with the way out, for a `Damage`. Any other error stays as it is. */
export function explained(directory: string, error: unknown): unknown {
  if (!(error instanceof Damage)) return error;
  return new Error(
    `${STORE_FILE} is damaged: ${error.message}. Either ${RESTORE}, or see what is lost with "pinnace verify ${directory}" ` +
      `and keep the rest with ${salvage(directory)}`,
    { cause: error },
  );
}

function mismatch(directory: string, what: string, putBack: string): Mismatch {
  return new Mismatch(`${what}. Put ${putBack} back, or ${RESTORE}, or go on from this ${STORE_FILE} with ${salvage(directory)}`);
}

function requireNoLostStore(directory: string, marker: Marker | undefined): void {
  if (existsSync(join(directory, COPIED_DRAFT))) {
    throw new Mismatch(`a restore, salvage or move into it did not finish. Run that command again, or remove ${COPIED_DRAFT}`);
  }
  // In format 1 the lock is the only trace.
  if (marker ? marker.revision === 0 : !existsSync(join(directory, lockOf(STORE_FILE)))) return;
  throw new Mismatch(
    `${STORE_FILE} is missing, and the folder had one${marker ? `, at revision ${marker.revision}` : ''}. ` +
      `Put it back, or ${RESTORE}. To begin an empty cluster here, remove ${MARKER_FILE} and ${lockOf(STORE_FILE)}`,
  );
}

function requireSameStore(directory: string, marker: Marker | undefined, reader: StoreReader): void {
  const { seal, revision } = reader.summary;
  if (marker ? marker.revision === 0 : !seal) return;
  if (!marker) {
    throw mismatch(directory, `${MARKER_FILE} is missing, so nothing shows that the store is this folder's newest`, 'it');
  }
  const wrong = (what: string): Mismatch => mismatch(directory, `${STORE_FILE} ${what}`, 'the right file');
  if (!seal) throw wrong('has format 1, so it is older than the store that the folder had');
  if (seal.storeId !== marker.storeId)
    throw wrong(`is the store ${seal.storeId}, and the folder had the store ${marker.storeId}`);
  if (revision < marker.revision) {
    throw wrong(`is an old copy: it ends at revision ${revision}, and the folder had reached ${marker.revision}`);
  }
  const record = marker.record && reader.checksumAt(marker.revision);
  if (record !== 0 && record !== marker.record) throw wrong(`is a copy that went another way before revision ${marker.revision}`);
}

/** The folder's store, or undefined if it never had one. Throws a `Mismatch`, a `Damage` or an `UnknownFormat`. */
export function openFolder(directory: string): StoreReader | undefined {
  let marker: Marker | undefined;
  try {
    // The marker is read first, since a running server writes it last.
    marker = readMarker(directory);
  } catch (error) {
    throw error instanceof Damage ? mismatch(directory, error.message, 'it') : error;
  }
  const path = join(directory, STORE_FILE);
  if (!existsSync(path)) return void requireNoLostStore(directory, marker);
  const reader = new StoreReader(path);
  try {
    requireSameStore(directory, marker, reader);
    return reader;
  } catch (error) {
    reader.file.close();
    throw error;
  }
}
