// Two older answers to a write in a namespace that does not exist: make the namespace, or refuse.

import { hasReason, messageOf, notFound } from '../../../base/errors.ts';
import type { Namespace } from '../../../model/schema/types/core-v1.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { refusal, withObject } from '../requests.ts';

const isInNamespace = ({ namespace, resource }: AdmissionRequest): boolean => namespace !== '' && resource.id !== 'namespaces';

export function namespaceAutoProvision(core: Core): AdmissionPlugin {
  async function provide(request: AdmissionRequest): Promise<void> {
    try {
      await core.objects.create<Namespace>('namespaces', { metadata: { name: request.namespace } });
    } catch (error) {
      if (!hasReason(error, 'AlreadyExists')) throw refusal(request, `its namespace cannot be made: ${messageOf(error)}`);
    }
  }
  const namespaces = core.objects.view<Namespace>('namespaces');
  return {
    mutate(request) {
      if (request.operation !== 'CREATE' || request.isDryRun || !isInNamespace(request)) return;
      return namespaces.get('', request.namespace) ? undefined : provide(request);
    },
  };
}

export const namespaceExists = (core: Core): AdmissionPlugin => ({
  validate(request) {
    if (request.operation === 'CONNECT' || !isInNamespace(request)) return;
    return withObject<Namespace>(core, request, ['namespaces', '', request.namespace], (found) => {
      if (!found) throw notFound({ group: '', resource: 'namespaces' }, request.namespace);
    });
  },
});
