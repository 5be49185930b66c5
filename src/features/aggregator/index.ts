// The aggregator sends the requests for a group version to the extension server that its APIService names.
// Most clusters begin with none, so its code loads when an APIService first says more than the server would by itself.
import { messageOf } from '../../base/errors.ts';
import type { APIService } from '../../model/schema/types/apiregistration-v1.ts';
import type { Core } from '../../rest/core.ts';
import { API_SERVICES } from './kinds/availability.ts';
import { isUsual } from './local-api-services.ts';

export async function startAggregator(core: Core): Promise<void> {
  const services = core.objects.view<APIService>(API_SERVICES);

  async function load(): Promise<void> {
    const { aggregate } = await import('./registry.ts');
    if (!core.stopping.aborted) aggregate(core);
  }

  if (!services.listReadable().every(isUsual)) return load();
  const stopWatching = services.onChange((current) => {
    if (!current || isUsual(current.object)) return;
    stopWatching();
    load().catch((error) => core.log.error('The aggregator could not start', { err: messageOf(error) }));
  });
}
