// When the certificates that the server holds run out.
import { join } from 'node:path';
import { type Family, metrics, type Value } from '../../base/metrics.ts';
import { readCertificates } from '../../config/pem.ts';
import type { Core } from '../../rest/core.ts';

/** A chain ends with its first certificate. A bundle of authorities serves until its last ends. */
const CHAINS = ['tls-cert-file', 'kubelet-client-certificate', 'proxy-client-cert-file', 'etcd-certfile'] as const;
const BUNDLES = ['client-ca-file', 'requestheader-client-ca-file', 'kubelet-certificate-authority', 'etcd-cafile'] as const;

export const certificateExpiry = (core: Core): Family<Value> =>
  core
    .use(metrics)
    .gauge('pinnace_certificate_expiration_timestamp_seconds', 'When a certificate runs out, by its flag.', ['certificate']);

export function reportCertificates(core: Core): void {
  const { flags } = core;
  function report(flag: string, path: string, choose: (...times: number[]) => number): void {
    try {
      const times = readCertificates(flag, path).map(({ validTo }) => Date.parse(validTo) / 1000);
      certificateExpiry(core)
        .with(flag)
        .set(choose(...times));
    } catch {
      // Whoever follows the file reports that, and goes on with its last contents.
    }
  }
  core.use(metrics).onScrape(() => {
    if (!flags['tls-cert-file']) report('cert-dir', join(flags['cert-dir'], 'apiserver.crt'), Math.min);
    for (const flag of CHAINS) if (flags[flag]) report(flag, flags[flag], Math.min);
    for (const flag of BUNDLES) if (flags[flag]) report(flag, flags[flag], Math.max);
    for (const path of flags['tls-sni-cert-key'].map((entry) => entry.split(',')[0]?.trim() ?? '')) {
      report(`tls-sni-cert-key ${path}`, path, Math.min);
    }
  });
}
