// A kubelet asks only for the certificates that its own pods are to be given.
import { may } from '../../../../access/authz/index.ts';
import type { ApiObject } from '../../../../model/object.ts';
import type { PodCertificateRequest } from '../../../../model/schema/types/certificates-v1.ts';
import type { Pod } from '../../../../model/schema/types/core-v1.ts';
import { created } from '../../requests.ts';
import { lookUp, type Restriction } from './restriction.ts';

export const podCertificateObjection: Restriction = async (request, node, core) => {
  const { namespace, caller } = request;
  const spec = created<PodCertificateRequest>(request)?.spec;
  if (!spec) return 'may only create pod certificate requests';
  if (spec.nodeName !== node || lookUp(core, 'node', '', node).metadata.uid !== spec.nodeUID)
    return 'must put its own name and UID in a pod certificate request';

  const pod = lookUp<Pod>(core, 'pod', namespace, spec.podName);
  if (pod.metadata.uid !== spec.podUID) return 'named a pod that has another UID: it may have been deleted and made again';
  if (pod.spec.nodeName !== node) return 'requested a certificate for a pod on another node';
  if (pod.metadata.annotations?.['kubernetes.io/config.mirror'] !== undefined) return 'requested a certificate for a mirror pod';
  const name = spec.serviceAccountName;
  const account = core.objects.view<ApiObject>('serviceaccounts').entry(namespace, name)?.read();
  if (pod.spec.serviceAccountName !== name || account?.metadata.uid !== spec.serviceAccountUID)
    return "must put the name and UID of the pod's service account in a pod certificate request";

  const projections = (pod.spec.volumes ?? []).flatMap(({ projected }) => projected?.sources ?? []);
  if (projections.some(({ podCertificate }) => podCertificate?.signerName === spec.signerName)) return undefined;
  const resource = spec.signerName.replaceAll('/', ':');
  const right = { verb: 'request-podcertificate-signer', group: 'certificates.k8s.io', version: '*', resource, namespace, name };
  return (await may(core, caller.user, right))
    ? undefined
    : `may not ask the signer ${JSON.stringify(spec.signerName)}, which the pod does not use`;
};
