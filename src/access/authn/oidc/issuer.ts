// Verifies the ID tokens of one issuer.

import { X509Certificate } from 'node:crypto';
import type { User } from '../../../base/caller.ts';
import { messageOf } from '../../../base/errors.ts';
import { getMember, type JsonObject } from '../../../base/json.ts';
import { ExpiringMap } from '../../../base/runtime/expiring-map.ts';
import type { Core } from '../../../rest/core.ts';
import { tunnels } from '../../../rest/tunnels.ts';
import type { IssuerSettings } from '../configuration.ts';
import { CredentialError } from '../credentials.ts';
import { issuerOf, MAX_REMEMBERED_CHARACTERS, momentIn, stringsIn, unverifiedClaims } from '../jwt.ts';
import { fetchText } from './fetch.ts';
import { compileMapping, sourceOf } from './mapping.ts';
import { PublishedKeys } from './published-keys.ts';

const NOT_BEFORE_LEEWAY_MS = 60_000;
const REMEMBERED_MS = 10_000;
const MAX_REMEMBERED = 4096;
const MAX_CLAIM_PROVIDERS = 64;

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
  core: Core,
  settings: IssuerSettings,
  algorithms: readonly string[],
  earlier?: Issuer,
): Promise<Issuer> {
  checkSettings(settings.issuer);
  const userOf = await compileMapping(settings);
  const { clock } = core;
  const { audiences, discoveryURL, certificateAuthority, egressSelectorType } = settings.issuer;
  if (egressSelectorType && !core.features.has('StructuredAuthenticationConfigurationEgressSelector'))
    throw new Error('egressSelectorType needs the feature gate StructuredAuthenticationConfigurationEgressSelector');
  if (egressSelectorType && !core.flags['egress-selector-config-file'])
    throw new Error('egressSelectorType needs --egress-selector-config-file');
  const way = { ca: certificateAuthority, tunnel: egressSelectorType ? core.use(tunnels)[egressSelectorType] : undefined };
  const isSameWay =
    earlier?.settings.discoveryURL === discoveryURL &&
    earlier?.settings.certificateAuthority === certificateAuthority &&
    earlier?.settings.egressSelectorType === egressSelectorType;
  const keys = earlier && isSameWay ? earlier.keys : new PublishedKeys(settings.issuer, algorithms, way);
  const remembered = new ExpiringMap<User>(clock, MAX_REMEMBERED);

  const providers = new ExpiringMap<PublishedKeys>(clock, MAX_CLAIM_PROVIDERS);

  /** A token that is too small for its groups says where to fetch them, in a token of another issuer. */
  async function withDistributedGroups(claims: JsonObject): Promise<JsonObject> {
    const { claim } = settings.claimMappings.groups ?? {};
    const source = claim && getMember(claims, claim) === undefined ? sourceOf(claims, claim) : undefined;
    if (!claim || typeof source?.endpoint !== 'string' || !source.endpoint) return claims;
    try {
      const accessToken = typeof source.access_token === 'string' ? source.access_token : undefined;
      const token = (await fetchText(way, source.endpoint, accessToken)).trim();
      const fetched = unverifiedClaims(token) ?? {};
      const url = issuerOf(fetched);
      if (!url) throw new Error('the reply is not a token');
      const providerKeys = providers.get(url) ?? new PublishedKeys({ url }, algorithms, way);
      providers.set(url, providerKeys, Number.POSITIVE_INFINITY);
      checkStandardClaims(fetched, audiences, clock.now());
      if (!(await providerKeys.haveSigned(token))) throw new Error('its token is not signed by its issuer');
      const groups = getMember(fetched, claim);
      if (groups === undefined) throw new Error('its token lacks the claim');
      return { ...claims, [claim]: groups };
    } catch (error) {
      throw new CredentialError(`oidc: the distributed claim ${claim} cannot be had: ${messageOf(error)}`);
    }
  }

  async function verify(token: string, claims: JsonObject): Promise<User> {
    const known = remembered.get(token);
    if (known) return known;
    const expiresAt = checkStandardClaims(claims, settings.issuer.audiences, clock.now());
    const isSigned = await keys.haveSigned(token);
    if (!isSigned) throw new CredentialError("oidc: the token is not signed by any of its issuer's keys");
    const user = userOf(await withDistributedGroups(claims));
    if (token.length <= MAX_REMEMBERED_CHARACTERS) remembered.set(token, user, Math.min(REMEMBERED_MS, expiresAt - clock.now()));
    return user;
  }
  return { settings: settings.issuer, keys, verify };
}
