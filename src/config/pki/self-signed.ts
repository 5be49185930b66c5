import { existsSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import type { Logger } from '../../base/log/logger.ts';
import { type Clock, every } from '../../base/runtime/clock.ts';
import { readTextFile } from '../files.ts';
import type { Flags } from '../flags.ts';
import { readCertificates } from '../pem.ts';
import { isDueForRenewal, issueCertificate } from './certificates.ts';
import { keepAuthority, writeKeyPair } from './private-files.ts';

/** Every name by which a client, inside the cluster or outside it, may reach a server with these flags. */
export function servingHosts(flags: Flags): string[] {
  const isWildcard = ['0.0.0.0', '::'].includes(flags['bind-address']);
  const local = isWildcard
    ? Object.values(networkInterfaces()).flatMap((addresses = []) => addresses.map(({ address }) => address))
    : [flags['bind-address']];
  const [serviceNetwork = ''] = flags['service-cluster-ip-range'].split('/');
  const serviceAddress = serviceNetwork.replace(/(?<=\.)\d+$|(?<=::)$/, (last) => String(Number(last) + 1));
  const service = ['kubernetes', 'kubernetes.default', 'kubernetes.default.svc', serviceAddress];
  return [
    ...new Set(['localhost', '127.0.0.1', '::1', ...local, flags['advertise-address'], flags['external-hostname'], ...service]),
  ].filter(Boolean);
}

const FLAG = 'cert-dir';
const AUTHORITY = 'pinnace-self-signed-ca';
const CHECK_INTERVAL_MS = 60_000;
const LAST_DAYS_MS = 7 * 24 * 3_600_000;

function needsRenewal(stem: string, now: number): boolean {
  const [leaf] = readCertificates(FLAG, `${stem}.crt`);
  if (leaf.issuer !== `CN=${AUTHORITY}`) return false;
  // Without the authority's key, renewing makes clients that trust the file fetch it again, so that waits as long as it can.
  return existsSync(`${stem}-ca.crt`) ? isDueForRenewal(leaf.toString(), now) : Date.parse(leaf.validTo) - now < LAST_DAYS_MS;
}

/**
 * Makes `STEM.crt` and `STEM.key` unless they exist, and renews those that it made. The certificate is followed by its
 * authority, so clients can trust the file.
 */
export function keepSelfSigned(stem: string, flags: Flags, log: Logger, now = Date.now()): void {
  const isNew = !existsSync(`${stem}.crt`);
  if (!isNew && !needsRenewal(stem, now)) return;
  log.info(`${isNew ? 'Making a' : 'Renewing the'} self-signed serving certificate`, { file: `${stem}.crt` });
  try {
    const authority = keepAuthority(FLAG, `${stem}-ca`, AUTHORITY, now);
    const subject = { commonName: 'pinnace', hosts: servingHosts(flags) };
    // A renewal keeps the key, since the two files cannot be replaced together.
    const { cert, key } = issueCertificate(authority, subject, 1, now, isNew ? undefined : readTextFile(FLAG, `${stem}.key`));
    writeKeyPair(FLAG, stem, { cert: cert + authority.cert, key });
  } catch (error) {
    if (isNew) throw error;
    log.error('The serving certificate cannot be renewed', { err: messageOf(error) });
  }
}

/** Goes on renewing it until the returned function is called. The listener follows the files. */
export function renewSelfSigned(flags: Flags, log: Logger, clock: Clock): () => void {
  return every(clock, CHECK_INTERVAL_MS, () => {
    try {
      keepSelfSigned(join(flags[FLAG], 'apiserver'), flags, log, clock.now());
    } catch (error) {
      log.error('The serving certificate cannot be renewed', { err: messageOf(error) });
    }
  });
}
