import { chmodSync, closeSync, fsyncSync, mkdirSync, openSync, readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Logger } from '../../runtime/logger.ts';
import { openDatabase } from './lmdb.ts';

const LOCK_FILE = 'owner.mdb';
const PRIVATE = 0o700;

/** Makes the folder if need be, and keeps every other server out of it until the returned function is called. */
export async function claimFolder(directory: string, log: Logger): Promise<() => Promise<void>> {
  makePrivate(directory, log);
  // Node has no file locks, but LMDB's table of readers rests on them: the kernel drops a reader's entry when its process
  // dies, and the table is shared across containers. The owner is the only reader of an empty database.
  const database = openDatabase(join(directory, LOCK_FILE));
  const claim = database.useReadTransaction();
  async function release(): Promise<void> {
    claim.done();
    await database.close();
  }
  const readers = database.readerList().match(/^ *\d+ /gm) ?? [];
  if (readers.length === 1) return release;
  await release();
  throw new Error(`the folder is in use by another Pinnace (process ${Number(readers[0])}): stop it, or choose another folder`);
}

function makePrivate(directory: string, log: Logger): void {
  const firstMade = mkdirSync(directory, { recursive: true, mode: PRIVATE });
  if (firstMade) syncFolder(dirname(firstMade));
  const { mode, uid } = statSync(directory);
  if ((mode & 0o077) === 0) return;
  // A folder that holds other things, or is someone else's, may be open to others for a reason.
  if (uid === process.getuid?.() && readdirSync(directory).length === 0) chmodSync(directory, PRIVATE);
  else log.warn('Other users can list the data folder, though not read the store. Close it with chmod 700', { directory });
}

/** Makes the folder's list of names durable. */
export function syncFolder(directory: string): void {
  const descriptor = openSync(directory, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
