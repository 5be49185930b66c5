// The API objects that a pod names, which its kubelet must read in order to run it.
import type { Pod, PodSpec, Volume } from '../../../model/schema/types/core-v1.ts';

type Names = (string | undefined)[];

const MIRROR_ANNOTATION = 'kubernetes.io/config.mirror';

/** A mirror pod only shows a pod that a kubelet runs from a file of its own. */
export const isMirrorPod = (pod: Pod): boolean => pod.metadata.annotations?.[MIRROR_ANNOTATION] !== undefined;

const present = (names: Names): string[] => names.filter((name): name is string => Boolean(name));

/** What every container takes its environment from. */
export function environmentSources(spec: PodSpec): { secrets: string[]; configMaps: string[] } {
  const containers = [...(spec.initContainers ?? []), ...(spec.containers ?? []), ...(spec.ephemeralContainers ?? [])];
  const wholes = containers.flatMap(({ envFrom }) => envFrom ?? []);
  const keys = containers.flatMap(({ env }) => env ?? []).map(({ valueFrom }) => valueFrom);
  return {
    secrets: present([...wholes.map(({ secretRef }) => secretRef?.name), ...keys.map((key) => key?.secretKeyRef?.name)]),
    configMaps: present([
      ...wholes.map(({ configMapRef }) => configMapRef?.name),
      ...keys.map((key) => key?.configMapKeyRef?.name),
    ]),
  };
}

function volumeSecrets(volume: Volume): Names {
  const { cephfs, cinder, flexVolume, rbd, scaleIO, iscsi, storageos } = volume;
  return [
    volume.secret?.secretName,
    volume.azureFile?.secretName,
    volume.csi?.nodePublishSecretRef?.name,
    ...[cephfs, cinder, flexVolume, rbd, scaleIO, iscsi, storageos].map((source) => source?.secretRef?.name),
    ...(volume.projected?.sources ?? []).map(({ secret }) => secret?.name),
  ];
}

function volumeConfigMaps({ configMap, projected }: Volume): Names {
  return [configMap?.name, ...(projected?.sources ?? []).map((source) => source.configMap?.name)];
}

export function secretsOf({ spec }: Pod): string[] {
  const pullSecrets = (spec.imagePullSecrets ?? []).map(({ name }) => name);
  return present([...pullSecrets, ...environmentSources(spec).secrets, ...(spec.volumes ?? []).flatMap(volumeSecrets)]);
}

export function configMapsOf({ spec }: Pod): string[] {
  return present([...environmentSources(spec).configMaps, ...(spec.volumes ?? []).flatMap(volumeConfigMaps)]);
}

export function volumeClaimsOf({ metadata, spec }: Pod): string[] {
  const claimOf = (volume: Volume): string | undefined =>
    volume.ephemeral ? `${metadata.name}-${volume.name}` : volume.persistentVolumeClaim?.claimName;
  return present((spec.volumes ?? []).map(claimOf));
}

export function resourceClaimsOf({ spec, status }: Pod): string[] {
  const generated = new Map(status?.resourceClaimStatuses?.map(({ name, resourceClaimName }) => [name, resourceClaimName]));
  const claims = (spec.resourceClaims ?? []).map(({ name, resourceClaimName }) => resourceClaimName ?? generated.get(name));
  return present([...claims, status?.extendedResourceClaimStatus?.resourceClaimName]);
}
