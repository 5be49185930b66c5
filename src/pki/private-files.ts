import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileError, readTextFile } from '../config/files.ts';
import type { KeyPair } from './certificates.ts';

/** Writes a file that only the user can read, whole or not at all. `flag` names the folder in errors. */
export function writePrivateFile(flag: string, path: string, text: string): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(draft, text, { mode: 0o600, flush: true });
    renameSync(draft, path);
  } catch (error) {
    throw fileError(flag, path, error);
  }
}

/** Writes `STEM.key`, and then `STEM.crt`, so that a certificate never exists without its key. */
function writeKeyPair(flag: string, stem: string, { cert, key }: KeyPair): void {
  writePrivateFile(flag, `${stem}.key`, key);
  writePrivateFile(flag, `${stem}.crt`, cert);
}

/** Reads `STEM.crt` and `STEM.key`, making them first if there is no certificate. */
export function keepKeyPair(flag: string, stem: string, create: () => KeyPair): KeyPair {
  if (!existsSync(`${stem}.crt`)) writeKeyPair(flag, stem, create());
  return { cert: readTextFile(flag, `${stem}.crt`), key: readTextFile(flag, `${stem}.key`) };
}
