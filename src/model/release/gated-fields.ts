// Fields that a release knows before their feature is on by default. Until then it accepts them and silently drops them.
// Those that are still off in the newest release are dropped by their own kinds.

/** By type and field: the first release that keeps it. */
export const KEPT_SINCE: Readonly<Record<string, Readonly<Record<string, number>>>> = {
  Container: { restartPolicy: 29, resizePolicy: 33 },
  ContainerStatus: { volumeMounts: 31, allocatedResources: 33, resources: 33, user: 33 },
  CustomResourceDefinitionVersion: { selectableFields: 31 },
  EndpointHints: { forNodes: 34 },
  JobSpec: { backoffLimitPerIndex: 29, maxFailedIndexes: 29, podReplacementPolicy: 29, successPolicy: 31, managedBy: 32 },
  LifecycleHandler: { sleep: 30 },
  LoadBalancerIngress: { ipMode: 30 },
  NodeStatus: { runtimeHandlers: 31, features: 33 },
  PersistentVolumeClaimSpec: { volumeAttributesClassName: 34 },
  PersistentVolumeClaimStatus: {
    allocatedResources: 32,
    allocatedResourceStatuses: 32,
    currentVolumeAttributesClassName: 34,
    modifyVolumeStatus: 34,
  },
  PersistentVolumeSpec: { volumeAttributesClassName: 34 },
  PersistentVolumeStatus: { lastPhaseTransitionTime: 29 },
  PodAffinityTerm: { matchLabelKeys: 31, mismatchLabelKeys: 31 },
  PodCondition: { observedGeneration: 34 },
  PodSecurityContext: { seLinuxChangePolicy: 33, supplementalGroupsPolicy: 33 },
  PodSpec: { hostUsers: 33, resourceClaims: 34, resources: 34 },
  PodStatus: { hostIPs: 29, resize: 33, observedGeneration: 34, resourceClaimStatuses: 34 },
  ResourceRequirements: { claims: 34 },
  SecurityContext: { procMount: 33 },
  ServiceSpec: { trafficDistribution: 31 },
  VolumeMount: { recursiveReadOnly: 31 },
};

/** Types that mean nothing once their one member is dropped, and go with it. */
export const DROPPED_WHEN_EMPTY: readonly string[] = ['LifecycleHandler'];

/** By `Type.field`: fields that are set to a harmless value where others are dropped. */
export const RESET_TO: Readonly<Record<string, string>> = { 'SecurityContext.procMount': 'Default' };
