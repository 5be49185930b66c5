import { networkInterfaces } from 'node:os';
import type { Flags } from '../config/flags.ts';
import type { Logger } from '../runtime/logger.ts';
import { createAuthority, issueCertificate } from './certificates.ts';
import { keepKeyPair } from './private-files.ts';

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

/** Makes `STEM.crt` and `STEM.key` unless they exist. The certificate is followed by its authority, so clients can trust the file. */
export function keepSelfSigned(stem: string, flags: Flags, log: Logger): void {
  keepKeyPair('cert-dir', stem, () => {
    const authority = createAuthority('pinnace-self-signed-ca');
    const { cert, key } = issueCertificate(authority, { commonName: 'pinnace', hosts: servingHosts(flags) });
    log.info('Making a self-signed serving certificate', { file: `${stem}.crt` });
    return { cert: cert + authority.cert, key };
  });
}
