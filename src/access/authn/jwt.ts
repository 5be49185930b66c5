// What service account tokens and OpenID Connect tokens share.
import { constants, type KeyObject, verify } from 'node:crypto';
import { isObject, type JsonObject } from '../../base/json.ts';
import { CredentialError } from './credentials.ts';

/** A longer token is verified anew each time, so that the memory for verified ones stays small. */
export const MAX_REMEMBERED_CHARACTERS = 16_384;

/** The claims of a JSON Web Token, unverified: good only for choosing who is to verify it. */
export function unverifiedClaims(token: string): JsonObject | undefined {
  const parts = token.split('.');
  if (parts.length !== 3) return undefined;
  try {
    const claims: unknown = JSON.parse(Buffer.from(parts[1] ?? '', 'base64url').toString());
    return isObject(claims) ? claims : undefined;
  } catch {
    return undefined;
  }
}

/** Google leaves the scheme out of some of its tokens. */
export function issuerOf({ iss }: JsonObject): string | undefined {
  if (typeof iss !== 'string') return undefined;
  return iss === 'accounts.google.com' ? `https://${iss}` : iss;
}

/** A claim that may be one string or a list of them. */
export function stringsIn(value: unknown, what: string): string[] {
  const values: unknown[] = [value ?? []].flat();
  if (values.every((item) => typeof item === 'string')) return values;
  throw new CredentialError(`${what} must be a string or a list of strings`);
}

/** A claim that counts seconds since the epoch, in milliseconds. Some OpenID Connect issuers put the number in quotes. */
export function momentIn(claims: JsonObject, name: string, { mayBeQuoted = false } = {}): number | undefined {
  const seconds = claims[name] ?? undefined;
  if (seconds === undefined) return undefined;
  if (typeof seconds === 'number' || (mayBeQuoted && typeof seconds === 'string' && /^\d+$/.test(seconds)))
    return Number(seconds) * 1000;
  throw new CredentialError(`the claim ${name} must be a number`);
}

export interface VerifyingKey {
  readonly id: string;
  readonly key: KeyObject;
  readonly algorithms: readonly string[];
}

/** Some issuers still have RSA keys of 1,024 bits, which the real server takes and jose does not. */
function isSignedByShortKey(token: string, algorithm: string, key: KeyObject): boolean {
  const { modulusLength = 0 } = key.asymmetricKeyDetails ?? {};
  const [, family, bits] = /^([RP])S(\d+)$/.exec(algorithm) ?? [];
  if (!family || modulusLength < 1024 || modulusLength >= 2048) return false;
  const padding = family === 'P' ? constants.RSA_PKCS1_PSS_PADDING : constants.RSA_PKCS1_PADDING;
  const end = token.lastIndexOf('.');
  return verify(`sha${bits}`, Buffer.from(token.slice(0, end)), { key, padding }, Buffer.from(token.slice(end + 1), 'base64url'));
}

/** Tries the key that the token names, or every key when it names none. */
export async function isSignedByOneOf(token: string, keys: readonly VerifyingKey[]): Promise<boolean> {
  const { compactVerify, decodeProtectedHeader } = await import('jose');
  const { kid, alg = '', crit } = decodeProtectedHeader(token);
  for (const { key, algorithms } of keys.filter(({ id }) => !kid || id === kid)) {
    if (await compactVerify(token, key, { algorithms: [...algorithms] }).catch(() => false)) return true;
    if (!crit && algorithms.includes(alg) && isSignedByShortKey(token, alg, key)) return true;
  }
  return false;
}
