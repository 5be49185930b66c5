// A Pod is a group of containers that run together on one node. The rules of its spec, which templates share, are in pod-spec/.

import { isEqual } from '../../base/json.ts';
import { formatTime } from '../../model/codec/time.ts';
import type { Pod, PodStatus } from '../../model/schema/types/core-v1.ts';
import type { Field } from '../../model/validation/field.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { defineKind } from '../../rest/kind.ts';
import { checkPodAnnotations, checkProfilesAgree, copyAppArmorAnnotations } from '../pod-spec/annotations.ts';
import { CONTAINER_LISTS, startedContainers } from '../pod-spec/container-lists.ts';
import { defaultTemplate } from '../pod-spec/defaults.ts';
import { gatedInPods } from '../pod-spec/gated.ts';
import { mergeLabelKeys } from '../pod-spec/label-keys.ts';
import { defaultPodLevel, defaultRequests, qosClassOf } from '../pod-spec/pod-resources.ts';
import { hostnameWarnings, podWarnings } from '../pod-spec/warnings.ts';
import { podConnectors } from '../proxy/subresources.ts';
import { bindingAction } from './pod-binding.ts';
import { podColumns, podRowConditions } from './pod-columns.ts';
import { ephemeralContainersPart } from './pod-ephemeral-containers.ts';
import { evictionAction } from './pod-eviction.ts';
import { resizePart } from './pod-resize.ts';
import { checkPod } from './pod-rules.ts';
import { defaultPodStatus, isFinished, podStatusPart } from './pod-status.ts';
import { checkPodUpdate } from './pod-update.ts';

function defaults(pod: Pod): void {
  const { spec } = pod;
  defaultTemplate(pod);
  defaultRequests(spec);
  spec.enableServiceLinks ??= true;
  if ((spec.terminationGracePeriodSeconds ?? 0) < 0) spec.terminationGracePeriodSeconds = 1;
  if (spec.hostNetwork)
    for (const port of startedContainers(spec).flatMap(({ ports }) => ports ?? []))
      port.hostPort ||= port.containerPort || undefined;
  defaultPodStatus(pod.status);
}

function firstStatus({ spec, status: sent }: Pod, now: number): PodStatus {
  const status: PodStatus = { phase: 'Pending', qosClass: sent.qosClass || qosClassOf(spec) };
  if (!spec.schedulingGates) return status;
  const gated = {
    type: 'PodScheduled',
    status: 'False',
    lastProbeTime: null,
    lastTransitionTime: formatTime(now),
    reason: 'SchedulingGated',
    message: 'Scheduling is blocked due to non-empty scheduling gates',
  };
  return { ...status, conditions: [gated] };
}

const isPrivileged = ({ spec }: Pod): boolean =>
  CONTAINER_LISTS.some((list) => spec[list]?.some(({ securityContext }) => securityContext?.privileged));

function checkNewPod(pod: Field<Pod>): void {
  const spec = pod.at('spec');
  if (spec.value.ephemeralContainers)
    spec.at('ephemeralContainers').forbidden('add them to a running pod, through its ephemeralcontainers subresource');
  if (spec.value.nodeName && spec.value.schedulingGates)
    spec.at('nodeName').forbidden('cannot be set while there are schedulingGates');
  checkProfilesAgree(pod);
}

export const pod = defineKind<Pod>({
  apiVersion: 'v1',
  kind: 'Pod',
  resource: 'pods',
  shortNames: ['po'],
  categories: ['all'],
  isNamespaced: true,
  without: {
    podGeneration: { generation: undefined },
    // With the gate this waits for `prepare`, so that it counts the containers that webhooks add.
    PodLevelResourcesFixDefaulting: {
      defaults(pod) {
        defaults(pod);
        defaultPodLevel(pod.spec, false);
      },
    },
  },
  gated: gatedInPods,
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,

  defaults,
  prepare(pod, { old, core, caller }) {
    if (core.features.has('PodLevelResourcesFixDefaulting')) {
      if (old?.spec.resources) pod.spec.resources ??= old.spec.resources;
      if (!old) defaultPodLevel(pod.spec, true);
    }
    // Reuse the old spec when it is equal, so that later comparisons succeed by identity.
    if (old && isEqual(pod.spec, old.spec)) pod.spec = old.spec;
    if (old) return;
    pod.status = firstStatus(pod, core.clock.now());
    mergeLabelKeys(pod, core.features);
    if (pod.metadata.annotations && core.features.has('AppArmorFields')) copyAppArmorAnnotations(pod, caller);
  },
  validate(pod, { old, core }) {
    // A spec that was accepted once is still valid, unless the server has stopped allowing privileged containers.
    if (old && isEqual(pod.value.spec, old.spec) && (core.flags['allow-privileged'] || !isPrivileged(old))) {
      checkPodAnnotations(pod.at('metadata').at('annotations'), old.spec);
      // A binding sets this without checking it.
      pod.at('spec').at('nodeName').check(dnsSubdomain);
    } else checkPod(pod);
    if (!old) checkNewPod(pod);
  },
  validateUpdate: checkPodUpdate,
  warnings: (pod, { old }) => (old ? [] : [...hostnameWarnings(pod.metadata), ...podWarnings(pod)]),
  // Only a binding can set the node, and that is no new generation.
  generation: ({ spec }) => ({ ...spec, nodeName: undefined }),

  // `prepare` replaces a new pod's status, all but its class of service.
  status: { ...podStatusPart, isKeptOnCreate: true },
  subresources: {
    binding: bindingAction,
    ephemeralcontainers: ephemeralContainersPart,
    eviction: evictionAction,
    resize: resizePart,
    ...podConnectors,
  },
  deletion: {
    answersWithObject: true,
    /** There is nothing to wait for when no node runs it. */
    gracePeriod({ spec, status }, requested) {
      const seconds = requested ?? Number(spec.terminationGracePeriodSeconds ?? 0);
      if (!spec.nodeName || isFinished(status)) return 0;
      return seconds < 0 ? 1 : seconds;
    },
  },

  selectable: {
    'spec.nodeName': ({ spec }) => spec.nodeName ?? '',
    'spec.restartPolicy': ({ spec }) => spec.restartPolicy ?? '',
    'spec.schedulerName': ({ spec }) => spec.schedulerName ?? '',
    'spec.serviceAccountName': ({ spec }) => spec.serviceAccountName ?? '',
    'spec.hostNetwork': ({ spec }) => String(spec.hostNetwork ?? false),
    'status.phase': ({ status }) => status.phase ?? '',
    'status.podIP': ({ status }) => status.podIP ?? '',
    // The real server accepts this one, and gives it no value.
    'status.podIPs': () => '',
    'status.nominatedNodeName': ({ status }) => status.nominatedNodeName ?? '',
    // The name that spec.nodeName once had.
    'spec.host': ({ spec }) => spec.nodeName ?? '',
  },
  indexedBy: 'spec.nodeName',
  columns: podColumns,
  rowConditions: podRowConditions,
});
