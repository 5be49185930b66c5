// Whether each APIService is available, from its condition.

import type { Registry } from '../../../base/metrics.ts';
import type { APIService } from '../../../model/schema/types/apiregistration-v1.ts';
import type { Core } from '../../../rest/core.ts';

/** Undefined while it is available, or has not been judged yet. */
const faultOf = (service: APIService | undefined): { reason?: string } | undefined =>
  service?.status?.conditions?.find(({ type, status }) => type === 'Available' && status !== 'True');

export function reportApiServices(core: Core, registry: Registry): void {
  const view = core.objects.view<APIService>('apiservices.apiregistration.k8s.io');
  const unavailable = registry.gauge('aggregator_unavailable_apiservice', 'Whether an APIService is unavailable.', ['name']);
  const outages = registry.counter('aggregator_unavailable_apiservice_total', 'Times that an APIService became unavailable.', [
    'name',
    'reason',
  ]);
  view.onChange((current, previous) => {
    const fault = faultOf(current?.object);
    if (current && fault && !faultOf(previous?.object)) outages.with(current.name, fault.reason ?? '').add();
  });
  registry.onScrape(() => {
    unavailable.clear();
    for (const object of view.listReadable()) unavailable.with(object.metadata.name ?? '').set(faultOf(object) ? 1 : 0);
  });
}
