// Limits what a kubelet writes to its own node, the pods on it, and what belongs to those.

import { nodeNameOf } from '../../../../access/authn/users.ts';
import { isEqual } from '../../../../base/json.ts';
import type { ApiObject } from '../../../../model/object.ts';
import type { CertificateSigningRequest } from '../../../../model/schema/types/certificates-v1.ts';
import type { PersistentVolumeClaim } from '../../../../model/schema/types/core-v1.ts';
import type { ResourceSlice } from '../../../../model/schema/types/resource-v1.ts';
import type { AdmissionPlugin } from '../../../../rest/admission.ts';
import type { Core } from '../../../../rest/core.ts';
import { created, refusal } from '../../requests.ts';
import { subjectOf } from '../certificates.ts';
import { nodeObjection } from './nodes.ts';
import { podCertificateObjection } from './pod-certificates.ts';
import { podObjection } from './pods.ts';
import type { Restriction } from './restriction.ts';
import { tokenObjection } from './tokens.ts';

const KUBELET_SIGNERS = ['kubernetes.io/kubelet-serving', 'kubernetes.io/kube-apiserver-client-kubelet'];

const namesake: Restriction = ({ name, object }, node) =>
  (name || object?.metadata.name) === node ? undefined : 'may write only the object that has its own name';

const leaseObjection: Restriction = (request, node, core) =>
  request.namespace === 'kube-node-lease' ? namesake(request, node, core) : 'may write leases only in kube-node-lease';

/** All of a claim but what a kubelet reports as it resizes the volume. */
function withoutResizeStatus(object: ApiObject | undefined): object {
  const claim = object as PersistentVolumeClaim;
  const reported = {
    capacity: undefined,
    conditions: undefined,
    allocatedResources: undefined,
    allocatedResourceStatuses: undefined,
  };
  const metadata = { ...claim.metadata, resourceVersion: undefined, managedFields: undefined };
  return { metadata, spec: claim.spec, status: { ...claim.status, ...reported } };
}

const claimObjection: Restriction = ({ subresource, object, old }) =>
  subresource === 'status' && isEqual(withoutResizeStatus(object), withoutResizeStatus(old))
    ? undefined
    : 'may change only the capacity, conditions and allocated resources in the status of a claim';

const sliceObjection: Restriction = ({ object, old }, node) =>
  ((old ?? object) as ResourceSlice).spec.nodeName === node ? undefined : 'may write only resource slices with its own nodeName';

const certificateObjection: Restriction = (request, node, core) => {
  const signingRequest = created<CertificateSigningRequest>(request);
  if (
    !signingRequest ||
    !KUBELET_SIGNERS.includes(signingRequest.spec.signerName) ||
    !core.features.has('ownKubeletCertificates') ||
    core.features.has('AllowInsecureKubeletCertificateSigningRequests')
  )
    return undefined;
  const { commonName } = subjectOf(request, signingRequest);
  return commonName === `system:node:${node}` ? undefined : `may request a kubelet certificate only with CN=system:node:${node}`;
};

const RESTRICTIONS: Readonly<Record<string, Restriction>> = {
  nodes: (request, node, core) => namesake(request, node, core) ?? nodeObjection(request),
  pods: podObjection,
  serviceaccounts: tokenObjection,
  persistentvolumeclaims: claimObjection,
  'leases.coordination.k8s.io': leaseObjection,
  'csinodes.storage.k8s.io': namesake,
  'resourceslices.resource.k8s.io': sliceObjection,
  'certificatesigningrequests.certificates.k8s.io': certificateObjection,
  'podcertificaterequests.certificates.k8s.io': podCertificateObjection,
};

export const nodeRestriction = (core: Core): AdmissionPlugin => ({
  resources: Object.keys(RESTRICTIONS),
  mutate(request) {
    const node = nodeNameOf(request.caller.user);
    if (node === undefined || request.operation === 'CONNECT') return;
    if (node === '') throw refusal(request, 'the user name does not say which node it is');
    function enforce(objection: string | undefined): void {
      if (objection) throw refusal(request, `node ${JSON.stringify(node)} ${objection}`);
    }
    const answer = RESTRICTIONS[request.resource.id]?.(request, node, core);
    return answer instanceof Promise ? answer.then(enforce) : enforce(answer);
  },
});
