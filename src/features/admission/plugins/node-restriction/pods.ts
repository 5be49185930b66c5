// A kubelet creates only mirror pods, and otherwise touches only the pods that are bound to it.

import { configMapsOf, isMirrorPod, secretsOf } from '../../../../access/authz/node/pod-references.ts';
import { isEqual } from '../../../../base/json.ts';
import type { Pod, Volume } from '../../../../model/schema/types/core-v1.ts';
import type { Core } from '../../../../rest/core.ts';
import { lookUp, type Restriction } from './restriction.ts';

const NOT_ITS_OWN = 'may do this only to pods whose spec.nodeName is itself';

function needsApiObject({ csi, ephemeral, glusterfs, persistentVolumeClaim, projected }: Volume): boolean {
  return Boolean(
    csi ?? ephemeral ?? glusterfs ?? persistentVolumeClaim ?? projected?.sources?.some(({ downwardAPI }) => !downwardAPI),
  );
}

function refersToApiObjects(pod: Pod): boolean {
  const { serviceAccountName, resourceClaims = [], volumes = [] } = pod.spec;
  return (
    Boolean(serviceAccountName) ||
    [...secretsOf(pod), ...configMapsOf(pod), ...resourceClaims].length > 0 ||
    volumes.some(needsApiObject)
  );
}

function mirrorPodObjection(pod: Pod, node: string, core: Core): string | undefined {
  if (!isMirrorPod(pod)) return 'can only create mirror pods';
  if (pod.spec.nodeName !== node) return NOT_ITS_OWN;
  const [owner, ...others] = pod.metadata.ownerReferences ?? [];
  const isOwned = owner?.apiVersion === 'v1' && owner.kind === 'Node' && owner.name === node && others.length === 0;
  if (!isOwned || !owner.controller || owner.blockOwnerDeletion)
    return 'must be the one controlling owner of its mirror pod, without blockOwnerDeletion';
  if (owner.uid !== lookUp(core, 'node', '', node).metadata.uid) return 'has another UID than the one in the owner reference';
  return refersToApiObjects(pod) ? 'can not create pods that reference other API objects' : undefined;
}

function statusObjection(pod: Pod, old: Pod): string | undefined {
  if (!isEqual(pod.metadata.labels ?? {}, old.metadata.labels ?? {})) return 'cannot update labels through pod status';
  const claimsOf = ({ status }: Pod): unknown => [status.resourceClaimStatuses, status.extendedResourceClaimStatus];
  return isEqual(claimsOf(pod), claimsOf(old)) ? undefined : 'cannot update resource claim statuses';
}

export const podObjection: Restriction = ({ operation, subresource, namespace, name, object, old }, node, core) => {
  const ownership = (pod: Pod): string | undefined => (pod.spec.nodeName === node ? undefined : NOT_ITS_OWN);
  if (subresource === 'status') return ownership(old as Pod) ?? statusObjection(object as Pod, old as Pod);
  if (subresource === 'eviction') return ownership(lookUp<Pod>(core, 'pod', namespace, name));
  if (!subresource && operation === 'DELETE') return ownership(old as Pod);
  if (!subresource && operation === 'CREATE') return mirrorPodObjection(object as Pod, node, core);
  return 'may only create, delete and evict pods, and update their status';
};
