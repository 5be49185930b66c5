// --service-account-signing-endpoint: another program keeps the private key. The numbers are those of Kubernetes' ExternalJWTSigner.
import { createPublicKey } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigurationError, internalError, messageOf } from '../../../base/errors.ts';
import { pause } from '../../../base/runtime/clock.ts';
import { requireGate } from '../../../config/features.ts';
import { needed, record, text, word } from '../../../config/shape.ts';
import { callPlugin, type GrpcError } from '../../../http/grpc/plugin.ts';
import type { Fields, Message } from '../../../http/grpc/wire.ts';
import type { Core } from '../../../rest/core.ts';
import { type AccountKey, accountKeys, describeKey } from './keys.ts';

const FLAG = 'service-account-signing-endpoint';
const TIMEOUT_MS = 10_000;
const UNIMPLEMENTED = 12;
const SHORTEST_LIMIT_SECONDS = 600;
const RETRY_MS = 10_000;
/** However many forged tokens come, the signer is asked for its keys no more often than this. */
const PAUSE_BETWEEN_FETCHES_MS = 250;

const tokenHeader = needed(
  record({ alg: needed(word('RS256', 'ES256', 'ES384', 'ES512')), kid: needed(text), typ: needed(word('JWT')) }),
);

function readKey(fields: Fields): AccountKey {
  const id = fields.text(1);
  if (id === '' || id.length > 1024) throw new Error('a key id must have 1 to 1024 characters');
  const key = createPublicKey({ key: fields.bytes(2), format: 'der', type: 'spki' });
  return { ...describeKey(key), id, isUnpublished: fields.number(3) === 1 };
}

const areSame = (a: readonly AccountKey[], b: readonly AccountKey[]): boolean =>
  a.length === b.length &&
  a.every(({ id, key, isUnpublished }, at) => b[at]?.id === id && b[at].isUnpublished === isUnpublished && b[at].key.equals(key));

export async function useExternalSigner(core: Core): Promise<void> {
  const { flags, log, clock, stopping } = core;
  requireGate(core.features, 'ExternalServiceAccountTokenSigner', `--${FLAG}`);
  if (!flags['service-account-issuer'][0]) throw new ConfigurationError(`--${FLAG} needs --service-account-issuer`);
  const keys = core.use(accountKeys);
  let version = 'v1';
  let refreshMs = RETRY_MS;
  let fetching: Promise<void> | undefined;
  const call = (method: string, request: Message = {}): Promise<Fields> =>
    callPlugin(flags[FLAG], `/${version}.ExternalJWTSigner/${method}`, request, TIMEOUT_MS);

  async function fetchKeys(): Promise<void> {
    refreshMs = RETRY_MS;
    const reply = await call('FetchKeys');
    const fetched = reply.messages(1).map(readKey);
    if (fetched.length === 0 || reply.number(3) <= 0)
      throw new Error('it must give at least one key, and a positive refresh hint');
    if (!areSame(fetched, keys.accepted)) keys.accepted = fetched;
    refreshMs = reply.number(3) * 1000;
  }

  function lookForNewKeys(): Promise<void> {
    fetching ??= sleep(PAUSE_BETWEEN_FETCHES_MS)
      .then(fetchKeys)
      .catch((error) => log.error('The external signer gave no keys; the old ones stay in force', { err: messageOf(error) }))
      .finally(() => (fetching = undefined));
    return fetching;
  }

  async function sign(claims: Record<string, unknown>): Promise<string> {
    const payload = Buffer.from(JSON.stringify(claims)).toString('base64url');
    const reply = await call('Sign', { 1: payload });
    const [header, signature] = [reply.text(1), reply.text(2)];
    const { kid } = tokenHeader(JSON.parse(Buffer.from(header, 'base64url').toString()), 'header');
    if (!kid || !signature) throw new Error('it gave no key id, or no signature');
    if (keys.accepted.some(({ id, isUnpublished }) => id === kid && isUnpublished))
      throw new Error('it signed with a key that it keeps out of OpenID discovery');
    return `${header}.${payload}.${signature}`;
  }

  async function followKeys(): Promise<void> {
    while (!stopping.aborted) {
      await pause(clock, refreshMs, stopping);
      if (!stopping.aborted) await lookForNewKeys();
    }
  }

  try {
    const metadata = await call('Metadata').catch((error: GrpcError) => {
      if (error.code !== UNIMPLEMENTED) throw error;
      // A signer that was written for 1.32 or 1.33.
      version = 'v1alpha1';
      return call('Metadata');
    });
    keys.longestSeconds = metadata.number(1);
    if (keys.longestSeconds < Math.max(SHORTEST_LIMIT_SECONDS, flags['service-account-max-token-expiration'] / 1000))
      throw new Error(`its tokens live ${keys.longestSeconds}s at most: less than 10m or --service-account-max-token-expiration`);
    await fetchKeys();
  } catch (error) {
    throw new ConfigurationError(`--${FLAG}: ${messageOf(error)}`);
  }
  keys.lookForNewKeys = lookForNewKeys;
  keys.sign = (claims) =>
    sign(claims).catch((error) => Promise.reject(internalError(`the external signer failed: ${messageOf(error)}`)));
  void followKeys();
}
