import { appendFileSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname } from 'node:path';
import type * as Lmdb from 'lmdb';
import { embeddedFile, isExecutable, requireEmbedded } from '../../base/runtime/embedded.ts';
import { loadAddon } from './addon.ts';
import { positionEncoder } from './format.ts';
import { requirePackage } from './require-package.ts';

export type Database = Lmdb.RootDatabase<Buffer, number>;

/** Address space only. LMDB maps more when the file outgrows it. */
const INITIAL_MAP_BYTES = 16 * 2 ** 30;
const LOCK_BYTES = 8272;

export const lockOf = (path: string): string => `${path}-lock`;

function loadPackage(dataFolder: string): unknown {
  // The package's CommonJS build is one file, and loads in half the time of its modules.
  if (!isExecutable()) return requirePackage('lmdb');
  const findAddon = (): unknown => loadAddon(embeddedFile('lmdb.node'), [tmpdir(), dataFolder]);
  return requireEmbedded('lmdb', { 'node-gyp-build-optional-packages': findAddon });
}

/** LMDB trusts every byte of the file, and ends the process by a signal where one is wrong. So check the file first. */
export function openDatabase(path: string): Database {
  // LMDB would leave its lock file a hole, and on a full disk the first write to that is a signal too.
  const lockBytes = statSync(lockOf(path), { throwIfNoEntry: false })?.size ?? 0;
  if (lockBytes < LOCK_BYTES) appendFileSync(lockOf(path), Buffer.alloc(LOCK_BYTES - lockBytes), { mode: 0o600 });
  const { open } = loadPackage(dirname(path)) as typeof Lmdb;
  const options = {
    path,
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
