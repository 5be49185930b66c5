// Certificates and signing requests made from raw DER, for what no ordinary tool would write.
import { createPrivateKey, generateKeyPairSync, randomBytes, sign, X509Certificate } from 'node:crypto';
import { bitString, objectIdentifier, sequence, time } from '../../src/config/pki/der.ts';

export function der(tag, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const size =
    body.length < 128 ? [body.length] : body.length < 256 ? [0x81, body.length] : [0x82, body.length >> 8, body.length];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}

export const [CN, O, UID] = ['2.5.4.3', '2.5.4.10', '1.3.6.1.4.1.57683.2'].map(objectIdentifier);
export const utf8 = (text) => der(12, text);
export const bmp = (text) => der(30, Buffer.from(text, 'utf16le').swap16());
export const universal = (text) =>
  der(
    28,
    [...text].flatMap((letter) => [0, 0, 0, letter.charCodeAt(0)]),
  );
export const nameOf = (...attributes) => sequence(...attributes.map((pair) => der(0x31, sequence(...pair))));
export const pem = (label, bytes) =>
  `-----BEGIN ${label}-----\n${bytes.toString('base64').replace(/.{1,64}/g, '$&\n')}-----END ${label}-----\n`;

export const extension = (id, value, isCritical = false) =>
  sequence(objectIdentifier(id), ...(isCritical ? [der(1, [255])] : []), der(4, value));
export const AUTHORITY = extension('2.5.29.19', sequence(der(1, [255])), true);
export const purposes = (...ids) => extension('2.5.29.37', sequence(...ids.map(objectIdentifier)));
export const CLIENT = '1.3.6.1.5.5.7.3.2';
export const SERVER = '1.3.6.1.5.5.7.3.1';

const ALGORITHMS = { sha256: '1.2.840.10045.4.3.2', sha1: '1.2.840.10045.4.1' };
const newKeys = () => generateKeyPairSync('ec', { namedCurve: 'P-256' });
const spki = (key) => key.export({ type: 'spki', format: 'der' });
const algorithmFor = (hash) => sequence(objectIdentifier(ALGORITHMS[hash]));
const signed = (body, key, hash = 'sha256') => sequence(body, algorithmFor(hash), bitString(sign(hash, body, key)));

/** `name` is in DER. `issuer` is a pair whose subject is a common name alone. */
export function certificate(issuer, name, extensions = [], { hash = 'sha256', from = Date.now() - 3_600_000 } = {}) {
  const { publicKey, privateKey } = newKeys();
  const body = sequence(
    der(0xa0, der(2, [2])),
    der(2, [1], randomBytes(8)),
    algorithmFor(hash),
    nameOf([CN, utf8(new X509Certificate(issuer.cert).subject.slice(3))]),
    sequence(time(from), time(Date.now() + 86_400_000)),
    name,
    spki(publicKey),
    ...(extensions.length > 0 ? [der(0xa3, sequence(...extensions))] : []),
  );
  const cert = pem('CERTIFICATE', signed(body, createPrivateKey(issuer.key), hash));
  return { cert, key: privateKey.export({ type: 'pkcs8', format: 'pem' }) };
}

export const intermediate = (issuer, name, ...extensions) =>
  certificate(issuer, nameOf([CN, utf8(name)]), [AUTHORITY, ...extensions]);

/** In DER. `name` and `attributes` are in DER too. */
export function signingRequest(name, attributes = der(0xa0)) {
  const { publicKey, privateKey } = newKeys();
  return signed(sequence(der(2, [0]), name, spki(publicKey), attributes), privateKey);
}
