// The keys of the library's servers. A process makes them once, so that tokens and published authorities stay good in a
// server that starts from a snapshot, and holds them in memory, so that a test run that is killed leaves none behind.
// A snapshot's file brings the keys of the process that saved it.
import { ConfigurationError } from '../../base/errors.ts';
import { holdInMemory } from '../../config/files.ts';
import { type Flags, resolveFlags } from '../../config/flags.ts';
import {
  createAuthority,
  createSigningKey,
  issueCertificate,
  type KeyPair,
  type Subject,
} from '../../config/pki/certificates.ts';
import { servingHosts } from '../../config/pki/self-signed.ts';
import { ADMIN, KUBELET_CLIENT, localFlags, PROXY_CLIENT } from './local-cluster.ts';

/** A test may move the clock by years. */
const LIFETIME_YEARS = 200;
/** The identities that the library hands out work only with its own certificates. */
const RESERVED_FLAGS = ['tls-cert-file', 'tls-private-key-file', 'client-ca-file'] as const;

/** All that a set of credentials is made from. */
export interface Keys {
  readonly ca: KeyPair;
  readonly proxyCa: KeyPair;
  readonly signingKey: string;
}

/** By their authority's certificate. */
const known = new Map<string, Credentials>();

export class Credentials {
  readonly keys: Keys;
  readonly admin: KeyPair;
  readonly #paths = new Map<string, string>();
  /** Tells these from the other sets of this process. */
  readonly #mark = known.size === 0 ? '' : ` ${known.size + 1}`;

  constructor(keys: Keys) {
    this.keys = keys;
    this.admin = this.issue(ADMIN);
    this.#hold('ca.crt', keys.ca.cert);
    this.#hold('front-proxy-ca.crt', keys.proxyCa.cert);
    this.#hold('sa.key', keys.signingKey);
    this.#holdPair('kubelet-client', this.issue(KUBELET_CLIENT));
    this.#holdPair('front-proxy-client', issueCertificate(keys.proxyCa, PROXY_CLIENT, LIFETIME_YEARS));
  }

  get rootCa(): string {
    return this.keys.ca.cert;
  }

  issue(subject: Subject): KeyPair {
    return issueCertificate(this.keys.ca, subject, LIFETIME_YEARS);
  }

  /** All flags of a server that uses these credentials. */
  flagsWith(given: Partial<Flags>): Flags {
    const reserved = RESERVED_FLAGS.find((name) => given[name] !== undefined);
    if (reserved) throw new ConfigurationError(`--${reserved} cannot be set here, as the server makes its own certificates`);
    const flags = resolveFlags({ 'secure-port': 0, ...localFlags((name) => this.#paths.get(name) ?? name, given) });
    const hosts = servingHosts(flags);
    const stem = `serving for ${hosts.join()}`;
    if (!this.#paths.has(`${stem}.crt`)) this.#holdPair(stem, this.issue({ commonName: 'pinnace', hosts }));
    const [cert = '', key = ''] = [this.#paths.get(`${stem}.crt`), this.#paths.get(`${stem}.key`)];
    return { ...flags, 'tls-cert-file': cert, 'tls-private-key-file': key };
  }

  #hold(name: string, text: string): void {
    this.#paths.set(name, holdInMemory(name + this.#mark, text));
  }

  #holdPair(stem: string, pair: KeyPair): void {
    this.#hold(`${stem}.crt`, pair.cert);
    this.#hold(`${stem}.key`, pair.key);
  }
}

export function credentialsWith(keys: Keys): Credentials {
  const found = known.get(keys.ca.cert) ?? new Credentials(keys);
  known.set(keys.ca.cert, found);
  return found;
}

let own: Credentials | undefined;

export function credentials(): Credentials {
  own ??= credentialsWith({
    ca: createAuthority('pinnace-ca', LIFETIME_YEARS),
    proxyCa: createAuthority('pinnace-front-proxy-ca', LIFETIME_YEARS),
    signingKey: createSigningKey(),
  });
  return own;
}
