// What service account tokens and OpenID Connect tokens share.
import type { KeyObject } from 'node:crypto';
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

/** Tries the key that the token names, or every key when it names none. */
export async function isSignedByOneOf(token: string, keys: readonly VerifyingKey[]): Promise<boolean> {
  const { compactVerify, decodeProtectedHeader } = await import('jose');
  const { kid } = decodeProtectedHeader(token);
  for (const { key, algorithms } of keys.filter(({ id }) => !kid || id === kid)) {
    if (await compactVerify(token, key, { algorithms: [...algorithms] }).catch(() => false)) return true;
  }
  return false;
}
