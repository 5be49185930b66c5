// A kubelet gets only the tokens that its own pods are to be given.
import { may } from '../../../../access/authz/index.ts';
import { volumeClaimsOf } from '../../../../access/authz/node/pod-references.ts';
import type { TokenRequest } from '../../../../model/schema/types/authentication-v1.ts';
import type { PersistentVolume, PersistentVolumeClaim, Pod } from '../../../../model/schema/types/core-v1.ts';
import type { CSIDriver } from '../../../../model/schema/types/storage-v1.ts';
import type { Core } from '../../../../rest/core.ts';
import { lookUp, type Restriction } from './restriction.ts';

function csiDriversOf({ objects }: Core, pod: Pod): string[] {
  const claimed = volumeClaimsOf(pod).map((name) => {
    const claim = objects
      .view<PersistentVolumeClaim>('persistentvolumeclaims')
      .entry(pod.metadata.namespace ?? '', name)
      ?.read();
    return objects
      .view<PersistentVolume>('persistentvolumes')
      .entry('', claim?.spec.volumeName ?? '')
      ?.read().spec;
  });
  return [...(pod.spec.volumes ?? []), ...claimed].flatMap((source) => source?.csi?.driver ?? []);
}

/** The empty audience stands for the API server's own. */
function isAskedForBy(core: Core, pod: Pod, audience: string): boolean {
  const projections = (pod.spec.volumes ?? []).flatMap(({ projected }) => projected?.sources ?? []);
  if (projections.some(({ serviceAccountToken }) => serviceAccountToken && (serviceAccountToken.audience ?? '') === audience))
    return true;
  return csiDriversOf(core, pod).some((name) => {
    const driver = core.objects.view<CSIDriver>('csidrivers.storage.k8s.io').get('', name);
    return driver?.spec.tokenRequests?.some((wanted) => wanted.audience === audience);
  });
}

export const tokenObjection: Restriction = async ({ subresource, namespace, name, object, caller }, node, core) => {
  if (subresource !== 'token') return undefined;
  const { boundObjectRef: bound, audiences } = (object as TokenRequest).spec;
  if (bound?.apiVersion !== 'v1' || bound.kind !== 'Pod' || !bound.name || !bound.uid)
    return 'must bind a token to a pod, by name and UID';
  const pod = lookUp<Pod>(core, 'pod', namespace, bound.name);
  if (pod.metadata.uid !== bound.uid) return 'named a pod that has another UID: it may have been deleted and made again';
  if (pod.spec.nodeName !== node) return 'requested a token bound to a pod on another node';
  if (!core.features.has('ServiceAccountNodeAudienceRestriction')) return undefined;

  const [audience = '', ...more] = audiences ?? [];
  if (more.length > 0) return 'may request a token for only one audience';
  if (isAskedForBy(core, pod, audience)) return undefined;
  const right = { verb: 'request-serviceaccounts-token-audience', version: 'v1', resource: audience, namespace, name };
  return (await may(core, caller.user, right))
    ? undefined
    : `may not request the audience ${JSON.stringify(audience)}, which the pod does not use`;
};
