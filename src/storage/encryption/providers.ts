// kube-apiserver's formats for encrypted values: `k8s:enc:<provider>:v1:<key name>:`, a random nonce, and the ciphertext.
import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import { xsalsa20poly1305 } from '@noble/ciphers/salsa.js';
import { ENCRYPTED, isEncrypted } from './sealing.ts';

interface Cipher {
  readonly keyLengths: readonly number[];
  readonly nonceLength: number;
  /** `context` is the value's key in etcd. */
  encrypt(secret: Buffer, nonce: Buffer, plain: Buffer, context: string): Uint8Array[];
  /** Throws when the secret does not fit. */
  decrypt(secret: Buffer, nonce: Buffer, sealed: Buffer, context: string): Uint8Array[];
}

const AES_KEY_LENGTHS = [16, 24, 32];
const GCM_TAG_LENGTH = 16;
const gcm = (secret: Buffer): 'aes-256-gcm' => `aes-${secret.length * 8}-gcm` as 'aes-256-gcm';

export const ciphers = {
  aescbc: {
    keyLengths: AES_KEY_LENGTHS,
    nonceLength: 16,
    encrypt(secret, nonce, plain) {
      const cipher = createCipheriv(`aes-${secret.length * 8}-cbc`, secret, nonce);
      return [cipher.update(plain), cipher.final()];
    },
    decrypt(secret, nonce, sealed) {
      const decipher = createDecipheriv(`aes-${secret.length * 8}-cbc`, secret, nonce);
      return [decipher.update(sealed), decipher.final()];
    },
  },
  aesgcm: {
    keyLengths: AES_KEY_LENGTHS,
    nonceLength: 12,
    encrypt(secret, nonce, plain, context) {
      const cipher = createCipheriv(gcm(secret), secret, nonce).setAAD(Buffer.from(context));
      return [cipher.update(plain), cipher.final(), cipher.getAuthTag()];
    },
    decrypt(secret, nonce, sealed, context) {
      const decipher = createDecipheriv(gcm(secret), secret, nonce, { authTagLength: GCM_TAG_LENGTH });
      decipher.setAAD(Buffer.from(context)).setAuthTag(sealed.subarray(-GCM_TAG_LENGTH));
      return [decipher.update(sealed.subarray(0, -GCM_TAG_LENGTH)), decipher.final()];
    },
  },
  secretbox: {
    keyLengths: [32],
    nonceLength: 24,
    encrypt: (secret, nonce, plain) => [xsalsa20poly1305(secret, nonce).encrypt(plain)],
    decrypt: (secret, nonce, sealed) => [xsalsa20poly1305(secret, nonce).decrypt(sealed)],
  },
} satisfies Record<string, Cipher>;

export type CipherName = keyof typeof ciphers;

/** One key of one provider, or the identity provider. */
export interface Provider {
  /** What its values begin with. Empty for identity. */
  readonly prefix: string;
  /** Equal for two providers only if each opens what the other seals. */
  readonly fingerprint: string;
  seal(plain: Buffer, context: string): Buffer;
  /** Undefined when the value is not this provider's, or does not open with its key. */
  open(stored: Buffer, context: string): Buffer | undefined;
  /** Set for a provider whose keys are kept by another program. */
  readonly remote?: RemoteKeys;
}

/** The methods that may wait return a promise only when they do. */
export interface RemoteKeys {
  /** The id of the key that `seal` uses now. */
  readonly keyId: string | undefined;
  keyIdOf(stored: Buffer): string;
  /** Comes before `seal`, and rejects when nothing can be sealed. */
  prepareToSeal(): Promise<void> | undefined;
  /** Comes before `open`, and never rejects. A key that could not be had is asked for again only in a retry. */
  prepareToOpen(stored: Buffer, isRetry?: boolean): Promise<void> | undefined;
  /** Why the value's key could not be had, if it is this provider's. */
  problemWith(stored: Buffer): string | undefined;
  /** Rejects while the program is unwell. It is not asked more often than it needs to be. */
  checkHealth(): Promise<void>;
}

export const startsWith = (bytes: Buffer, start: Buffer): boolean => start.equals(bytes.subarray(0, start.length));

export const identity: Provider = {
  prefix: '',
  fingerprint: '',
  seal: (plain) => plain,
  open: (stored) => (isEncrypted(stored) ? undefined : stored),
};

export function keyedProvider(cipherName: CipherName, keyName: string, secret: Buffer): Provider {
  const cipher: Cipher = ciphers[cipherName];
  const prefix = `${ENCRYPTED}${cipherName}:v1:${keyName}:`;
  const prefixBytes = Buffer.from(prefix);
  const sealedStart = prefixBytes.length + cipher.nonceLength;
  return {
    prefix,
    fingerprint: prefix + createHash('sha256').update(secret).digest('hex'),
    seal(plain: Buffer, context: string): Buffer {
      const nonce = randomBytes(cipher.nonceLength);
      return Buffer.concat([prefixBytes, nonce, ...cipher.encrypt(secret, nonce, plain, context)]);
    },
    open(stored: Buffer, context: string): Buffer | undefined {
      if (!startsWith(stored, prefixBytes)) return undefined;
      const nonce = stored.subarray(prefixBytes.length, sealedStart);
      try {
        return Buffer.concat(cipher.decrypt(secret, nonce, stored.subarray(sealedStart), context));
      } catch {
        // Another key may have the same name.
        return undefined;
      }
    },
  };
}
