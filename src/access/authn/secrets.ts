import { timingSafeEqual } from 'node:crypto';
import type { Secret } from '../../model/schema/types/core-v1.ts';

const secretBytes = (secret: Secret, key: string): Buffer => Buffer.from(secret.data?.[key] ?? '', 'base64');

export const secretText = (secret: Secret, key: string): string => secretBytes(secret, key).toString();

export function holdsToken(secret: Secret, key: string, token: string): boolean {
  const held = secretBytes(secret, key);
  const given = Buffer.from(token);
  return held.length === given.length && timingSafeEqual(held, given);
}
