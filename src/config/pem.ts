// Certificates and keys in the files that flags name.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { fileError, parseFile } from './files.ts';
import type { KeyPair } from './pki/certificates.ts';

function parseCertificates(text: string): [X509Certificate, ...X509Certificate[]] {
  const blocks = text.match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g) ?? [];
  if (blocks.length !== text.split('-----BEGIN CERT').length - 1) throw new Error('a certificate is cut short');
  const [first, ...others] = blocks.map((block) => new X509Certificate(block.replace(/^\s+/gm, '')));
  if (!first) throw new Error('it holds no certificate in PEM');
  return [first, ...others];
}

function parsePrivateKey(text: string): ReturnType<typeof createPrivateKey> {
  try {
    return createPrivateKey({ key: text.replace(/^\s+/gm, ''), passphrase: '' });
  } catch {
    throw new Error('it holds no unencrypted private key in PEM');
  }
}

/** At least one certificate, or a ConfigurationError. */
export const readCertificates = (flag: string, path: string): [X509Certificate, ...X509Certificate[]] =>
  parseFile(flag, path, parseCertificates);

/** A certificate with its intermediates, and the key that belongs to it. */
export function readKeyPair(certFlag: string, certPath: string, keyFlag: string, keyPath: string): KeyPair {
  const chain = readCertificates(certFlag, certPath);
  const key = parseFile(keyFlag, keyPath, parsePrivateKey);
  if (!chain[0].checkPrivateKey(key)) throw fileError(keyFlag, keyPath, `it is not the key of the certificate in ${certPath}`);
  return { cert: chain.join(''), key: key.export({ type: 'pkcs8', format: 'pem' }).toString() };
}
