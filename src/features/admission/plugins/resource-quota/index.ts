// Refuses what would take a namespace past one of its ResourceQuotas, and records the usage of what it admits.
import type { Pod, ResourceQuota } from '../../../../model/schema/types/core-v1.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../../../rest/admission.ts';
import type { Core } from '../../../../rest/core.ts';
import { leniencyOf, pluginSettings } from '../../settings.ts';
import { entriesFor } from './charge.ts';
import { Ledger } from './ledger.ts';
import { demandCoveringQuota, quotaConfiguration } from './limited.ts';
import { isTerminating } from './scopes.ts';

const UNCOUNTED = ['events', 'events.events.k8s.io'];

function canAddUsage({ operation, resource: { id, kind, isStored }, subresource, object, old }: AdmissionRequest): boolean {
  if (!kind.isNamespaced || !isStored || UNCOUNTED.includes(id)) return false;
  if (operation !== 'UPDATE') return operation === 'CREATE' && !subresource;
  if (id === 'pods')
    return subresource === 'resize' || (!subresource && isTerminating(object as Pod) !== isTerminating(old as Pod));
  return id === 'persistentvolumeclaims' || (id === 'services' && !subresource);
}

export async function resourceQuota(core: Core): Promise<AdmissionPlugin> {
  const limitedResources =
    (await pluginSettings(core, 'ResourceQuota', quotaConfiguration, leniencyOf(core)))?.limitedResources ?? [];
  const view = core.objects.view<ResourceQuota>('resourcequotas');
  const ledger = new Ledger(core);
  return {
    validate(request) {
      if ((view.size === 0 && limitedResources.length === 0) || !canAddUsage(request)) return;
      const quotas = view.list(request.namespace);
      for (const limited of limitedResources) demandCoveringQuota(request, limited, quotas, core.clock.now());
      return quotas.some((quota) => entriesFor(request, quota).length > 0) ? ledger.charge(request) : undefined;
    },
  };
}
