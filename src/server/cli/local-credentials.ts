// The keys and certificates of `pinnace up`. The authorities and the token key are kept in `pki/`. Certificates are issued
// at each start, so they fit the flags, and are in no file, so that a second start cannot change them under the first.
import { X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { type Clock, every } from '../../base/runtime/clock.ts';
import { holdInMemory } from '../../config/files.ts';
import { type Flags, resolveFlags } from '../../config/flags.ts';
import { createSigningKey, issueCertificate, type KeyPair, type Subject } from '../../config/pki/certificates.ts';
import { kubeconfigText } from '../../config/pki/kubeconfig.ts';
import { keepAuthority, writePrivateFile } from '../../config/pki/private-files.ts';
import { servingHosts } from '../../config/pki/self-signed.ts';
import { certificateExpiry } from '../../features/observe/certificates.ts';
import type { Core } from '../../rest/core.ts';
import { STORE_FILE } from '../../storage/embedded/format.ts';
import { ADMIN, KUBELET_CLIENT, localFlags, PROXY_CLIENT } from '../library/local-cluster.ts';

const FLAG = 'data-dir';
const KEPT = ['ca.key', 'front-proxy-ca.key', 'sa.key'];
/** The date is looked at often, since a machine may sleep, or set its clock only after it has started. */
const CHECK_INTERVAL_MS = 10_000;
const RETRY_MS = 3_600_000;
/** Two thirds of their life. */
const RENEW_AFTER_MS = 243 * 24 * 3_600_000;
/** A certificate is dated this much earlier than its issue. */
const BACKDATING_MS = 3_600_000;

export class LocalCredentials {
  /** The given flags, and those that name the credentials. */
  readonly flags: Partial<Flags>;
  /** Set when a cluster has lost keys that it must have had. */
  readonly warning: string | undefined;
  readonly #folder: string;
  readonly #clock: Clock;
  readonly #hosts: readonly string[];
  readonly #held = new Map<string, string>();
  #ca!: KeyPair;
  #issuedAt = 0;

  constructor(folder: string, given: Partial<Flags>, clock: Clock) {
    this.#folder = folder;
    this.#clock = clock;
    this.#hosts = servingHosts(resolveFlags(localFlags((name) => name, { ...given, 'data-dir': '' })));
    const lost = existsSync(join(folder, STORE_FILE)) ? KEPT.filter((name) => !existsSync(this.#pathOf(name))) : [];
    if (lost.length > 0) {
      this.warning =
        `The folder holds a cluster, but pki/ lacked ${lost.join(', ')}. With the new ones, the cluster's old kubeconfigs, ` +
        'kubelets and tokens are refused. To keep them, stop the server and copy pki/ from your backup';
    }
    if (!existsSync(this.#pathOf('sa.key'))) writePrivateFile(FLAG, this.#pathOf('sa.key'), createSigningKey());
    this.#issue();
    this.flags = localFlags((name) => this.#held.get(name) ?? this.#pathOf(name), given);
  }

  get rootCa(): string {
    return this.#ca.cert;
  }

  #pathOf(name: string): string {
    return join(this.#folder, 'pki', name);
  }

  #issue(): void {
    const now = this.#clock.now();
    this.#ca = keepAuthority(FLAG, this.#pathOf('ca'), 'pinnace-ca', now);
    const proxyCa = keepAuthority(FLAG, this.#pathOf('front-proxy-ca'), 'pinnace-front-proxy-ca', now);
    const hold = (stem: string, authority: KeyPair, subject: Subject): void => {
      const { cert, key } = issueCertificate(authority, subject, 1, now);
      for (const [name, text] of Object.entries({ [`${stem}.crt`]: cert, [`${stem}.key`]: key })) {
        this.#held.set(name, holdInMemory(`${name} of ${this.#folder}`, text, { isRenewed: true }));
      }
    };
    hold('apiserver', this.#ca, { commonName: 'pinnace', hosts: this.#hosts });
    hold('kubelet-client', this.#ca, KUBELET_CLIENT);
    hold('front-proxy-client', proxyCa, PROXY_CLIENT);
    this.#issuedAt = now;
  }

  /** Writes the administrator's kubeconfig, and gives its path. It and the certificates are renewed while the server runs. */
  keepFresh(core: Core, url: string): string {
    const path = join(this.#folder, 'admin.kubeconfig');
    const writeKubeconfig = (): void => {
      const admin = issueCertificate(this.#ca, ADMIN, 1, this.#clock.now());
      writePrivateFile(FLAG, path, kubeconfigText(url, this.#ca.cert, admin));
      certificateExpiry(core)
        .with('admin.kubeconfig')
        .set(Date.parse(new X509Certificate(admin.cert).validTo) / 1000);
    };
    writeKubeconfig();
    let dueAt = this.#issuedAt + RENEW_AFTER_MS;
    const renewIfDue = (): void => {
      const now = this.#clock.now();
      if (now < dueAt && now >= this.#issuedAt - BACKDATING_MS) return;
      try {
        this.#issue();
        writeKubeconfig();
        dueAt = now + RENEW_AFTER_MS;
        core.log.info('Renewed the certificates and the kubeconfig', { kubeconfig: path });
      } catch (error) {
        [this.#issuedAt, dueAt] = [now, now + RETRY_MS];
        core.log.error('The certificates cannot be renewed, which is tried again in an hour', { err: messageOf(error) });
      }
    };
    core.onStop(every(this.#clock, CHECK_INTERVAL_MS, renewIfDue));
    return path;
  }
}
