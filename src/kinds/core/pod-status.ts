// The status of a Pod, which its kubelet and the scheduler write.

import { familyOf } from '../../base/ip.ts';
import { isEqual } from '../../base/json.ts';
import type { ContainerStatus, LinuxContainerUser, Pod, PodCondition, PodStatus } from '../../model/schema/types/core-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { ipAddress, ipWarnings } from '../../model/validation/ip.ts';
import { dnsSubdomain, qualifiedName } from '../../model/validation/names.ts';
import { between, byFeature, each, fields, immutable, nonNegative } from '../../model/validation/rules.ts';
import type { Part } from '../../rest/kind.ts';
import { checkFixedAnnotations, checkPodAnnotations } from '../pod-spec/annotations.ts';
import { allContainers } from '../pod-spec/container-lists.ts';
import { claimNames } from '../pod-spec/pod-resources.ts';
import { roundRequirements, roundResources } from '../pod-spec/resources.ts';
import { restartsAfter } from '../pod-spec/restart-rules.ts';
import { unixId } from '../pod-spec/security.ts';
import { checkDeviceHealth, checkExtendedClaim } from './pod-device-status.ts';

const STATUS_LISTS = ['containerStatuses', 'initContainerStatuses', 'ephemeralContainerStatuses'] as const;

export const isFinished = ({ phase }: PodStatus): boolean => phase === 'Succeeded' || phase === 'Failed';

export const holds = ({ conditions }: PodStatus, type: string): boolean =>
  conditions?.find((condition) => condition.type === type)?.status === 'True';

/** Makes a condition true. Its time changes only when it was not true before. */
export function setCondition(
  status: PodStatus,
  condition: Pick<PodCondition, 'type' | 'reason' | 'message'>,
  time: string,
): void {
  const conditions = status.conditions ?? [];
  const old = conditions.find(({ type }) => type === condition.type);
  const lastTransitionTime = old?.status === 'True' ? old.lastTransitionTime : time;
  const fresh = { ...condition, status: 'True', lastProbeTime: null, lastTransitionTime };
  status.conditions = old ? conditions.map((other) => (other === old ? fresh : other)) : [...conditions, fresh];
}

export function defaultPodStatus(status: PodStatus): void {
  // `podIP` is the first of `podIPs`. Where they differ it wins, since an old client knows only that one.
  if (status.podIP && status.podIP !== status.podIPs?.[0]?.ip) status.podIPs = [{ ip: status.podIP }];
  if (status.podIPs) status.podIP = status.podIPs[0]?.ip || undefined;
  roundResources(status.allocatedResources);
  roundRequirements(status.resources);
  for (const list of STATUS_LISTS) {
    for (const container of status[list] ?? []) {
      roundResources(container.allocatedResources);
      roundRequirements(container.resources);
    }
  }
}

const onePerFamily: Rule<readonly { ip: string }[]> = (list) => {
  const ips = list.value.map(({ ip }) => ip);
  list.with(ips).check(each(ipAddress));
  if (ips.length < 2) return;
  const families = new Set(ips.map(familyOf));
  if (families.has(undefined)) list.report('InternalError', 'the family of an invalid address cannot be told');
  if (ips.length > 2 || families.size < 2 || families.has(undefined))
    list.invalid('may have one IPv4 and one IPv6 address at most');
};

const condition = fields<PodCondition>({
  type: (type) => qualifiedName(type.parent.child('Type', type.value)),
  observedGeneration: nonNegative,
});

const status = fields<PodStatus>(
  {
    observedGeneration: nonNegative,
    conditions: each(condition),
    nominatedNodeName: dnsSubdomain,
    podIPs: onePerFamily,
    hostIPs: onePerFamily,
  },
  (field) => {
    const first = field.value.hostIPs?.[0];
    if (first && first.ip !== (field.value.hostIP ?? ''))
      field.at('hostIPs').index(0).child('ip', first.ip).invalid('must equal hostIP');
  },
);

const linuxUser = fields<LinuxContainerUser>({
  uid: byFeature('wideReportedUserIds', between(0, 2 ** 32 - 1), unixId),
  gid: unixId,
  supplementalGroups: each(unixId),
});

function checkContainerStatuses(field: Field<PodStatus>, old: Pod): void {
  const byName = new Map(allContainers(old.spec).map((container) => [container.name, container]));
  const restartsAll = holds(field.value, 'AllContainersRestarting') || holds(old.status, 'AllContainersRestarting');
  for (const list of STATUS_LISTS) {
    if (!field.value[list]) continue;
    const hasEndedForGood = ({ name, state: { terminated } }: ContainerStatus): boolean =>
      terminated !== undefined &&
      (list === 'ephemeralContainerStatuses' || !restartsAfter(terminated.exitCode, byName.get(name), old.spec));
    const isExcused = restartsAll && field.scope.features.has('RestartAllContainersOnContainerExits');
    const endedNames = new Set(isExcused ? [] : old.status[list]?.filter(hasEndedForGood).map(({ name }) => name));
    for (const container of field.at(list).items()) {
      const { name, state, user, allocatedResourcesStatus } = container.value;
      if (endedNames.has(name) && !state.terminated)
        container.at('state').forbidden('this container has ended for good, and cannot start again');
      if (allocatedResourcesStatus) checkDeviceHealth(container, list === 'ephemeralContainerStatuses' ? undefined : byName);
      if (!user?.linux) continue;
      if (old.spec.os?.name === 'windows') container.at('user').at('linux').forbidden('a windows pod cannot have this');
      else container.at('user').at('linux').check(linuxUser);
    }
  }
}

function checkNomination(field: Field<PodStatus>, old: Pod): void {
  const name = field.at('nominatedNodeName');
  if (!name.value || !old.spec.nodeName || name.value === old.status.nominatedNodeName) return;
  if (field.scope.features.has('ClearingNominatedNodeNameAfterBinding'))
    name.forbidden('may not be set on a pod that is bound to a node');
}

function checkClaimStatuses(field: Field<PodStatus>, { spec }: Pod): void {
  if (!field.value.resourceClaimStatuses) return;
  const claims = claimNames(spec);
  const seen = new Set<string>();
  for (const item of field.at('resourceClaimStatuses').items()) {
    const name = item.at('name');
    if (!claims.has(name.value)) name.invalid('must name one of spec.resourceClaims');
    if (seen.has(name.value)) name.duplicate();
    seen.add(name.value);
    name.with(item.value.resourceClaimName).check(dnsSubdomain);
  }
}

/** A client that does not know `observedGeneration` must not erase it. */
function keepObservedGenerations(status: PodStatus, old: PodStatus): void {
  status.observedGeneration ??= old.observedGeneration;
  if (!old.conditions?.some(({ observedGeneration }) => observedGeneration)) return;
  const byType = new Map<string, PodCondition[]>();
  for (const before of old.conditions.toReversed())
    byType
      .set(before.type, byType.get(before.type) ?? [])
      .get(before.type)
      ?.push(before);
  for (const current of status.conditions ?? []) {
    const before = byType.get(current.type)?.pop();
    current.observedGeneration ??= before?.observedGeneration;
  }
}

export const podStatusPart: Part<Pod> = {
  ignored: [['spec'], ['metadata', 'deletionTimestamp'], ['metadata', 'ownerReferences']],
  prepare({ metadata, status }, { old, core }) {
    // Old kubelets send these wrong, or not at all.
    metadata.ownerReferences = old.metadata.ownerReferences;
    metadata.deletionTimestamp = old.metadata.deletionTimestamp;
    status.qosClass ??= old.status.qosClass;
    keepObservedGenerations(status, old.status);
    if (!core.features.has('podClaimStatusesKept')) return;
    status.resourceClaimStatuses ??= old.status.resourceClaimStatuses;
    status.extendedResourceClaimStatus ??= old.status.extendedResourceClaimStatus;
  },
  validate(pod, old) {
    const field = pod.at('status');
    const annotations = pod.at('metadata').at('annotations');
    if (!isEqual(annotations.value, old.metadata.annotations)) {
      checkFixedAnnotations(annotations, old.metadata.annotations);
      checkPodAnnotations(annotations, old.spec);
    }
    status(field);
    if (pod.scope.features.has('fixedQosClass')) immutable(field, old.status, 'qosClass');
    checkContainerStatuses(field, old);
    checkClaimStatuses(field, old);
    checkExtendedClaim(field.at('extendedResourceClaimStatus'), old.spec);
    checkNomination(field, old);
  },
  warnings: ({ status }) =>
    (['podIPs', 'hostIPs'] as const).flatMap(
      (list) => status[list]?.flatMap(({ ip }, at) => ipWarnings(`status.${list}[${at}].ip`, ip)) ?? [],
    ),
};
