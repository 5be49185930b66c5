import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileError, parseFile, readTextFile } from '../files.ts';
import { readCertificates, readKeyPair } from '../pem.ts';
import { createAuthority, isDueForRenewal, type KeyPair, renewAuthority } from './certificates.ts';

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
export function writeKeyPair(flag: string, stem: string, { cert, key }: KeyPair): void {
  writePrivateFile(flag, `${stem}.key`, key);
  writePrivateFile(flag, `${stem}.crt`, cert);
}

/**
 * Reads the authority in `STEM.crt` and `STEM.key`, making it first if there is no certificate. One that has this name,
 * and so was made here, gets new dates when it is due.
 */
export function keepAuthority(flag: string, stem: string, commonName: string, now: number): KeyPair {
  if (!existsSync(`${stem}.crt`)) {
    // A key that has lost its certificate is still the authority that clients trust.
    const certify = (key: string): KeyPair => renewAuthority(commonName, key, now);
    writeKeyPair(
      flag,
      stem,
      existsSync(`${stem}.key`) ? parseFile(flag, `${stem}.key`, certify) : createAuthority(commonName, 10, now),
    );
  }
  const { key } = readKeyPair(flag, `${stem}.crt`, flag, `${stem}.key`);
  const found = { cert: readTextFile(flag, `${stem}.crt`), key };
  const [first, ...others] = readCertificates(flag, `${stem}.crt`);
  if (first.issuer !== `CN=${commonName}` || !isDueForRenewal(found.cert, now)) return found;
  const cert = renewAuthority(commonName, key, now).cert + others.join('');
  writePrivateFile(flag, `${stem}.crt`, cert);
  return { cert, key };
}
