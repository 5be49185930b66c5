// Fields of a pod whose feature gates are off in this release. They are dropped without a word, as the real server drops them,
// unless the stored object has them already: another server may have written it with the gate on.
import type { PodSpec, PodStatus } from '../../model/schema/types/core-v1.ts';
import { allContainers, isSidecar } from './container-lists.ts';

interface Gate {
  isUsedIn(spec: PodSpec): boolean | undefined;
  dropFrom(spec: PodSpec): void;
}

export function drop<T extends object>(holder: T | undefined, name: keyof T): void {
  if (holder?.[name] !== undefined) delete holder[name];
}

const hostnameOverride: Gate = {
  isUsedIn: (spec) => spec.hostnameOverride !== undefined,
  dropFrom: (spec) => drop(spec, 'hostnameOverride'),
};

/** All of a container's own restart policy, but for the `Always` that makes an init container a sidecar. */
const restartRules: Gate = {
  isUsedIn: (spec) =>
    allContainers(spec).some(
      (container, position) =>
        container.restartPolicyRules ||
        (container.restartPolicy !== undefined && !(isSidecar(container) && position < (spec.initContainers?.length ?? 0))),
    ),
  dropFrom(spec) {
    const sidecars = new Set(spec.initContainers?.filter(isSidecar));
    for (const container of allContainers(spec)) {
      drop(container, 'restartPolicyRules');
      if (!sidecars.has(container)) drop(container, 'restartPolicy');
    }
  },
};

const stopSignals: Gate = {
  isUsedIn: (spec) => allContainers(spec).some(({ lifecycle }) => lifecycle?.stopSignal !== undefined),
  dropFrom(spec) {
    for (const container of allContainers(spec)) {
      const { lifecycle } = container;
      if (lifecycle?.stopSignal !== undefined && !lifecycle.postStart && !lifecycle.preStop) drop(container, 'lifecycle');
      drop(lifecycle, 'stopSignal');
    }
  },
};

const envFiles: Gate = {
  isUsedIn: (spec) => allContainers(spec).some(({ env }) => env?.some(({ valueFrom }) => valueFrom?.fileKeyRef)),
  dropFrom(spec) {
    for (const { env = [] } of allContainers(spec)) for (const { valueFrom } of env) drop(valueFrom, 'fileKeyRef');
  },
};

function without<T>(list: T[] | undefined, isUnwanted: (item: T) => unknown): T[] | undefined {
  const kept = list?.filter((item) => !isUnwanted(item));
  return kept?.length ? kept : undefined;
}

/** The whole volume goes, and its mounts with it. */
const imageVolumes: Gate = {
  isUsedIn: (spec) => spec.volumes?.some(({ image }) => image),
  dropFrom(spec) {
    const names = new Set(spec.volumes?.filter(({ image }) => image).map(({ name }) => name));
    spec.volumes = without(spec.volumes, ({ image }) => image);
    for (const container of allContainers(spec))
      container.volumeMounts = without(container.volumeMounts, ({ name }) => names.has(name));
  },
};

function projection(name: 'clusterTrustBundle' | 'podCertificate'): Gate {
  return {
    isUsedIn: (spec) => spec.volumes?.some(({ projected }) => projected?.sources?.some((source) => source[name])),
    dropFrom(spec) {
      for (const { projected } of spec.volumes ?? []) for (const source of projected?.sources ?? []) drop(source, name);
    },
  };
}

const GATES = [
  hostnameOverride,
  restartRules,
  stopSignals,
  envFiles,
  imageVolumes,
  projection('clusterTrustBundle'),
  projection('podCertificate'),
];

export function dropGatedFields(spec: PodSpec, old: PodSpec | undefined): void {
  for (const gate of GATES) if (gate.isUsedIn(spec) && !(old && gate.isUsedIn(old))) gate.dropFrom(spec);
}

export function dropGatedStatusFields(status: PodStatus): void {
  drop(status, 'extendedResourceClaimStatus');
  for (const list of [status.initContainerStatuses, status.containerStatuses, status.ephemeralContainerStatuses])
    for (const container of list ?? []) drop(container, 'allocatedResourcesStatus');
}
