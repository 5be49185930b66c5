// The ServiceCIDR named `kubernetes`, which holds the ranges of --service-cluster-ip-range.
import { hasReason } from '../../base/errors.ts';
import { formatCidr } from '../../base/ip.ts';
import { isEqual } from '../../base/json.ts';
import { formatTime } from '../../model/codec/time.ts';
import type { ServiceCIDR } from '../../model/schema/types/networking-v1.ts';
import type { Core } from '../../rest/core.ts';
import { SERVICE_CIDRS } from './address-pool.ts';
import { serviceRanges } from './ranges.ts';

const NAME = 'kubernetes';

/** Creates it, gives it a second family when the flag has gained one, and marks it ready. Other ranges stay as they are. */
export async function ensureDefaultCidr({ flags, objects, clock, log }: Core): Promise<void> {
  const cidrs = serviceRanges(flags).map(formatCidr);
  const ready = {
    type: 'Ready',
    status: 'True',
    reason: '',
    message: 'Kubernetes default Service CIDR is ready',
    lastTransitionTime: formatTime(clock.now()),
  };
  const options = { skipAdmission: true };
  const stored = objects.view<ServiceCIDR>(SERVICE_CIDRS).get('', NAME);
  if (!stored) {
    const object = { metadata: { name: NAME }, spec: { cidrs }, status: { conditions: [ready] } };
    await objects.create<ServiceCIDR>(SERVICE_CIDRS, object, options).catch((error) => {
      if (!hasReason(error, 'AlreadyExists')) throw error;
    });
    return;
  }
  const isSame = isEqual(stored.spec.cidrs, cidrs);
  if (stored.metadata.deletionTimestamp || (isSame && stored.status.conditions)) return;
  if (!isSame && !isEqual(stored.spec.cidrs, cidrs.slice(0, 1))) {
    log.warn('The default ServiceCIDR differs from --service-cluster-ip-range, and applies until it is deleted', {
      stored: stored.spec.cidrs,
      flag: cidrs,
    });
    return;
  }
  const complete = (object: ServiceCIDR): void => {
    object.spec.cidrs = cidrs;
    object.status.conditions ??= [ready];
  };
  await objects.update<ServiceCIDR>(SERVICE_CIDRS, '', NAME, complete, options);
}
