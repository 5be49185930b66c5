// Loads LMDB's addon out of the single executable. The system loads a library only from a file.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ConfigurationError, messageOf } from '../../base/errors.ts';

/** The file is in a new folder that only this user can enter, and is gone again as soon as it is mapped. */
function loadWithin(parent: string, bytes: Buffer): unknown {
  const folder = mkdtempSync(resolve(parent, '.pinnace-addon-'));
  try {
    const [module, path] = [{ exports: {} }, join(folder, 'lmdb.node')];
    writeFileSync(path, bytes, { mode: 0o500, flag: 'wx' });
    process.dlopen(module, path);
    return module.exports;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Tries each folder in turn, since one may be missing, full, read-only or mounted noexec. */
export function loadAddon(bytes: Buffer, folders: readonly string[]): unknown {
  const failures: string[] = [];
  for (const folder of folders) {
    try {
      return loadWithin(folder, bytes);
    } catch (error) {
      failures.push(messageOf(error));
    }
  }
  throw new ConfigurationError(
    `cannot load the embedded store's library. Set TMPDIR to a folder from which programs may run: ${failures.join('; ')}`,
  );
}
