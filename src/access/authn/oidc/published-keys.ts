// The keys that an issuer publishes. They are fetched when first needed, so the server starts even while the issuer is down.
import { createPublicKey, type JsonWebKey } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../base/errors.ts';
import type { ClientSettings } from '../../../http/client/client.ts';
import type { IssuerSettings } from '../configuration.ts';
import { CredentialError } from '../credentials.ts';
import { isSignedByOneOf, type VerifyingKey } from '../jwt.ts';
import { fetchText } from './fetch.ts';

/** However many forged tokens come, the issuer is asked no more often than this. */
const PAUSE_BETWEEN_FETCHES_MS = 250;

type Place = Pick<IssuerSettings['issuer'], 'url' | 'discoveryURL'>;

export class PublishedKeys {
  known: readonly VerifyingKey[] = [];
  readonly #issuer: Place;
  readonly #way: ClientSettings;
  readonly #algorithms: readonly string[];
  #fetching: Promise<readonly VerifyingKey[]> | undefined;
  #nextFetchAt = 0;

  constructor(issuer: Place, algorithms: readonly string[], way: ClientSettings) {
    this.#way = way;
    this.#issuer = issuer;
    this.#algorithms = algorithms;
  }

  /** An unknown signature may be that of a key which the issuer has just brought in. */
  async haveSigned(token: string): Promise<boolean> {
    return (await isSignedByOneOf(token, this.known)) || isSignedByOneOf(token, await this.refresh());
  }

  refresh(): Promise<readonly VerifyingKey[]> {
    this.#fetching ??= this.#fetch()
      .catch((error) =>
        Promise.reject(new CredentialError(`oidc: cannot fetch the keys of ${this.#issuer.url}: ${messageOf(error)}`)),
      )
      .finally(() => {
        this.#fetching = undefined;
        this.#nextFetchAt = performance.now() + PAUSE_BETWEEN_FETCHES_MS;
      });
    return this.#fetching;
  }

  async #fetch(): Promise<readonly VerifyingKey[]> {
    await sleep(Math.max(0, this.#nextFetchAt - performance.now()));
    const { url, discoveryURL } = this.#issuer;
    const discovery = await this.#get<{ issuer: string; jwks_uri: string }>(
      discoveryURL || `${url.replace(/\/$/, '')}/.well-known/openid-configuration`,
    );
    if (discovery.issuer !== url) throw new Error(`its discovery document names the issuer ${JSON.stringify(discovery.issuer)}`);
    const { keys } = await this.#get<{ keys: JsonWebKey[] }>(discovery.jwks_uri);
    this.known = keys
      .filter(({ kty }) => kty === 'RSA' || kty === 'EC')
      .map((key) => ({ id: String(key.kid), key: createPublicKey({ key, format: 'jwk' }), algorithms: this.#algorithms }));
    return this.known;
  }

  async #get<Document>(address: string): Promise<Document> {
    return JSON.parse(await fetchText(this.#way, address));
  }
}
