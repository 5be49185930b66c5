// Bearer tokens of every sort, for requests and for TokenReview alike.
import type { Core } from '../../rest/core.ts';
import { bootstrapTokens } from './bootstrap-tokens.ts';
import { CredentialError, firstOf, type TokenAuthenticator } from './credentials.ts';
import { serviceAccountTokens } from './service-accounts/authenticator.ts';
import { accountKeys } from './service-accounts/keys.ts';

const refuseTheRest: TokenAuthenticator = () => {
  throw new CredentialError('invalid bearer token');
};

/** Undefined when the flags turn on no sort of token. */
export async function tokenAuthenticator(core: Core): Promise<TokenAuthenticator | undefined> {
  const { flags } = core;
  const sorts: TokenAuthenticator[] = [];
  if (flags['token-auth-file']) sorts.push((await import('./token-file.ts')).tokenFile(core));
  if (core.use(accountKeys).accepted.length > 0) sorts.push(serviceAccountTokens(core));
  if (flags['enable-bootstrap-token-auth']) sorts.push(bootstrapTokens(core));
  if (flags['oidc-issuer-url'] || flags['authentication-config'])
    sorts.push(await (await import('./oidc/index.ts')).idTokens(core));
  if (flags['authentication-token-webhook-config-file']) sorts.push((await import('./token-webhook.ts')).tokenWebhook(core));
  return sorts.length > 0 ? firstOf([...sorts, refuseTheRest]) : undefined;
}
