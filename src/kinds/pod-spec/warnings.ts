// What is valid in a pod spec but unlikely to do what its author meant.
import type { Container, ContainerPort, PodSpec, PodTemplateSpec } from '../../model/schema/types/core-v1.ts';
import type { ObjectMeta } from '../../model/schema/types/meta-v1.ts';
import { ipWarnings } from '../../model/validation/ip.ts';
import { isDnsLabel } from '../../model/validation/names.ts';
import { volumeWarnings } from '../volumes/warnings.ts';
import { APPARMOR_DEPRECATION, APPARMOR_PREFIX, POD_SECCOMP, SECCOMP_PREFIX } from './annotations.ts';
import { allContainers, CONTAINER_LISTS } from './container-lists.ts';
import { placementWarnings } from './placement-warnings.ts';
import { isWhole, type ResourceList } from './resources.ts';

/** Takes the path of a field within the pod, and what is doubtful about it. */
export type Warn = (path: string, text: string) => void;

/** A port is compared with at most this many earlier ones of its number, so that the work stays linear. */
const MAX_PORT_COMPARISONS = 16;

/** More than a reply has room for. */
const MAX_WARNINGS = 1000;

const WITHOUT_EFFECT = {
  'scheduler.alpha.kubernetes.io/critical-pod': 'priorityClassName',
  'security.alpha.kubernetes.io/sysctls': 'securityContext.sysctls',
  'security.alpha.kubernetes.io/unsafe-sysctls': 'securityContext.sysctls',
};

function annotationWarnings({ metadata: { annotations }, spec }: PodTemplateSpec, isTemplate: boolean, warn: Warn): void {
  if (!annotations) return;
  const warnIfSet = (key: string, text: string): void => {
    if (annotations[key] !== undefined) warn(`metadata.annotations[${key}]`, text);
  };
  for (const [key, field] of Object.entries(WITHOUT_EFFECT)) warnIfSet(key, `has no effect; use the "${field}" field`);
  if (!spec.securityContext?.seccompProfile) warnIfSet(POD_SECCOMP, 'has no effect; use the "seccompProfile" field');
  for (const { name, securityContext } of allContainers(spec)) {
    if (!securityContext?.seccompProfile) warnIfSet(SECCOMP_PREFIX + name, 'has no effect; use the "seccompProfile" field');
    if (!securityContext?.appArmorProfile && !spec.securityContext?.appArmorProfile && isTemplate)
      warnIfSet(APPARMOR_PREFIX + name, APPARMOR_DEPRECATION);
  }
}

/** The positions of the values that an earlier item has too. */
function repeats(values: readonly unknown[]): number[] {
  const seen = new Set<unknown>();
  return values.flatMap((value, position) => (seen.size === seen.add(value).size ? [position] : []));
}

function byteWarnings(list: ResourceList | undefined, path: string, warn: Warn): void {
  for (const name of ['memory', 'ephemeral-storage']) {
    const amount = list?.[name];
    if (amount && !amount.endsWith('i') && !isWhole(amount))
      warn(`${path}[${name}]`, `"${amount}" is not a whole number of bytes; 'm' means thousandths`);
  }
}

function containerWarnings({ resources, env }: Container, path: string, warn: Warn): void {
  byteWarnings(resources.limits, `${path}.resources.limits`, warn);
  byteWarnings(resources.requests, `${path}.resources.requests`, warn);
  if (!env || env.length < 2) return;
  const defined = new Set<string>();
  env.forEach(({ name, value = '' }, position) => {
    const buildsOnEarlier = defined.has(name) && value.includes(`$(${name})`) && value !== `$(${name})`;
    if (defined.has(name) && !buildsOnEarlier)
      warn(`${path}.env[${position}]`, `hides previous definition of ${JSON.stringify(name)}, and apply may drop one of them`);
    defined.add(name);
  });
}

function portClash(port: ContainerPort, earlier: ContainerPort): string | undefined {
  if (port.hostIP === earlier.hostIP && port.hostPort === earlier.hostPort) return 'repeats';
  if (!port.hostPort || !earlier.hostPort) return 'overlaps';
  return port.hostPort === earlier.hostPort && !port.hostIP !== !earlier.hostIP ? 'cannot be told from' : undefined;
}

function portWarnings(spec: PodSpec, warn: Warn): void {
  const byNumber = new Map<string, { port: ContainerPort; path: string }[]>();
  const byName = new Map<string, string>();
  for (const list of CONTAINER_LISTS) {
    spec[list]?.forEach((container, position) => {
      container.ports?.forEach((port, index) => {
        const path = `spec.${list}[${position}].ports[${index}]`;
        if (port.hostIP && !port.hostPort) warn(path, 'hostIP has no effect without hostPort');
        const key = `${port.containerPort}/${port.protocol}`;
        const earlier = byNumber.get(key) ?? [];
        for (const other of earlier) {
          const clash = portClash(port, other.port);
          if (clash) warn(path, `${clash} the port at ${other.path}`);
        }
        if (earlier.length < MAX_PORT_COMPARISONS) byNumber.set(key, [...earlier, { port, path }]);
        if (port.name && byName.has(port.name))
          warn(path, `services and probes will find this name at ${byName.get(port.name)} first`);
        else if (port.name) byName.set(port.name, path);
      });
    });
  }
}

function specWarnings(spec: PodSpec, warn: Warn): void {
  const { hostAliases, imagePullSecrets, terminationGracePeriodSeconds = 0 } = spec;
  for (const list of CONTAINER_LISTS)
    spec[list]?.forEach((container, position) => void containerWarnings(container, `spec.${list}[${position}]`, warn));
  byteWarnings(spec.overhead, 'spec.overhead', warn);
  if (hostAliases)
    for (const position of repeats(hostAliases.map(({ ip }) => ip)))
      warn(`spec.hostAliases[${position}].ip`, 'repeats an earlier address');
  if (imagePullSecrets) {
    const names = imagePullSecrets.map(({ name }) => name);
    for (const position of repeats(names)) warn(`spec.imagePullSecrets[${position}].name`, 'repeats an earlier name');
    for (const [position, name] of names.entries()) if (!name) warn(`spec.imagePullSecrets[${position}].name`, 'is empty');
  }
  if (terminationGracePeriodSeconds < 0) warn('spec.terminationGracePeriodSeconds', 'is negative, and will be taken as 1');
}

/** `prefix` is the path of a template, with its last dot. A Pod has none. */
export function podWarnings(pod: PodTemplateSpec, prefix = ''): string[] {
  const warnings: string[] = [];
  const warn: Warn = (path, text) => {
    if (warnings.length < MAX_WARNINGS) warnings.push(`${prefix}${path}: ${text}`);
  };
  const { spec } = pod;
  placementWarnings(spec, warn);
  annotationWarnings(pod, prefix !== '', warn);
  spec.volumes?.forEach((volume, position) => void volumeWarnings(volume, `spec.volumes[${position}]`, warn));
  specWarnings(spec, warn);
  portWarnings(spec, warn);
  for (const [position, ip] of spec.dnsConfig?.nameservers?.entries() ?? [])
    warnings.push(...ipWarnings(`${prefix}spec.dnsConfig.nameservers[${position}]`, ip));
  for (const [position, { ip }] of spec.hostAliases?.entries() ?? [])
    warnings.push(...ipWarnings(`${prefix}spec.hostAliases[${position}].ip`, ip));
  return warnings;
}

/** For a new object whose name becomes the host name of pods. */
export function hostnameWarnings({ name = '' }: ObjectMeta): string[] {
  return isDnsLabel(name)
    ? []
    : ['metadata.name: pods take their host name from this, so a DNS label is safer: at most 63 characters, and no dots'];
}
