// Makes P-256 certificates. Node can read and check X.509 but not write it, and a library for that takes longer to load
// than the whole server takes to start.
import {
  createHash,
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  randomBytes,
  sign,
  X509Certificate,
} from 'node:crypto';
import { isIP, isIPv4 } from 'node:net';
import * as der from './der.ts';

/** A certificate and its private key, both in PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

export interface Subject {
  /** For a client, the user name. */
  readonly commonName: string;
  /** For a client, the groups. */
  readonly organizations?: readonly string[];
  /** Host names and IP addresses. With them the certificate is for a server, and without for a client. */
  readonly hosts?: readonly string[];
}

const HOUR_MS = 3_600_000;
const YEAR_MS = 365 * 24 * HOUR_MS;
const ECDSA_WITH_SHA256 = '1.2.840.10045.4.3.2';
const ATTRIBUTE = { commonName: '2.5.4.3', organization: '2.5.4.10' };
const PURPOSE = { server: '1.3.6.1.5.5.7.3.1', client: '1.3.6.1.5.5.7.3.2' };
const EXTENSION = {
  subjectKeyId: '2.5.29.14',
  keyUsage: '2.5.29.15',
  subjectAltName: '2.5.29.17',
  basicConstraints: '2.5.29.19',
  authorityKeyId: '2.5.29.35',
  extendedKeyUsage: '2.5.29.37',
};

const newKeys = (): { publicKey: KeyObject; privateKey: KeyObject } => generateKeyPairSync('ec', { namedCurve: 'P-256' });
const privatePem = (key: KeyObject): string => key.export({ type: 'sec1', format: 'pem' }).toString();
const publicDer = (key: KeyObject): Buffer => key.export({ type: 'spki', format: 'der' });
const keyId = (key: KeyObject): Buffer => createHash('sha256').update(publicDer(key)).digest().subarray(0, 20);

function pem(label: string, bytes: Buffer): string {
  return `-----BEGIN ${label}-----\n${bytes.toString('base64').replace(/.{1,64}/g, '$&\n')}-----END ${label}-----\n`;
}

function distinguishedName({ commonName, organizations = [] }: Subject): Buffer {
  const attribute = (type: string, value: string): Buffer =>
    der.set(der.sequence(der.objectIdentifier(type), der.utf8String(value)));
  return der.sequence(
    ...organizations.map((name) => attribute(ATTRIBUTE.organization, name)),
    attribute(ATTRIBUTE.commonName, commonName),
  );
}

function addressBytes(address: string): Buffer {
  if (isIPv4(address)) return Buffer.from(address.split('.').map(Number));
  // The URL parser turns a dotted tail into hexadecimal groups.
  const halves = new URL(`https://[${address}]`).hostname.slice(1, -1).split('::');
  const [head = '', tail = ''] = halves.map((half) =>
    half
      .split(':')
      .map((group) => group.padStart(4, '0'))
      .join(''),
  );
  return Buffer.from(head + tail.padStart(32 - head.length, '0'), 'hex');
}

const alternativeName = (host: string): Buffer =>
  isIP(host) ? der.implicit(7, addressBytes(host)) : der.implicit(2, Buffer.from(host));
const extension = (id: string, value: Buffer): Buffer => der.sequence(der.objectIdentifier(id), der.octetString(value));
const critical = (id: string, value: Buffer): Buffer => der.sequence(der.objectIdentifier(id), der.TRUE, der.octetString(value));

interface Draft {
  readonly subject: Subject;
  readonly issuer: Subject;
  readonly publicKey: KeyObject;
  readonly now: number;
  readonly lifetimeMs: number;
  readonly extensions: Buffer[];
}

function signDraft({ subject, issuer, publicKey, now, lifetimeMs, extensions }: Draft, issuerKey: KeyObject): string {
  const algorithm = der.sequence(der.objectIdentifier(ECDSA_WITH_SHA256));
  const version3 = der.explicit(0, der.integer(Buffer.of(2)));
  const serialNumber = der.integer(Buffer.of(1, ...randomBytes(15)));
  // Peers check these dates against their real clocks, which may be a little behind ours.
  const validity = der.sequence(der.time(now - HOUR_MS), der.time(now + lifetimeMs));
  const body = der.sequence(
    ...[version3, serialNumber, algorithm, distinguishedName(issuer), validity, distinguishedName(subject), publicDer(publicKey)],
    der.explicit(3, der.sequence(...extensions)),
  );
  return pem('CERTIFICATE', der.sequence(body, algorithm, der.bitString(sign('sha256', body, issuerKey))));
}

/** A self-signed authority. */
export const createAuthority = (commonName: string, years = 10, now = Date.now()): KeyPair =>
  signAuthority(commonName, newKeys().privateKey, years, now);

/** The same name and key with new dates. So each of the two certificates vouches for all that the other has signed. */
export const renewAuthority = (commonName: string, key: string, now: number): KeyPair =>
  signAuthority(commonName, createPrivateKey(key), 10, now);

/** Whether less than a third of its life is left. */
export function isDueForRenewal(cert: string, now: number): boolean {
  const { validFrom, validTo } = new X509Certificate(cert);
  return Date.parse(validTo) - now < (Date.parse(validTo) - Date.parse(validFrom)) / 3;
}

function signAuthority(commonName: string, privateKey: KeyObject, years: number, now: number): KeyPair {
  const publicKey = createPublicKey(privateKey);
  const signatureAndCertificateSigning = der.bitString(Buffer.of(0b1000_0100), 2);
  const extensions = [
    critical(EXTENSION.keyUsage, signatureAndCertificateSigning),
    critical(EXTENSION.basicConstraints, der.sequence(der.TRUE)),
    extension(EXTENSION.subjectKeyId, der.octetString(keyId(publicKey))),
  ];
  const subject = { commonName };
  const cert = signDraft({ subject, issuer: subject, publicKey, now, lifetimeMs: years * YEAR_MS, extensions }, privateKey);
  return { cert, key: privatePem(privateKey) };
}

/** A certificate from an authority that `createAuthority` made, for a new key unless one is given. */
export function issueCertificate(authority: KeyPair, subject: Subject, years = 1, now = Date.now(), key?: string): KeyPair {
  const privateKey = key ? createPrivateKey(key) : newKeys().privateKey;
  const publicKey = createPublicKey(privateKey);
  const parent = new X509Certificate(authority.cert);
  const signatureOnly = der.bitString(Buffer.of(0b1000_0000), 7);
  const extensions = [
    critical(EXTENSION.keyUsage, signatureOnly),
    critical(EXTENSION.basicConstraints, der.sequence()),
    extension(EXTENSION.extendedKeyUsage, der.sequence(der.objectIdentifier(subject.hosts ? PURPOSE.server : PURPOSE.client))),
    extension(EXTENSION.authorityKeyId, der.sequence(der.implicit(0, keyId(parent.publicKey)))),
    ...(subject.hosts ? [extension(EXTENSION.subjectAltName, der.sequence(...subject.hosts.map(alternativeName)))] : []),
  ];
  const issuer = { commonName: String(parent.toLegacyObject().subject.CN) };
  const cert = signDraft(
    { subject, issuer, publicKey, now, lifetimeMs: years * YEAR_MS, extensions },
    createPrivateKey(authority.key),
  );
  return { cert, key: privatePem(privateKey) };
}

/** A private key in PEM, for signing service account tokens. */
export const createSigningKey = (): string => privatePem(newKeys().privateKey);

/**
 * An authority in OpenSSL's own format, marked as trusted for clients. Unmarked, one that is not self-signed would count
 * only together with its root, whereas Go accepts it alone.
 */
export function trustedForClients({ raw }: X509Certificate): string {
  return pem('TRUSTED CERTIFICATE', Buffer.concat([raw, der.sequence(der.sequence(der.objectIdentifier(PURPOSE.client)))]));
}
