// Which objects belong with a node:
//
//   node ← pod → secret, config map, service account, resource claim
//          pod → volume claim ← persistent volume → secret
//   node ← volume attachment, resource slice
//
// The cache already indexes pods by node, so a question costs as much as one node has pods, whatever the cluster's size.
// A pod's edges are worked out when a kubelet first needs them, and go when that version of the pod does.
import type { ApiObject } from '../../../model/object.ts';
import type { PersistentVolume, Pod } from '../../../model/schema/types/core-v1.ts';
import type { Core } from '../../../rest/core.ts';
import type { Stored } from '../../../rest/objects.ts';
import { rememberPerEntry } from '../../../rest/remember.ts';
import { configMapsOf, isMirrorPod, resourceClaimsOf, secretsOf, volumeClaimsOf } from './pod-references.ts';

export interface NodeGraph {
  /** Whether an object of the resource with this id belongs with the node. */
  connects(node: string, id: string, namespace: string, name: string): boolean;
}

interface Reference {
  readonly namespace?: string;
  readonly name?: string;
}

function edgesOf(pod: Pod): string[] {
  const edges = (id: string, names: string[]): string[] => names.map((name) => `${id}/${name}`);
  // A kubelet makes mirror pods itself, so they must not earn it anything.
  if (isMirrorPod(pod)) return [];
  return [
    ...edges('serviceaccounts', pod.spec.serviceAccountName ? [pod.spec.serviceAccountName] : []),
    ...edges('secrets', secretsOf(pod)),
    ...edges('configmaps', configMapsOf(pod)),
    ...edges('persistentvolumeclaims', volumeClaimsOf(pod)),
    ...edges('resourceclaims.resource.k8s.io', resourceClaimsOf(pod)),
  ];
}

/** The secrets that a node needs to mount the volume, as `namespace/name`. Those of a CSI controller are not among them. */
function nodeSecretsOf({ spec }: PersistentVolume): string[] {
  const { azureFile, cephfs, cinder, csi, flexVolume, iscsi, rbd, scaleIO, storageos } = spec;
  const references: (Reference | null | undefined)[] = [
    azureFile && { namespace: azureFile.secretNamespace ?? undefined, name: azureFile.secretName },
    ...[cephfs, cinder, flexVolume, iscsi, rbd, scaleIO, storageos].map((source) => source?.secretRef),
    ...[csi?.nodePublishSecretRef, csi?.nodeStageSecretRef, csi?.nodeExpandSecretRef],
  ];
  return references.flatMap((secret) => (secret?.name ? [`${secret.namespace || spec.claimRef?.namespace}/${secret.name}`] : []));
}

/** For each secret, the names of the volumes that need it. */
function volumesBySecret(core: Core): Map<string, Set<string>> {
  const index = new Map<string, Set<string>>();
  function record(volume: Stored<PersistentVolume>, isPresent: boolean): void {
    const object = volume.tryRead();
    for (const secret of object ? nodeSecretsOf(object) : []) {
      const volumes = index.get(secret) ?? new Set();
      if (isPresent) volumes.add(volume.name);
      else volumes.delete(volume.name);
      if (volumes.size > 0) index.set(secret, volumes);
      else index.delete(secret);
    }
  }
  const volumes = core.objects.view<PersistentVolume>('persistentvolumes');
  for (const volume of volumes.entries()) record(volume, true);
  volumes.onChange((current, previous) => {
    if (previous) record(previous, false);
    if (current) record(current, true);
  });
  return index;
}

export function nodeGraph(core: Core): NodeGraph {
  const pods = core.objects.view<Pod>('pods');
  const podEdges = rememberPerEntry(edgesOf);
  const claimOf = rememberPerEntry((volume: PersistentVolume) => volume.spec.claimRef);

  function isUsedByPod(node: string, id: string, namespace: string | undefined, name: string | undefined): boolean {
    const edge = `${id}/${name}`;
    return pods.indexed(node).some((pod) => pod.namespace === namespace && podEdges(pod).includes(edge));
  }

  function isVolumeUsed(node: string, name: string): boolean {
    const volume = core.objects.view<PersistentVolume>('persistentvolumes').entry('', name);
    const claim = volume && claimOf(volume);
    return claim !== undefined && isUsedByPod(node, 'persistentvolumeclaims', claim.namespace, claim.name);
  }

  function isVolumeSecret(node: string, namespace: string, name: string): boolean {
    return [...(core.use(volumesBySecret).get(`${namespace}/${name}`) ?? [])].some((volume) => isVolumeUsed(node, volume));
  }

  function connects(node: string, id: string, namespace: string, name: string): boolean {
    switch (id) {
      case 'pods':
        return pods.indexedValue(namespace, name) === node;
      case 'persistentvolumes':
        return isVolumeUsed(node, name);
      case 'secrets':
        return isUsedByPod(node, id, namespace, name) || isVolumeSecret(node, namespace, name);
      case 'volumeattachments.storage.k8s.io':
      case 'resourceslices.resource.k8s.io':
        return core.objects.view<ApiObject & { spec: { nodeName?: string } }>(id).entry('', name)?.read().spec.nodeName === node;
      default:
        return isUsedByPod(node, id, namespace, name);
    }
  }

  return { connects };
}
