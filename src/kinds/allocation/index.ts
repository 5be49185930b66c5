// Cluster IPs and node ports: services.ts hands them out from the pools, and the loops here keep the pools true.
import { messageOf } from '../../base/errors.ts';
import { every } from '../../base/runtime/clock.ts';
import type { Core } from '../../rest/core.ts';
import { excuseIfUnreadable } from '../../rest/readability.ts';
import { SETTLED, startLoop } from '../../rest/reconciling/loop.ts';
import { SERVICE_CIDRS } from './address-pool.ts';
import { ensureDefaultCidr } from './default-cidr.ts';
import { pools, usesAddressObjects } from './pools.ts';
import { Repair } from './repair.ts';

const REPAIR_INTERVAL_MS = 3 * 60_000;
const DEFAULT_CIDR_INTERVAL_MS = 10_000;

export async function startAllocation(core: Core): Promise<void> {
  const { clock, log, stopping } = core;
  const running = new Set<Promise<void>>();
  const inBackground = (work: Promise<void>): void => {
    const logged = work.catch((error) => {
      if (!stopping.aborted) log.warn('Repairing Service allocations failed, and will be tried again', { err: messageOf(error) });
    });
    running.add(logged);
    void logged.then(() => running.delete(logged));
  };
  core.onStop(async () => void (await Promise.all(running)));

  // Bad ranges stop the server here.
  core.use(pools);
  if (usesAddressObjects(core)) {
    await ensureDefaultCidr(core).catch((error) => excuseIfUnreadable(core, error));
    const cidrs = core.objects.view(SERVICE_CIDRS);
    const loop = startLoop(core, 'default ServiceCIDR', DEFAULT_CIDR_INTERVAL_MS, async () => {
      if (!cidrs.entry('', 'kubernetes')) await ensureDefaultCidr(core);
      return SETTLED;
    });
    // As on the real server, it comes back only after a while, which lets an operator put another in its place.
    cidrs.onChange((current) => void (current || loop.wakeLater()));
  }

  if (!core.catalog.byId('services')) return;
  const repair = new Repair(core);
  inBackground(repair.run(!core.cache.store.isShared));
  core.onStop(every(clock, REPAIR_INTERVAL_MS, () => inBackground(repair.run(false))));
}
