import type { ConnectionOptions } from 'node:tls';
import { ConfigurationError } from '../../base/errors.ts';
import type { Logger } from '../../base/log/logger.ts';
import { urlOrNull } from '../../base/url.ts';
import type { Flags } from '../../config/flags.ts';
import { readCertificates, readKeyPair } from '../../config/pem.ts';
import { outgoingTls } from '../../config/trust.ts';
import type { ClientOptions } from './client.ts';

function readTls({ 'etcd-cafile': ca, 'etcd-certfile': cert, 'etcd-keyfile': key }: Flags): ConnectionOptions {
  const pair = cert ? readKeyPair('etcd-certfile', cert, 'etcd-keyfile', key) : undefined;
  return outgoingTls({ ca: ca && readCertificates('etcd-cafile', ca).join('') }, pair);
}

/** Checks the URLs and the certificates now, so that a mistake is one line at start and not a failing connection. */
export function clientOptions(flag: string, servers: readonly string[], flags: Flags, log: Logger): ClientOptions {
  const hasTls = Boolean(flags['etcd-cafile'] || flags['etcd-certfile']);
  if (hasTls) readTls(flags);
  const endpoints = servers.map((server) => endpointOf(flag, server, hasTls));
  return { endpoints, log, ...(endpoints.some((url) => /^(https|unixs):/.test(url)) && { tls: () => readTls(flags) }) };
}

function endpointOf(flag: string, server: string, hasTls: boolean): string {
  const [, scheme, path] = /^(unixs?):(?:\/\/)?(.+)$/.exec(server) ?? [];
  // As for etcd's own client, certificates turn TLS on for a Unix socket.
  if (path) return `${hasTls ? 'unixs' : scheme}://${path}`;
  const url = urlOrNull(server.includes('://') ? server : `${hasTls ? 'https' : 'http'}://${server}`);
  if (!url || !['http:', 'https:'].includes(url.protocol) || url.username) {
    throw new ConfigurationError(`--${flag}: each member must be an http, https or unix URL, such as https://127.0.0.1:2379`);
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
