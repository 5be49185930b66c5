// A token's signature is verified once. Whether it still holds is asked of the cache on every request,
// so deleting its owner revokes it at once.
import type { Caller, User } from '../../../base/caller.ts';
import type { JsonObject } from '../../../base/json.ts';
import { ExpiringMap } from '../../../base/runtime/expiring-map.ts';
import type { MaybePromise } from '../../../model/object.ts';
import type { Core } from '../../../rest/core.ts';
import {
  CredentialError,
  sharedAudiences,
  type TokenAuthenticator,
  type TokenHolder,
  type TokenQuestion,
} from '../credentials.ts';
import { isSignedByOneOf, MAX_REMEMBERED_CHARACTERS, unverifiedClaims } from '../jwt.ts';
import { boundToken } from './bound-token.ts';
import { accountKeys } from './keys.ts';
import { LEGACY_ISSUER, legacyToken } from './legacy-token.ts';

const MAX_REMEMBERED = 16_384;

export interface VerifiedToken {
  readonly user: User;
  readonly audiences: readonly string[];
  /** Says why the token does not hold at this moment, or nothing when it does. */
  objection(caller: Caller): string | undefined;
}

export function serviceAccountTokens(core: Core): TokenAuthenticator {
  const issuers = [LEGACY_ISSUER, ...core.flags['service-account-issuer']];
  const keys = core.use(accountKeys);
  /** A token is remembered with the keys of its time, so that it is verified again when a signer withdraws one. */
  const remembered = new ExpiringMap<{ verified: VerifiedToken; accepted: unknown }>(core.clock, MAX_REMEMBERED);

  async function keysThatAccept(token: string, mayLookAgain = true): Promise<unknown> {
    const { accepted } = keys;
    const verifying = accepted.map((key) => ({ ...key, algorithms: [key.algorithm] }));
    if (await isSignedByOneOf(token, verifying)) return accepted;
    return mayLookAgain ? keys.lookForNewKeys?.().then(() => keysThatAccept(token, false)) : undefined;
  }

  /** On a shared store, the owner may have been made through another server a moment ago. */
  async function askAgain(verified: VerifiedToken, caller: Caller): Promise<void> {
    await core.objects.catchUp(caller);
    const objection = verified.objection(caller);
    if (objection) throw new CredentialError(objection);
  }

  function holderOf(verified: VerifiedToken, { audiences, caller }: TokenQuestion): MaybePromise<TokenHolder> {
    const holder = { user: verified.user, audiences: sharedAudiences(audiences, verified.audiences) };
    return verified.objection(caller) ? askAgain(verified, caller).then(() => holder) : holder;
  }

  async function verify(question: TokenQuestion, claims: JsonObject): Promise<TokenHolder> {
    const { token } = question;
    const accepted = await keysThatAccept(token);
    if (!accepted) throw new CredentialError('the token is not signed by any of the service account keys');
    const verified = claims.iss === LEGACY_ISSUER ? legacyToken(core, token, claims) : boundToken(core, claims);
    if (token.length <= MAX_REMEMBERED_CHARACTERS) remembered.set(token, { verified, accepted }, Infinity);
    return holderOf(verified, question);
  }

  return (question) => {
    const known = remembered.get(question.token);
    const verified = known?.accepted === keys.accepted ? known.verified : undefined;
    if (verified) return holderOf(verified, question);
    const claims = unverifiedClaims(question.token);
    return claims && issuers.some((issuer) => issuer === claims.iss) ? verify(question, claims) : undefined;
  };
}
