// A PKCS #10 certificate request (RFC 2986), held to what Go's signer accepts.
import { constants, createPublicKey, type KeyObject, verify } from 'node:crypto';
import { parseUrl } from '../../base/url.ts';
import { contentsOf, type Element, itemsOf, objectIdentifierOf, readDer, TAG } from './der-reader.ts';
import { type Names, readSubject } from './subject.ts';

const EXTENSION_REQUEST = '1.2.840.113549.1.9.14';
const ALTERNATIVE_NAMES = '2.5.29.17';
const RSA_PSS = '1.2.840.113549.1.1.10';
const FIRST_TAGGED = 0xa0;
const NAME_TAG = { email: 0x81, dns: 0x82, uri: 0x86, address: 0x87 };
const CURVES = ['secp224r1', 'prime256v1', 'secp384r1', 'secp521r1'];
/** Checking a signature by a larger key would hold the event loop. */
const RSA_BITS = { least: 1024, most: 16_384 };

const ALGORITHMS = new Map<string, [keyType: string, hash: string | null]>([
  ['1.2.840.113549.1.1.5', ['rsa', 'sha1']],
  ['1.3.14.3.2.29', ['rsa', 'sha1']],
  ['1.2.840.113549.1.1.11', ['rsa', 'sha256']],
  ['1.2.840.113549.1.1.12', ['rsa', 'sha384']],
  ['1.2.840.113549.1.1.13', ['rsa', 'sha512']],
  ['1.2.840.10045.4.1', ['ec', 'sha1']],
  ['1.2.840.10045.4.3.2', ['ec', 'sha256']],
  ['1.2.840.10045.4.3.3', ['ec', 'sha384']],
  ['1.2.840.10045.4.3.4', ['ec', 'sha512']],
  ['1.3.101.112', ['ed25519', null]],
]);
const PSS_HASHES = new Map([
  ['2.16.840.1.101.3.4.2.1', 'sha256'],
  ['2.16.840.1.101.3.4.2.2', 'sha384'],
  ['2.16.840.1.101.3.4.2.3', 'sha512'],
]);

function keyOf(info: Element | undefined): KeyObject {
  const [, parameters] = itemsOf(itemsOf(info)[0]);
  if (parameters?.tag === TAG.sequence) throw new Error('its key must name its curve, not spell it out');
  const key = createPublicKey({ key: info?.bytes ?? '', format: 'der', type: 'spki' });
  const { modulusLength: bits, namedCurve = '', publicExponent = 0n } = key.asymmetricKeyDetails ?? {};
  const isSound = bits
    ? bits >= RSA_BITS.least && bits <= RSA_BITS.most && publicExponent < 2 ** 31
    : CURVES.includes(namedCurve);
  if (isSound || key.asymmetricKeyType === 'ed25519') return key;
  throw new Error('its key must be RSA of 1,024 to 16,384 bits, ECDSA on a NIST curve, or Ed25519');
}

function isSignedWith(key: KeyObject, signed: Buffer, algorithm: Element | undefined, signature: Element | undefined): boolean {
  const [identifier, parameters] = itemsOf(algorithm);
  const bits = contentsOf(signature, TAG.bitString);
  const id = objectIdentifierOf(identifier);
  if (bits[0] !== 0) return false;
  if (id !== RSA_PSS) {
    const [keyType, hash] = ALGORITHMS.get(id) ?? [];
    return keyType === key.asymmetricKeyType && verify(hash, signed, key, bits.subarray(1));
  }
  const [hashAlgorithm] = itemsOf(itemsOf(parameters)[0], FIRST_TAGGED);
  const hash = PSS_HASHES.get(objectIdentifierOf(itemsOf(hashAlgorithm)[0]));
  const padded = { key, padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: constants.RSA_PSS_SALTLEN_DIGEST };
  return hash !== undefined && key.asymmetricKeyType === 'rsa' && verify(hash, signed, padded, bits.subarray(1));
}

function isAlternativeName({ tag, contents }: Element): boolean {
  if (tag === NAME_TAG.address) return contents.length === 4 || contents.length === 16;
  if (tag !== NAME_TAG.email && tag !== NAME_TAG.dns && tag !== NAME_TAG.uri) return true;
  return contents.every((byte) => byte < 0x80) && (tag !== NAME_TAG.uri || parseUrl(contents.toString()) !== undefined);
}

function checkExtensions(attributes: Element | undefined): void {
  const seen = new Set<string>();
  for (const attribute of itemsOf(attributes, FIRST_TAGGED)) {
    const [type, values] = itemsOf(attribute);
    const [list] = itemsOf(values, TAG.set);
    if (objectIdentifierOf(type) !== EXTENSION_REQUEST || !list) continue;
    for (const extension of itemsOf(list)) {
      const [identifier, second, third] = itemsOf(extension);
      const id = objectIdentifierOf(identifier);
      const value = contentsOf(second?.tag === TAG.boolean ? third : second, TAG.octetString);
      if (seen.has(id)) throw new Error(`it asks twice for the extension ${id}`);
      seen.add(id);
      if (id === ALTERNATIVE_NAMES && !itemsOf(readDer(value)).every(isAlternativeName))
        throw new Error('one of its alternative names is malformed');
    }
  }
}

/** Throws an Error that says why, unless this is a well-formed request that is signed with its own key. */
export function readSigningRequest(der: Buffer): Names {
  const [info, algorithm, signature] = itemsOf(readDer(der));
  const [version, subject, keyInfo, attributes] = itemsOf(info);
  contentsOf(version, TAG.integer);
  const names = readSubject(subject);
  checkExtensions(attributes);
  if (info && isSignedWith(keyOf(keyInfo), info.bytes, algorithm, signature)) return names;
  throw new Error('it is not signed with the key that it holds');
}
