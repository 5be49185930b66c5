// ID tokens of OpenID Connect issuers, from the --oidc flags or from --authentication-config.

import { ConfigurationError, messageOf } from '../../../base/errors.ts';
import { pause } from '../../../base/runtime/clock.ts';
import { fileError, watchFiles } from '../../../config/files.ts';
import type { Core } from '../../../rest/core.ts';
import { CONFIGURATION_FLAG, type IssuerSettings, issuerFromFlags, readConfiguration } from '../configuration.ts';
import { sharedAudiences, type TokenAuthenticator } from '../credentials.ts';
import { issuerOf, unverifiedClaims } from '../jwt.ts';
import { type Issuer, trustIssuer } from './issuer.ts';

const MAX_ISSUERS = 64;
const RETRY_MS = 10_000;
const ALGORITHMS = ['RS256', 'RS384', 'RS512', 'ES256', 'ES384', 'ES512', 'PS256', 'PS384', 'PS512'];

type Issuers = ReadonlyMap<unknown, Issuer>;

async function trustAll(
  core: Core,
  list: readonly IssuerSettings[],
  algorithms: readonly string[],
  earlier?: Issuers,
): Promise<Issuers> {
  if (list.length > MAX_ISSUERS) throw new Error(`there may be at most ${MAX_ISSUERS} issuers`);
  const issuers = new Map<string, Issuer>();
  for (const settings of list) {
    const { url } = settings.issuer;
    if (issuers.has(url) || core.flags['service-account-issuer'].includes(url))
      throw new Error(`the issuer ${url} is configured twice`);
    issuers.set(url, await trustIssuer(core, settings, algorithms, earlier?.get(url)));
  }
  return issuers;
}

async function issuersFromFile(core: Core, earlier?: Issuers): Promise<Issuers> {
  const { jwt = [] } = readConfiguration(core.flags);
  return trustAll(core, jwt, ALGORITHMS, earlier).catch((error) =>
    Promise.reject(fileError(CONFIGURATION_FLAG, core.flags[CONFIGURATION_FLAG], error)),
  );
}

async function issuersFromFlags(core: Core): Promise<Issuers> {
  const algorithms = core.flags['oidc-signing-algs'];
  if (!algorithms.every((name) => ALGORITHMS.includes(name)))
    throw new ConfigurationError(`--oidc-signing-algs must be among ${ALGORITHMS.join(', ')}`);
  return trustAll(core, [issuerFromFlags(core.flags)], algorithms).catch((error) =>
    Promise.reject(new ConfigurationError(`the --oidc flags cannot be used: ${messageOf(error)}`)),
  );
}

export async function idTokens(core: Core): Promise<TokenAuthenticator> {
  const file = core.flags[CONFIGURATION_FLAG];
  let issuers = await (file ? issuersFromFile(core) : issuersFromFlags(core));
  let changes = 0;

  /** An issuer that is new, or is reached in a new way, must answer first. A mistake there would lock its users out. */
  async function switchWhenReachable(changed: Issuers, change: number): Promise<void> {
    const untried = [...changed].filter(([url, { keys }]) => keys !== issuers.get(url)?.keys);
    while (change === changes && !core.stopping.aborted) {
      try {
        await Promise.all(untried.map(([, { keys }]) => keys.refresh()));
        if (change === changes) issuers = changed;
        return;
      } catch (error) {
        core.log.error(`The changed --${CONFIGURATION_FLAG} waits for an issuer; the old one stays in force`, {
          err: messageOf(error),
        });
        if (!core.stopping.aborted) await pause(core.clock, RETRY_MS, core.stopping);
      }
    }
  }

  if (file)
    core.onStop(watchFiles([file], core, async () => void switchWhenReachable(await issuersFromFile(core, issuers), ++changes)));

  return ({ token, audiences }) => {
    const claims = unverifiedClaims(token);
    if (!claims) return undefined;
    return issuers
      .get(issuerOf(claims))
      ?.verify(token, claims)
      .then((user) => ({ user, audiences: sharedAudiences(audiences, core.flags['api-audiences']) }));
  };
}
