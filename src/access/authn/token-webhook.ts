// Asks an outside service about the tokens that nothing else knows.

import type { JsonObject } from '../../base/json.ts';
import { readKubeconfig } from '../../config/kubeconfig.ts';
import { boolean, listOf, needed, record, type Shape, text } from '../../config/shape.ts';
import { ReviewClient } from '../../http/client/review-client.ts';
import type { Core } from '../../rest/core.ts';
import { tunnels } from '../../rest/tunnels.ts';
import { CredentialError, sharedAudiences, type TokenAuthenticator, type TokenHolder } from './credentials.ts';
import { asAuthenticated } from './users.ts';

const FLAG = 'authentication-token-webhook-config-file';
const TIMEOUT_MS = 30_000;

const extra: Shape<Record<string, string[]>> = (value, path) =>
  Object.fromEntries(
    Object.entries(value ?? {}).map(([key, values]) => [key, needed(listOf(text))(values ?? [], `${path}.${key}`)]),
  );

const reviewStatus = record(
  {
    authenticated: boolean,
    error: text,
    audiences: listOf(text),
    user: record({ username: text, uid: text, groups: listOf(text), extra }, 'ignored'),
  },
  'ignored',
);

export function tokenWebhook(core: Core): TokenAuthenticator {
  const { flags } = core;
  const apiVersion = `authentication.k8s.io/${flags['authentication-token-webhook-version']}`;
  const lifetimeMs = (): number => flags['authentication-token-webhook-cache-ttl'];
  const tunnel = core.use(tunnels).controlplane;
  const client = new ReviewClient(readKubeconfig(FLAG, flags[FLAG]), core.clock, { timeoutMs: TIMEOUT_MS, lifetimeMs, tunnel });
  core.onStop(() => client.close());

  function holderOf(status: JsonObject, token: string, wanted: readonly string[]): TokenHolder | undefined {
    const { authenticated, error, audiences, user } = reviewStatus(status, 'status') ?? {};
    if (!authenticated && error) throw new CredentialError(`the token webhook says: ${error.replaceAll(token, '<token>')}`);
    if (!authenticated) return undefined;
    return {
      user: asAuthenticated({ name: user?.username ?? '', uid: user?.uid, groups: user?.groups ?? [], extra: user?.extra }),
      audiences: sharedAudiences(wanted, audiences?.length ? audiences : flags['api-audiences']),
    };
  }

  return async ({ token, audiences }) => {
    const spec = { token, ...(audiences.length > 0 && { audiences }) };
    return holderOf(
      await client.review({ kind: 'TokenReview', apiVersion, metadata: {}, spec, status: { user: {} } }),
      token,
      audiences,
    );
  };
}
