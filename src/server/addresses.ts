import { networkInterfaces } from 'node:os';
import type { Flags } from '../config/flags.ts';

/** The host to bind, or undefined for every address of both families, which is what Go makes of 0.0.0.0. */
export function boundHost(flags: Flags): string | undefined {
  const host = flags['bind-address'];
  return host === '0.0.0.0' || host === '::' ? undefined : host;
}

/** The flag, or else the bound address, or else the host's own in the family of the Service network. */
export function advertisedAddress(flags: Flags): string {
  const given = flags['advertise-address'];
  const chosen = given && given !== '0.0.0.0' ? given : boundHost(flags);
  if (chosen) return chosen;
  const wanted = flags['service-cluster-ip-range'].split(',')[0]?.includes(':') ? 'IPv6' : 'IPv4';
  const own = Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ internal, address }) => !internal && !/^(fe80:|169\.254\.)/.test(address));
  return (own.find(({ family }) => family === wanted) ?? own[0])?.address ?? '127.0.0.1';
}
