// Whom a call that leaves the server believes: the authorities that it was given, or else those of the host.
import { constants } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import tls, { type ConnectionOptions, type PeerCertificate, type SecureContext } from 'node:tls';
import type { KeyPair } from './pki/certificates.ts';

/** Where Linux distributions keep their authorities. Of the bundles, the first that exists counts. */
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/tls/cacert.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];

/** A place that is missing or cannot be read holds nothing. */
function orNone(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}

const certificatesIn = (path: string): string[] =>
  orNone(() => readFileSync(path, 'latin1').match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []);

function hostAuthorities({ SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS }: NodeJS.ProcessEnv): string[] {
  const bundle = (SSL_CERT_FILE ? [SSL_CERT_FILE] : BUNDLES).map(certificatesIn).find((found) => found.length > 0) ?? [];
  const files = (SSL_CERT_DIR?.split(delimiter) ?? FOLDERS).flatMap((folder) =>
    orNone(() => readdirSync(folder).map((name) => join(folder, name))),
  );
  const own = [...bundle, ...files.flatMap(certificatesIn)];
  // A slim container image has no store at all. One that the operator named stands, even if it is empty.
  const hasStore = own.length > 0 || SSL_CERT_FILE || SSL_CERT_DIR;
  return [...new Set([...(hasStore ? own : tls.rootCertificates), ...certificatesIn(NODE_EXTRA_CA_CERTS ?? '')])];
}

/** An authority need not be a root: a file may hold only an intermediate, or the other side's own certificate. */
const contextFor = (ca: string | string[], pair?: KeyPair): SecureContext =>
  tls.createSecureContext({ ...pair, ca, allowPartialTrustChain: true, secureOptions: constants.SSL_OP_NO_RENEGOTIATION });

/** Reading the host's store takes tens of milliseconds, so it is done once for each environment. */
let host: { readonly key: string; readonly authorities: string[]; readonly context: SecureContext } | undefined;

function hostContext(pair: KeyPair | undefined): SecureContext {
  const { env } = process;
  const key = JSON.stringify([env.SSL_CERT_FILE, env.SSL_CERT_DIR, env.NODE_EXTRA_CA_CERTS]);
  if (host?.key !== key) {
    const authorities = hostAuthorities(env);
    host = { key, authorities, context: contextFor(authorities) };
  }
  return pair ? contextFor(host.authorities, pair) : host.context;
}

/** Only a certificate's alternative names count, as in Go. */
function checkNames(name: string, certificate: PeerCertificate): Error | undefined {
  return tls.checkServerIdentity(name, { ...certificate, subject: { ...certificate.subject, CN: '' } });
}

export interface Trust {
  /** In PEM. Without it, the host's trust store. */
  readonly ca?: string;
  readonly skipsVerification?: boolean;
}

/** The TLS options of a connection to another server, to which `pair` is shown. */
export function outgoingTls({ ca, skipsVerification }: Trust, pair: KeyPair | undefined): ConnectionOptions {
  return {
    secureContext: ca || skipsVerification ? contextFor(ca || [], pair) : hostContext(pair),
    rejectUnauthorized: !skipsVerification,
    checkServerIdentity: checkNames,
  };
}
