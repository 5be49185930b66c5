import type { SecureContextOptions } from 'node:tls';
import { ConfigurationError } from '../../api/errors.ts';
import type { Flags } from '../../config/flags.ts';
import { readCertificates, readKeyPair } from '../../config/pem.ts';
import type { Logger } from '../../runtime/logger.ts';
import type { ClientOptions } from './client.ts';

function readTls({ 'etcd-cafile': ca, 'etcd-certfile': cert, 'etcd-keyfile': key }: Flags): SecureContextOptions {
  return {
    ...(ca && { ca: readCertificates('etcd-cafile', ca).join('') }),
    ...(cert && readKeyPair('etcd-certfile', cert, 'etcd-keyfile', key)),
  };
}

/** Checks the URLs and the certificates now, so that a mistake is one line at start and not a failing connection. */
export function clientOptions(flag: string, servers: readonly string[], flags: Flags, log: Logger): ClientOptions {
  const hasTls = Object.keys(readTls(flags)).length > 0;
  return { endpoints: servers.map((server) => endpointOf(flag, server, hasTls)), tls: () => readTls(flags), log };
}

function endpointOf(flag: string, server: string, hasTls: boolean): string {
  const url = URL.parse(server.includes('://') ? server : `${hasTls ? 'https' : 'http'}://${server}`);
  if (!url || !['http:', 'https:'].includes(url.protocol) || url.username) {
    throw new ConfigurationError(`--${flag}: each member must be an http or https URL, such as https://127.0.0.1:2379`);
  }
  return url.origin;
}

/** Reads `group/resource#url;url` entries into the members of each qualified resource. */
export function parseOverrides(entries: readonly string[]): Map<string, string[]> {
  const overrides = new Map<string, string[]>();
  for (const entry of entries) {
    const [, group, resource, servers] = /^([^/#]*)\/([^/#]+)#([^#]+)$/.exec(entry) ?? [];
    if (!resource || !servers) {
      throw new ConfigurationError(`--etcd-servers-overrides: ${JSON.stringify(entry)} must look like group/resource#url;url`);
    }
    overrides.set(group ? `${resource}.${group}` : resource, servers.split(';'));
  }
  return overrides;
}
