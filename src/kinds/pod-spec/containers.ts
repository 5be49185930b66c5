// Containers: the rules that all three sorts share, and what sets init and ephemeral ones apart.

import { holdsSentEmpty, wasSentEmpty } from '../../model/codec/sent-empty.ts';
import type { Container, ContainerResizePolicy, EphemeralContainer, PodSpec } from '../../model/schema/types/core-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { dnsLabel } from '../../model/validation/names.ts';
import { all, each, fields, oneOf, required } from '../../model/validation/rules.ts';
import { containerFields, isSidecar, startedContainers } from './container-lists.ts';
import { checkEnvFiles, env, envFrom } from './env.ts';
import { checkDevices, checkMounts, type Volumes } from './mounts.ts';
import { checkClaimUses, claimNames } from './pod-resources.ts';
import { distinctHostPorts, ports } from './ports.ts';
import { checkSleeps, checkStopSignal, fatalProbe, lifecycle, readinessProbe } from './probes.ts';
import { containerResources } from './resources.ts';
import { restartControl } from './restart-rules.ts';
import { containerSecurityContext } from './security.ts';

const resizedResource = required(oneOf('cpu', 'memory'));
const resizeRestart = required(oneOf('NotRequired', 'RestartContainer'));

const resizePolicy: Rule<readonly ContainerResizePolicy[]> = (list) => {
  const seen = new Set<string>();
  for (const [position, { resourceName, restartPolicy }] of list.value.entries()) {
    if (seen.has(resourceName)) list.index(position, resourceName).duplicate();
    seen.add(resourceName);
    resizedResource(list.with(resourceName));
    resizeRestart(list.with(restartPolicy));
  }
};

const anyContainer = fields<Container>({
  name: required(dnsLabel),
  image: required(),
  imagePullPolicy: oneOf('Always', 'IfNotPresent', 'Never'),
  terminationMessagePolicy: oneOf('File', 'FallbackToLogsOnError'),
  ports,
  env,
  envFrom,
  resources: containerResources,
  resizePolicy,
  securityContext: containerSecurityContext,
});

const refused =
  (explanation: string): Rule<unknown> =>
  (field) =>
    field.forbidden(explanation);

const longRunning = fields<Container>({ lifecycle, livenessProbe: fatalProbe, readinessProbe, startupProbe: fatalProbe });

const onlyForSidecars = refused('an init container can have this only with restartPolicy Always');
const shortLived = fields<Container>({
  lifecycle: onlyForSidecars,
  livenessProbe: onlyForSidecars,
  readinessProbe: onlyForSidecars,
  startupProbe: onlyForSidecars,
  resizePolicy(list) {
    if (list.scope.old || !list.scope.features.has('InPlacePodVerticalScalingInitContainers')) return;
    for (const policy of list.items())
      if (policy.value.restartPolicy === 'RestartContainer')
        policy.at('restartPolicy').invalid('an init container that ends cannot be restarted for a resize');
  },
});

export const containers: Rule<readonly Container[]> = required(
  each(anyContainer, longRunning, restartControl),
  distinctHostPorts,
);

export const initContainers: Rule<readonly Container[]> = all(
  each(anyContainer, restartControl, (container) => (isSidecar(container.value) ? longRunning : shortLived)(container)),
  // They run one at a time, so each is checked as a list of its own.
  (list) => {
    for (const container of list.value) distinctHostPorts(list.with([container]));
  },
);

const notEphemeral = refused('an ephemeral container cannot have this');
const wholeVolume = fields<{ subPath?: string; subPathExpr?: string }>({ subPath: notEphemeral, subPathExpr: notEphemeral });

export const ephemeralContainers: Rule<readonly EphemeralContainer[]> = each<EphemeralContainer>(
  anyContainer,
  fields<EphemeralContainer>({
    ports: notEphemeral,
    resources: (field) =>
      (field.value.requests || field.value.limits || field.value.claims || holdsSentEmpty(field.value)) && notEphemeral(field),
    resizePolicy: notEphemeral,
    livenessProbe: notEphemeral,
    readinessProbe: notEphemeral,
    startupProbe: notEphemeral,
    lifecycle: notEphemeral,
    restartPolicy: notEphemeral,
    restartPolicyRules: notEphemeral,
    volumeMounts: each(wholeVolume),
  }),
  (container) => {
    for (const name of ['ports', 'resizePolicy'] as const)
      if (wasSentEmpty(container.value, name)) notEphemeral(container.at(name));
  },
);

/** No two containers share a name, whatever their lists. */
export const distinctContainerNames: Rule<PodSpec> = (spec) => {
  const seen = new Set<string>();
  for (const list of ['containers', 'initContainers', 'ephemeralContainers'] as const) {
    spec.value[list]?.forEach(({ name }, position) => {
      if (seen.has(name)) spec.child(list).index(position).child('name', name).duplicate();
      if (name || list !== 'initContainers') seen.add(name);
    });
  }
};

export const ephemeralTargets: Rule<PodSpec> = (spec) => {
  if (!spec.value.ephemeralContainers) return;
  const names = new Set(startedContainers(spec.value).map(({ name }) => name));
  for (const container of spec.at('ephemeralContainers').items()) {
    const target = container.at('targetContainerName');
    if (target.value && !names.has(target.value)) target.notFound();
  }
};

/** What each container refers to elsewhere in its pod. */
export function checkContainersFitPod(spec: Field<PodSpec>, volumes: Volumes): void {
  let claims: Set<string> | undefined;
  for (const container of containerFields(spec)) {
    const { value } = container;
    if (value.volumeMounts) checkMounts(container, volumes);
    if (value.volumeDevices) checkDevices(container, volumes);
    if (value.env) checkEnvFiles(container, volumes);
    if (value.lifecycle?.stopSignal !== undefined) checkStopSignal(container, spec.value);
    if (value.lifecycle) checkSleeps(container, spec.value);
    if (value.resources.claims) {
      claims ??= claimNames(spec.value);
      checkClaimUses(container.at('resources'), claims);
    }
    if (spec.value.restartPolicy === 'Never' && value.resizePolicy?.some(({ restartPolicy }) => restartPolicy !== 'NotRequired'))
      container.at('resizePolicy').invalid("must be NotRequired when the pod's restartPolicy is Never");
  }
}
