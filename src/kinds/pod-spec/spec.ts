// What makes a pod spec valid, in a Pod and in the template of any workload. Start here: each rule has a file beside this one.
import type { PodReadinessGate, PodSpec, PodTemplateSpec } from '../../model/schema/types/core-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { annotations, labels } from '../../model/validation/labels.ts';
import { dnsLabel, dnsSubdomain, qualifiedName } from '../../model/validation/names.ts';
import { between, each, fields, oneOf } from '../../model/validation/rules.ts';
import { checkVolumes } from '../volumes/pod-volumes.ts';
import { affinity } from './affinity.ts';
import { checkPodAnnotations, checkProfilesAgree } from './annotations.ts';
import {
  checkContainersFitPod,
  containers,
  distinctContainerNames,
  ephemeralContainers,
  ephemeralTargets,
  initContainers,
} from './containers.ts';
import { hostAliases, hostnameOverride, nameResolution } from './dns.ts';
import { hostProcesses, operatingSystem } from './operating-system.ts';
import { podLevelResources, resourceClaims } from './pod-resources.ts';
import { hostNetworkPorts } from './ports.ts';
import { overhead } from './resources.ts';
import { preemptionPolicy, schedulingGates, tolerations, topologySpreadConstraints } from './scheduling.ts';
import { hostNamespaces, podSecurityContext } from './security.ts';

export const podSpec: Rule<PodSpec> = fields<PodSpec>(
  {
    containers,
    initContainers,
    ephemeralContainers,
    restartPolicy: oneOf('Always', 'OnFailure', 'Never'),
    activeDeadlineSeconds: between(1, 2 ** 31 - 1),
    readinessGates: each(fields<PodReadinessGate>({ conditionType: qualifiedName })),

    serviceAccountName: dnsSubdomain,
    securityContext: podSecurityContext,
    runtimeClassName: dnsSubdomain,
    overhead,
    resourceClaims,

    hostname: dnsLabel,
    subdomain: dnsLabel,
    hostAliases,
    dnsPolicy: oneOf('ClusterFirstWithHostNet', 'ClusterFirst', 'Default', 'None'),

    nodeName: dnsSubdomain,
    nodeSelector: labels,
    affinity,
    tolerations,
    topologySpreadConstraints,
    schedulingGates,
    priorityClassName: dnsSubdomain,
    preemptionPolicy,
  },
  (spec) => checkContainersFitPod(spec, checkVolumes(spec.at('volumes'))),
  distinctContainerNames,
  ephemeralTargets,
  podLevelResources,
  nameResolution,
  hostnameOverride,
  hostNetworkPorts,
  hostNamespaces,
  hostProcesses,
  operatingSystem,
);

/** The real server reports a template's labels and annotations without `metadata` in their path. */
export const podTemplate: Rule<PodTemplateSpec> = (template) => {
  const { metadata, spec } = template.value;
  template.child('labels', metadata.labels).check(labels);
  template.child('annotations', metadata.annotations).check(annotations);
  checkPodAnnotations(template.child('annotations', metadata.annotations), spec);
  podSpec(template.at('spec'));
  checkProfilesAgree(template);
  if (spec.ephemeralContainers)
    template.at('spec').at('ephemeralContainers').forbidden('a template cannot have ephemeral containers');
};
