// Each server holds a Lease in kube-system, named after its host, and clears away those of servers that have gone.
import { createHash, randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { formatMicroTime } from '../../../model/codec/time.ts';
import type { Lease } from '../../../model/schema/types/coordination-v1.ts';
import type { Core } from '../../../rest/core.ts';
import { ensure, OWN_WRITE, startLoop } from '../../../rest/reconciling/loop.ts';

const LEASES = 'leases.coordination.k8s.io';
const NAMESPACE = 'kube-system';
const COMPONENT = 'kube-apiserver';
const IDENTITY_LABEL = 'apiserver.kubernetes.io/identity';
const RENEW_INTERVAL_MS = 10_000;
const DURATION_SECONDS = 3600;
const BASE32 = 'abcdefghijklmnopqrstuvwxyz234567';

/** The name that kube-apiserver takes on the same host, so that one replaces the other's lease. */
function leaseNameOf(host: string): string {
  const hash = createHash('sha256');
  for (const part of [host, COMPONENT]) hash.update(Buffer.of(part.length >> 8, part.length)).update(part);
  // 128 bits, padded to 26 digits of five.
  const digits = (BigInt(`0x${hash.digest('hex').slice(0, 32)}`) << 2n).toString(32).padStart(26, '0');
  return `apiserver-${[...digits].map((digit) => BASE32[Number.parseInt(digit, 32)]).join('')}`;
}

async function deleteExpired({ objects, clock }: Core): Promise<void> {
  for (const stored of objects.view<Lease>(LEASES).entries(NAMESPACE)) {
    if (stored.labels?.[IDENTITY_LABEL] !== COMPONENT) continue;
    const { spec, metadata } = stored.read();
    if (Date.parse(spec.renewTime ?? '') + 1000 * (spec.leaseDurationSeconds ?? 0) >= clock.now()) continue;
    await objects.delete(
      LEASES,
      NAMESPACE,
      stored.name,
      { preconditions: { resourceVersion: metadata.resourceVersion } },
      OWN_WRITE,
    );
  }
}

export function holdIdentityLease(core: Core): Promise<void> {
  const host = hostname();
  const name = leaseNameOf(host);
  const holderIdentity = `${name}_${randomUUID()}`;
  const metadata = { namespace: NAMESPACE, name, labels: { [IDENTITY_LABEL]: COMPONENT, 'kubernetes.io/hostname': host } };
  return startLoop(core, 'identity lease', RENEW_INTERVAL_MS, async () => {
    const spec = { holderIdentity, leaseDurationSeconds: DURATION_SECONDS, renewTime: formatMicroTime(core.clock.now()) };
    await ensure<Lease>(core, LEASES, { metadata, spec }, (lease) => Object.assign(lease.spec, spec));
    await deleteExpired(core);
  }).started;
}
