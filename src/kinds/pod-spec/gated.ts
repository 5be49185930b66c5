// Fields of a pod whose feature gates are off in this release. They are dropped without a word, as the real server drops them.
import type { PodSpec, PodStatus } from '../../schema/types/core-v1.ts';
import { allContainers } from './container-lists.ts';

export function drop<T extends object>(holder: T | undefined, name: keyof T): void {
  if (holder?.[name] !== undefined) delete holder[name];
}

export function dropGatedFields(spec: PodSpec): void {
  drop(spec, 'hostnameOverride');
  for (const container of allContainers(spec)) {
    drop(container, 'restartPolicyRules');
    const { lifecycle } = container;
    if (lifecycle?.stopSignal !== undefined && !lifecycle.postStart && !lifecycle.preStop) drop(container, 'lifecycle');
    drop(lifecycle, 'stopSignal');
    for (const { valueFrom } of container.env ?? []) drop(valueFrom, 'fileKeyRef');
  }
  for (const volume of spec.volumes ?? []) {
    drop(volume, 'image');
    for (const source of volume.projected?.sources ?? []) {
      drop(source, 'clusterTrustBundle');
      drop(source, 'podCertificate');
    }
  }
}

export function dropGatedStatusFields(status: PodStatus): void {
  drop(status, 'extendedResourceClaimStatus');
  for (const list of [status.initContainerStatuses, status.containerStatuses, status.ephemeralContainerStatuses])
    for (const container of list ?? []) drop(container, 'allocatedResourcesStatus');
}
