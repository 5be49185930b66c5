// Verifies the ID tokens of one issuer.
import { X509Certificate } from 'node:crypto';
import type { User } from '../../../base/caller.ts';
import type { JsonObject } from '../../../base/json.ts';
import { ExpiringMap } from '../../../base/runtime/expiring-map.ts';
import type { Core } from '../../../rest/core.ts';
import type { IssuerSettings } from '../configuration.ts';
import { CredentialError } from '../credentials.ts';
import { isSignedByOneOf, MAX_REMEMBERED_CHARACTERS, momentIn, stringsIn } from '../jwt.ts';
import { compileMapping } from './mapping.ts';
import { PublishedKeys } from './published-keys.ts';

const NOT_BEFORE_LEEWAY_MS = 60_000;
const REMEMBERED_MS = 10_000;
const MAX_REMEMBERED = 4096;

export interface Issuer {
  readonly settings: IssuerSettings['issuer'];
  readonly keys: PublishedKeys;
  verify(token: string, claims: JsonObject): Promise<User>;
}

function checkSettings({
  url,
  discoveryURL,
  audiences,
  audienceMatchPolicy,
  certificateAuthority,
}: IssuerSettings['issuer']): void {
  for (const address of discoveryURL ? [url, discoveryURL] : [url]) {
    if (!/^https:\/\/[^/@?#]+(\/[^?#]*)?$/.test(address) || !URL.canParse(address)) {
      throw new Error(`${JSON.stringify(address)} must be an https URL with no user, query or fragment`);
    }
  }
  if (audiences.length === 0 || audiences.includes(''))
    throw new Error('an issuer needs at least one audience, and none may be empty');
  if (audiences.length > 1 && !audienceMatchPolicy) throw new Error('several audiences need audienceMatchPolicy: MatchAny');
  if (certificateAuthority) new X509Certificate(certificateAuthority);
}

/** Gives the moment at which the token expires. */
function checkStandardClaims(claims: JsonObject, audiences: readonly string[], now: number): number {
  const expiresAt = momentIn(claims, 'exp', { mayBeQuoted: true }) ?? 0;
  if (!stringsIn(claims.aud, 'the claim aud').some((audience) => audiences.includes(audience))) {
    throw new CredentialError(`oidc: the token is for none of the audiences ${audiences.join(', ')}`);
  }
  if (expiresAt < now) throw new CredentialError('oidc: the token has expired');
  if ((momentIn(claims, 'nbf', { mayBeQuoted: true }) ?? 0) > now + NOT_BEFORE_LEEWAY_MS)
    throw new CredentialError('oidc: the token is not valid yet');
  return expiresAt;
}

/** Keeps the keys of `earlier`, the same issuer before a reload, if the way to them is unchanged. */
export async function trustIssuer(
  { clock }: Core,
  settings: IssuerSettings,
  algorithms: readonly string[],
  earlier?: Issuer,
): Promise<Issuer> {
  checkSettings(settings.issuer);
  const userOf = await compileMapping(settings);
  const { discoveryURL, certificateAuthority } = settings.issuer;
  const isSameWay =
    earlier?.settings.discoveryURL === discoveryURL && earlier?.settings.certificateAuthority === certificateAuthority;
  const keys = earlier && isSameWay ? earlier.keys : new PublishedKeys(settings.issuer, algorithms);
  const remembered = new ExpiringMap<User>(clock, MAX_REMEMBERED);

  async function verify(token: string, claims: JsonObject): Promise<User> {
    const known = remembered.get(token);
    if (known) return known;
    const expiresAt = checkStandardClaims(claims, settings.issuer.audiences, clock.now());
    // An unknown signature may be that of a key which the issuer has just brought in.
    const isSigned = (await isSignedByOneOf(token, keys.known)) || (await isSignedByOneOf(token, await keys.refresh()));
    if (!isSigned) throw new CredentialError("oidc: the token is not signed by any of its issuer's keys");
    const user = userOf(claims);
    if (token.length <= MAX_REMEMBERED_CHARACTERS) remembered.set(token, user, Math.min(REMEMBERED_MS, expiresAt - clock.now()));
    return user;
  }
  return { settings: settings.issuer, keys, verify };
}
