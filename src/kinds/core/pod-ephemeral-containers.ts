// pods/ephemeralcontainers adds containers to a running pod, to debug it.

import { clone } from '../../base/json.ts';
import type { Pod, PodSpec } from '../../model/schema/types/core-v1.ts';
import type { Part } from '../../rest/kind.ts';
import { keepMetadata } from '../keep-metadata.ts';
import { isEquivalent } from '../pod-spec/equivalence.ts';
import { checkPod, isStatic } from './pod-rules.ts';

/** Makes `pod` the stored one again, but for `changes` to its spec and the record of who made them. */
export function keepOnly(changes: Partial<PodSpec>, pod: Pod, old: Pod): void {
  keepMetadata(pod, { old });
  pod.spec = { ...clone(old.spec), ...changes };
  pod.status = old.status;
}

export const ephemeralContainersPart: Part<Pod> = {
  hasNoTable: true,
  checksNames: true,
  prepare: (pod, { old }) => keepOnly({ ephemeralContainers: pod.spec.ephemeralContainers }, pod, old),
  validate(pod, old) {
    if (isStatic(old)) return pod.absolute('[]').forbidden('a static pod cannot have ephemeral containers');
    checkPod(pod);
    const list = pod.at('spec').at('ephemeralContainers');
    const byName = new Map(list.value?.map((container) => [container.name, container]));
    for (const container of old.spec.ephemeralContainers ?? [])
      if (!isEquivalent('EphemeralContainer', byName.get(container.name), container))
        list.forbidden(`the ephemeral container "${container.name}" exists, and cannot be changed or removed`);
  },
};
