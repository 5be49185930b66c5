// The keys that sign and verify service account tokens.
import { createHash, createPrivateKey, createPublicKey, type KeyObject } from 'node:crypto';
import { ConfigurationError } from '../../../base/errors.ts';
import { parseFile } from '../../../config/files.ts';
import type { Core } from '../../../rest/core.ts';

const ALGORITHM_BY_CURVE = new Map([
  ['prime256v1', 'ES256'],
  ['secp384r1', 'ES384'],
  ['secp521r1', 'ES512'],
]);

export interface AccountKey {
  readonly key: KeyObject;
  readonly id: string;
  readonly algorithm: string;
  /** Set for a key that the discovery documents leave out. */
  readonly isUnpublished?: boolean;
}

/** An external signer fills this in at start, and replaces `accepted` when its keys change. */
export interface AccountKeys {
  /** Undefined when this server issues no tokens. */
  sign: ((claims: Record<string, unknown>) => Promise<string>) | undefined;
  /** Public. */
  accepted: readonly AccountKey[];
  /** No token may live longer, not even a stretched one. */
  longestSeconds: number;
  /** For a token that no known key has signed. Never rejects. */
  lookForNewKeys?(): Promise<void>;
}

export function describeKey(key: KeyObject): AccountKey {
  const { modulusLength = 0, namedCurve = '' } = key.asymmetricKeyDetails ?? {};
  const algorithm = key.asymmetricKeyType === 'rsa' && modulusLength >= 2048 ? 'RS256' : ALGORITHM_BY_CURVE.get(namedCurve);
  if (!algorithm) throw new Error('a key must be RSA of 2048 bits or more, or ECDSA on P-256, P-384 or P-521');
  const publicKey = key.type === 'public' ? key : createPublicKey(key);
  return {
    key,
    algorithm,
    id: createHash('sha256')
      .update(publicKey.export({ type: 'spki', format: 'der' }))
      .digest('base64url'),
  };
}

/** Public keys, private keys and certificates all give a public key. */
function parsePublicKeys(text: string): AccountKey[] {
  const blocks = text.split(/(?=-----BEGIN )/).filter((block) => /^-----BEGIN [A-Z ]*(KEY|CERTIFICATE)-----/.test(block));
  if (blocks.length === 0) throw new Error('it holds no PEM key or certificate');
  return blocks.map((block) => describeKey(createPublicKey(block)));
}

function parsePrivateKey(text: string): AccountKey {
  if (!text.includes('PRIVATE KEY-----')) throw new Error('it holds no PEM private key');
  return describeKey(createPrivateKey(text));
}

async function signWith({ algorithm, id, key }: AccountKey, claims: Record<string, unknown>): Promise<string> {
  const { SignJWT } = await import('jose');
  return new SignJWT(claims).setProtectedHeader({ alg: algorithm, kid: id }).sign(key);
}

export function accountKeys({ flags }: Core): AccountKeys {
  const signingFile = flags['service-account-signing-key-file'];
  const issuers = flags['service-account-issuer'];
  if (signingFile && !issuers[0])
    throw new ConfigurationError('--service-account-signing-key-file needs --service-account-issuer');
  if (new Set(issuers).size < issuers.length)
    throw new ConfigurationError('--service-account-issuer: an issuer may be given only once');

  const signing = signingFile ? parseFile('service-account-signing-key-file', signingFile, parsePrivateKey) : undefined;
  const accepted = flags['service-account-key-file'].flatMap((path) =>
    parseFile('service-account-key-file', path, parsePublicKeys),
  );
  if (signing && accepted.length === 0) accepted.push({ ...signing, key: createPublicKey(signing.key) });
  return { sign: signing && ((claims) => signWith(signing, claims)), accepted, longestSeconds: Number.POSITIVE_INFINITY };
}
