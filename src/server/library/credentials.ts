// The keys of the library's servers. A process makes them once, so that tokens and published authorities stay good in a
// server that starts from a snapshot, and holds them in memory, so that a test run that is killed leaves none behind.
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
import { ADMIN, heldPair, KUBELET_CLIENT, localFlags, PROXY_CLIENT } from './local-cluster.ts';

/** A test may move the clock by years. */
const LIFETIME_YEARS = 200;
/** The identities that the library hands out work only with its own certificates. */
const RESERVED_FLAGS = ['tls-cert-file', 'tls-private-key-file', 'client-ca-file'] as const;

class Credentials {
  readonly #ca = createAuthority('pinnace-ca', LIFETIME_YEARS);
  readonly admin = this.issue(ADMIN);
  readonly #paths = new Map<string, string>();

  constructor() {
    const proxyCa = createAuthority('pinnace-front-proxy-ca', LIFETIME_YEARS);
    this.#hold('ca.crt', this.#ca.cert);
    this.#hold('front-proxy-ca.crt', proxyCa.cert);
    this.#hold('sa.key', createSigningKey());
    this.#holdPair('kubelet-client', this.issue(KUBELET_CLIENT));
    this.#holdPair('front-proxy-client', issueCertificate(proxyCa, PROXY_CLIENT, LIFETIME_YEARS));
  }

  get rootCa(): string {
    return this.#ca.cert;
  }

  issue(subject: Subject): KeyPair {
    return issueCertificate(this.#ca, subject, LIFETIME_YEARS);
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
    this.#paths.set(name, holdInMemory(name, text));
  }

  #holdPair(stem: string, pair: KeyPair): void {
    for (const [name, path] of heldPair(stem, pair)) this.#paths.set(name, path);
  }
}

let made: Credentials | undefined;

export function credentials(): Credentials {
  made ??= new Credentials();
  return made;
}
