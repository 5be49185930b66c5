// Nothing is written to a namespace that does not exist, or created in one that is going away.

import { ApiError, forbidden, notFound } from '../../../base/errors.ts';
import { TERMINATING } from '../../../base/phrases/access.ts';
import type { Namespace } from '../../../model/schema/types/core-v1.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { refusal, withObject } from '../requests.ts';

const NAMESPACES = { group: '', resource: 'namespaces' };
const PERMANENT = ['default', 'kube-system', 'kube-public'];

/** Controllers look for this cause, to know that retrying is useless. */
function terminating(request: AdmissionRequest): ApiError {
  const { namespace } = request;
  const { code, reason, message, details } = refusal(
    request,
    `unable to create new content in namespace ${namespace} ${TERMINATING}`,
  );
  const cause = {
    reason: 'NamespaceTerminating',
    message: `namespace ${namespace} is being terminated`,
    field: 'metadata.namespace',
  };
  return new ApiError(code, reason, message, { ...details, causes: [cause] });
}

export const namespaceLifecycle = (core: Core): AdmissionPlugin => ({
  mutate(request) {
    const { operation, resource, namespace, name } = request;
    if (resource.id === 'namespaces') {
      if (operation === 'DELETE' && PERMANENT.includes(name))
        throw forbidden(NAMESPACES, name, 'this namespace may not be deleted');
      return;
    }
    if (!namespace || operation === 'DELETE' || operation === 'CONNECT') return;
    if (operation === 'UPDATE' && core.features.has('updatesOutliveNamespace')) return;
    // Refusing a review would tell its caller whether the namespace exists.
    if (resource.id === 'localsubjectaccessreviews.authorization.k8s.io') return;

    return withObject<Namespace>(core, request, ['namespaces', '', namespace], (found) => {
      if (!found) throw notFound(NAMESPACES, namespace);
      if (operation === 'CREATE' && found.status?.phase === 'Terminating') throw terminating(request);
    });
  },
});
