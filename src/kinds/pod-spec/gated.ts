// The fields of a pod that are behind a feature gate. They are gated in every pod template too.
import type { PodSpec, SecurityContext } from '../../model/schema/types/core-v1.ts';
import type { FieldGate, GatedFields } from '../../rest/gated-fields.ts';
import { allContainers, isSidecar } from './container-lists.ts';

/** All of a container's own restart policy, but for the `Always` that makes an init container a sidecar. */
const restartRules: FieldGate<PodSpec> = {
  gate: 'ContainerRestartRules',
  isUsedIn: (spec) =>
    allContainers(spec).some(
      (container, position) =>
        container.restartPolicyRules ||
        (container.restartPolicy !== undefined && !(isSidecar(container) && position < (spec.initContainers?.length ?? 0))),
    ),
  dropFrom(spec) {
    const sidecars = new Set(spec.initContainers?.filter(isSidecar));
    for (const container of allContainers(spec)) {
      delete container.restartPolicyRules;
      if (!sidecars.has(container)) delete container.restartPolicy;
    }
  },
};

function without<T>(list: T[] | undefined, isUnwanted: (item: T) => unknown): T[] | undefined {
  const kept = list?.filter((item) => !isUnwanted(item));
  return kept?.length ? kept : undefined;
}

/** The whole volume goes, and its mounts with it. */
const imageVolumes: FieldGate<PodSpec> = {
  gate: 'ImageVolume',
  isUsedIn: (spec) => spec.volumes?.some(({ image }) => image),
  dropFrom(spec) {
    const names = new Set(spec.volumes?.filter(({ image }) => image).map(({ name }) => name));
    spec.volumes = without(spec.volumes, ({ image }) => image);
    for (const container of allContainers(spec))
      container.volumeMounts = without(container.volumeMounts, ({ name }) => names.has(name));
  },
};

const procMount: FieldGate<SecurityContext> = {
  gate: 'ProcMountType',
  isUsedIn: (context) => context.procMount !== undefined && context.procMount !== 'Default',
  dropFrom(context) {
    context.procMount = 'Default';
  },
};

export const gatedInPods: GatedFields = {
  'Container.resizePolicy': 'InPlacePodVerticalScaling',
  'Container.restartPolicy': 'SidecarContainers',
  'EnvVarSource.fileKeyRef': 'EnvFiles',
  'Lifecycle.stopSignal': { gate: 'ContainerStopSignals', takesHolder: true },
  'LifecycleHandler.sleep': { gate: 'PodLifecycleSleepAction', takesHolder: true },
  'PodAffinityTerm.matchLabelKeys': 'MatchLabelKeysInPodAffinity',
  'PodAffinityTerm.mismatchLabelKeys': 'MatchLabelKeysInPodAffinity',
  'PodSecurityContext.appArmorProfile': 'AppArmorFields',
  'PodSecurityContext.seLinuxChangePolicy': 'SELinuxChangePolicy',
  'PodSecurityContext.supplementalGroupsPolicy': 'SupplementalGroupsPolicy',
  'PodSpec.containers': restartRules,
  'PodSpec.hostUsers': 'UserNamespacesSupport',
  'PodSpec.hostnameOverride': 'HostnameOverride',
  'PodSpec.resourceClaims': 'DynamicResourceAllocation',
  'PodSpec.resources': 'PodLevelResources',
  'PodSpec.schedulingGates': 'PodSchedulingReadiness',
  'PodSpec.volumes': imageVolumes,
  'ResourceRequirements.claims': 'DynamicResourceAllocation',
  'SecurityContext.appArmorProfile': 'AppArmorFields',
  'SecurityContext.procMount': procMount,
  'TopologySpreadConstraint.matchLabelKeys': 'MatchLabelKeysInPodTopologySpread',
  'TopologySpreadConstraint.minDomains': 'MinDomainsInPodTopologySpread',
  'TopologySpreadConstraint.nodeAffinityPolicy': 'NodeInclusionPolicyInPodTopologySpread',
  'TopologySpreadConstraint.nodeTaintsPolicy': 'NodeInclusionPolicyInPodTopologySpread',
  'VolumeMount.recursiveReadOnly': 'RecursiveReadOnlyMounts',
  'VolumeProjection.clusterTrustBundle': 'ClusterTrustBundleProjection',
  'VolumeProjection.podCertificate': 'PodCertificateRequest',

  'ContainerStatus.allocatedResources': 'InPlacePodVerticalScaling',
  'ContainerStatus.allocatedResourcesStatus': 'ResourceHealthStatus',
  'ContainerStatus.resources': 'InPlacePodVerticalScaling',
  'ContainerStatus.user': 'SupplementalGroupsPolicy',
  'ContainerStatus.volumeMounts': 'RecursiveReadOnlyMounts',
  'PodCondition.observedGeneration': 'PodObservedGenerationTracking',
  'PodStatus.extendedResourceClaimStatus': 'DRAExtendedResource',
  'PodStatus.hostIPs': 'PodHostIPs',
  'PodStatus.observedGeneration': 'PodObservedGenerationTracking',
  'PodStatus.resize': 'InPlacePodVerticalScaling',
  'PodStatus.resourceClaimStatuses': 'DynamicResourceAllocation',

  'ClusterTrustBundleProjection.user': 'AtomicWriteVolumeUserFields',
  'ConfigMapVolumeSource.defaultUser': 'AtomicWriteVolumeUserFields',
  'DownwardAPIVolumeFile.user': 'AtomicWriteVolumeUserFields',
  'DownwardAPIVolumeSource.defaultUser': 'AtomicWriteVolumeUserFields',
  'EmptyDirVolumeSource.mode': 'EmptyDirVolumeMode',
  'GRPCAction.mode': 'GRPCContainerProbeTLS',
  'HTTPGetAction.protocol': 'H2CContainerProbe',
  'KeyToPath.user': 'AtomicWriteVolumeUserFields',
  'PodCertificateProjection.user': 'AtomicWriteVolumeUserFields',
  'PodSpec.evictionResponders': 'EvictionRequestAPI',
  'PodSpec.schedulingGroup': 'GenericWorkload',
  'PodSpec.workloadRef': 'GenericWorkload',
  'PodStatus.allocatedResources': 'InPlacePodLevelResourcesVerticalScaling',
  'PodStatus.nodeAllocatableResourceClaimStatuses': 'DRANodeAllocatableResources',
  'PodStatus.resources': 'InPlacePodLevelResourcesVerticalScaling',
  'PodStatus.volumeHealth': 'CSIVolumeHealth',
  'ProjectedVolumeSource.defaultUser': 'AtomicWriteVolumeUserFields',
  'ResourceHealth.message': 'ResourceHealthStatusMessage',
  'SecretVolumeSource.defaultUser': 'AtomicWriteVolumeUserFields',
  'ServiceAccountTokenProjection.user': 'AtomicWriteVolumeUserFields',
  'VolumeMount.bindMountOptions': 'VolumeBindMountOptions',
  'VolumeMountStatus.volumeStatus': 'ImageVolumeWithDigest',
};
