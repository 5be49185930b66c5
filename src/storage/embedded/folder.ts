import {
  chmodSync,
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  rmSync,
  statfsSync,
  statSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import type { Logger } from '../../base/log/logger.ts';
import { Damage } from './format.ts';
import { openDatabase } from './lmdb.ts';
import { PageFile } from './pages.ts';

const LOCK_FILE = 'owner.mdb';
const PRIVATE = 0o700;
/** Linux's numbers for NFS, SMB, CIFS and SMB2. */
const NETWORK_FILE_SYSTEMS = [0x6969, 0x517b, 0xff534d42, 0xfe534d42];

/** Makes the folder if need be, and keeps every other server out of it until the returned function is called. */
export async function claimFolder(directory: string, log: Logger): Promise<() => Promise<void>> {
  makePrivate(directory, log);
  if (NETWORK_FILE_SYSTEMS.includes(statfsSync(directory).type)) {
    log.warn('The data folder is on a network disk, where its lock cannot keep out a server on another machine', { directory });
  }
  // Node has no file locks, but LMDB's table of readers rests on them: the kernel drops a reader's entry when its process
  // dies, and the table is shared across containers. The owner is the only reader of an empty database.
  const path = join(directory, LOCK_FILE);
  if (existsSync(path) && !isEmptyDatabase(path)) rmSync(path);
  const database = openDatabase(path);
  const inUse = (owner: string): Error =>
    new Error(`the folder is in use by another Pinnace (${owner}): stop it, or choose another folder`);
  let claim: ReturnType<typeof database.useReadTransaction>;
  try {
    claim = database.useReadTransaction();
  } catch (error) {
    await database.close();
    // A reader locks the byte that its process id names. When that is taken, the library fails on the transaction that it lacks.
    throw error instanceof TypeError ? inUse('in another container') : error;
  }
  async function release(): Promise<void> {
    claim.done();
    await database.close();
  }
  const readers = database.readerList().match(/^ *\d+ /gm) ?? [];
  if (readers.length === 1) return release;
  await release();
  throw inUse(`process ${Number(readers[0])}`);
}

/** One that is damaged can be made again, since the lock is on the file beside it. */
function isEmptyDatabase(path: string): boolean {
  const file = new PageFile(path);
  try {
    return file.metas().every(({ lastPage, main, free }) => lastPage === 1 && (main.root ?? free.root) === undefined);
  } catch (error) {
    if (error instanceof Damage) return false;
    throw error;
  } finally {
    file.close();
  }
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
  // Windows refuses, and the start says so.
  if (process.platform === 'win32') return;
  const descriptor = openSync(directory, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
