// The listener's TLS options, kept current as their files change.
import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { createSecureContext, type SecureContext, type SecureContextOptions, type TlsOptions } from 'node:tls';
import { ConfigurationError } from '../base/errors.ts';
import type { Logger } from '../base/log/logger.ts';
import type { Clock } from '../base/runtime/clock.ts';
import { protocolOptions } from './cipher-suites.ts';
import { watchFiles } from './files.ts';
import type { Flags } from './flags.ts';
import { readCertificates, readKeyPair } from './pem.ts';
import { trustedForClients } from './pki/certificates.ts';
import { keepSelfSigned } from './pki/self-signed.ts';

interface ServingTls {
  readonly options: TlsOptions;
  onChange(listener: (options: TlsOptions) => void): void;
  stop(): void;
}

interface PairFiles {
  readonly certPath: string;
  readonly keyPath: string;
}

interface NamedPair extends PairFiles {
  /** Empty when the certificate's own names count. */
  readonly hosts: readonly string[];
}

export const CA_FLAGS = ['client-ca-file', 'requestheader-client-ca-file'] as const;
const SNI = 'tls-sni-cert-key';

function parseNamedPair(text: string): NamedPair {
  const [, certPath, keyPath, names = ''] = /^([^,:]+),([^,:]+)(?::(.+))?$/.exec(text) ?? [];
  if (!certPath || !keyPath) throw new ConfigurationError(`--${SNI} must be cert.pem,key.pem or cert.pem,key.pem:host,host`);
  const hosts = names
    .split(',')
    .map((name) => name.trim())
    .filter(Boolean);
  if (hosts.some(isIP)) throw new ConfigurationError(`--${SNI} takes host names only; put IP addresses in --tls-cert-file`);
  return { certPath: certPath.trim(), keyPath: keyPath.trim(), hosts };
}

function hostsOf(cert: string): string[] {
  const leaf = new X509Certificate(cert);
  const names = [...(leaf.subjectAltName ?? '').matchAll(/(?:^|, )DNS:([^,]+)/g), ...leaf.subject.matchAll(/^CN=(.+)$/gm)];
  return names.map(([, name = '']) => name);
}

/** Names given in the flag come before those read from certificates, and earlier certificates before later ones. */
function contextsByHost(pairs: readonly NamedPair[], shared: SecureContextOptions): Map<string, SecureContext> {
  const contexts = new Map<string, SecureContext>();
  for (const { certPath, keyPath, hosts } of pairs.toSorted((a, b) => Math.sign(b.hosts.length) - Math.sign(a.hosts.length))) {
    const pair = readKeyPair(SNI, certPath, SNI, keyPath);
    const context = createSecureContext({ ...shared, ...pair });
    for (const host of hosts.length > 0 ? hosts : hostsOf(pair.cert)) {
      if (!contexts.has(host.toLowerCase())) contexts.set(host.toLowerCase(), context);
    }
  }
  return contexts;
}

/** The files of the serving certificate. Without --tls-cert-file they are in --cert-dir, and are made if missing. */
function servingFiles(flags: Flags, log: Logger): PairFiles {
  if (flags['tls-cert-file']) return { certPath: flags['tls-cert-file'], keyPath: flags['tls-private-key-file'] };
  const stem = join(flags['cert-dir'], 'apiserver');
  keepSelfSigned(stem, flags, log);
  return { certPath: `${stem}.crt`, keyPath: `${stem}.key` };
}

export async function loadTls(flags: Flags, log: Logger, clock: Clock): Promise<ServingTls> {
  const protocol = protocolOptions(flags, log);
  const named = flags[SNI].map(parseNamedPair);
  const caFlags = CA_FLAGS.filter((flag) => flags[flag]);
  const serving = servingFiles(flags, log);
  const listeners: ((options: TlsOptions) => void)[] = [];
  let contexts = new Map<string, SecureContext>();

  function chooseContext(host: string, use: (error: null, context?: SecureContext) => void): void {
    const name = host.toLowerCase();
    use(null, contexts.get(name) ?? contexts.get(name.replace(/^[^.]*/, '*')));
  }

  function read(): TlsOptions {
    const shared = { ...protocol, ca: caFlags.flatMap((flag) => readCertificates(flag, flags[flag]).map(trustedForClients)) };
    const pair = readKeyPair('tls-cert-file', serving.certPath, 'tls-private-key-file', serving.keyPath);
    contexts = contextsByHost(named, shared);
    return { ...shared, ...pair, ...(named.length > 0 && { SNICallback: chooseContext }) };
  }

  const options = read();
  const paths = [
    ...[serving, ...named].flatMap(({ certPath, keyPath }) => [certPath, keyPath]),
    ...caFlags.map((flag) => flags[flag]),
  ];
  const stop = watchFiles(paths, { clock, log }, () => {
    const changed = read();
    for (const listener of listeners) listener(changed);
  });
  return { options, onChange: (listener) => void listeners.push(listener), stop };
}
