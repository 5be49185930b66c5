// An owner reference can have an object deleted, or keep its owner from going. So setting one needs those rights.

import { may } from '../../../access/authz/index.ts';
import { isEqual } from '../../../base/json.ts';
import { splitApiVersion } from '../../../model/object.ts';
import type { OwnerReference } from '../../../model/schema/types/meta-v1.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { refusal } from '../requests.ts';

const FINALIZING = { verb: 'update', subresource: 'finalizers' };

async function demandFinalizing(
  core: Core,
  request: AdmissionRequest,
  { apiVersion, kind, name }: OwnerReference,
): Promise<void> {
  const owner = core.catalog.resources().find((resource) => resource.apiVersion === apiVersion && resource.kind.kind === kind);
  if (!owner) throw refusal(request, `cannot set blockOwnerDeletion: the kind ${kind} in ${apiVersion} is not served`);
  const namespace = owner.kind.isNamespaced ? request.namespace : '';
  if (
    await may(core, request.caller.user, {
      ...FINALIZING,
      ...splitApiVersion(apiVersion),
      resource: owner.resource,
      namespace,
      name,
    })
  )
    return;
  throw refusal(request, `cannot set blockOwnerDeletion without the right to update the finalizers of ${owner.id} "${name}"`);
}

async function checkChange(
  core: Core,
  request: AdmissionRequest,
  owners: OwnerReference[],
  oldOwners: OwnerReference[],
): Promise<void> {
  const {
    operation,
    resource: { group, version, resource },
    subresource,
    namespace,
    name,
    caller,
  } = request;
  if (
    operation !== 'CREATE' &&
    !(await may(core, caller.user, { verb: 'delete', group, version, resource, subresource, namespace, name }))
  ) {
    throw refusal(request, 'cannot set an ownerRef without the right to delete the object');
  }
  const blockedBefore = new Set(oldOwners.filter(({ blockOwnerDeletion }) => blockOwnerDeletion).map(({ uid }) => uid));
  const newlyBlocked = owners.filter(({ blockOwnerDeletion, uid }) => blockOwnerDeletion && !blockedBefore.has(uid));
  if (
    newlyBlocked.length === 0 ||
    (await may(core, caller.user, { ...FINALIZING, group: '*', version: '*', resource: '*', name: '*' }))
  )
    return;
  for (const owner of newlyBlocked) await demandFinalizing(core, request, owner);
}

export const ownerReferencesPermission = (core: Core): AdmissionPlugin => ({
  validate(request) {
    const { operation, resource, subresource, object, old } = request;
    // A pod's status endpoint keeps its owners, whatever is sent.
    if ((operation !== 'CREATE' && operation !== 'UPDATE') || (resource.id === 'pods' && subresource === 'status')) return;
    const [owners, oldOwners] = [object?.metadata.ownerReferences ?? [], old?.metadata.ownerReferences ?? []];
    return isEqual(owners, oldOwners) ? undefined : checkChange(core, request, owners, oldOwners);
  },
});
