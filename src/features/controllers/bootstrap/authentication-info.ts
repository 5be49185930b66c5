// kube-system/extension-apiserver-authentication tells other servers how to recognise this cluster's clients.
// Servers add to it and never take away, so that it holds for all of them while their settings differ.
import { X509Certificate } from 'node:crypto';
import { isEqual } from '../../../base/json.ts';
import { watchFiles } from '../../../config/files.ts';
import { readCertificates } from '../../../config/pem.ts';
import { CA_FLAGS } from '../../../config/tls.ts';
import type { ConfigMap } from '../../../model/schema/types/core-v1.ts';
import type { Core } from '../../../rest/core.ts';
import { ensure, SETTLED, startLoop, wakeOnChange } from '../../../rest/reconciling/loop.ts';

const metadata = { namespace: 'kube-system', name: 'extension-apiserver-authentication' };
const INTERVAL_MS = 60_000;
const EXPIRY_GRACE_MS = 5 * 60_000;
const LIST_FLAGS = [
  'requestheader-username-headers',
  'requestheader-uid-headers',
  'requestheader-group-headers',
  'requestheader-extra-headers-prefix',
  'requestheader-allowed-names',
] as const;

function unexpired(bundle: string | undefined, now: number): string[] {
  const blocks = bundle?.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  const certificates = blocks.map((block) => new X509Certificate(block));
  return certificates.filter(({ validTo }) => Date.parse(validTo) > now - EXPIRY_GRACE_MS).map(String);
}

export function publishAuthenticationInfo(core: Core): Promise<void> {
  const { flags, clock, log } = core;
  const caFlags = CA_FLAGS.filter((flag) => flags[flag]);
  const readAuthorities = (): [string, string[]][] =>
    caFlags.map((flag) => [flag, readCertificates(flag, flags[flag]).map(String)]);
  let authorities = readAuthorities();

  function merged(published: Record<string, string> = {}): Record<string, string> | undefined {
    const data = { ...published };
    for (const [key, own] of authorities) data[key] = [...new Set([...unexpired(published[key], clock.now()), ...own])].join('');
    for (const key of flags['requestheader-client-ca-file'] ? LIST_FLAGS : []) {
      const values = [...new Set([...(JSON.parse(published[key] || 'null') ?? []), ...flags[key]])];
      if (values.length > 0 || key !== 'requestheader-uid-headers') data[key] = JSON.stringify(values);
    }
    return Object.keys(data).length > 0 ? data : undefined;
  }

  const loop = startLoop(core, metadata.name, INTERVAL_MS, async () => {
    const own = merged();
    let isAllOwn = true;
    await ensure<ConfigMap>(core, 'configmaps', { metadata, data: own }, (stored) => {
      stored.data = merged(stored.data);
      isAllOwn = isEqual(stored.data, own);
    });
    // Another server's authority is dropped when it expires.
    return isAllOwn ? SETTLED : undefined;
  });
  wakeOnChange(core, loop, 'configmaps', metadata);
  const paths = caFlags.map((flag) => flags[flag]);
  core.onStop(
    watchFiles(paths, { clock, log }, () => {
      authorities = readAuthorities();
      loop.wake();
    }),
  );
  return loop.started;
}
