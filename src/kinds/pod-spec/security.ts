// The security contexts of a pod and of its containers.
import type {
  AppArmorProfile,
  PodSecurityContext,
  PodSpec,
  SeccompProfile,
  SecurityContext,
  Sysctl,
} from '../../model/schema/types/core-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { all, between, each, fields, maxBytes, oneOf, required, satisfies } from '../../model/validation/rules.ts';
import { descendingPath } from '../volumes/paths.ts';
import { containerFields } from './container-lists.ts';
import { windowsOptions } from './operating-system.ts';
import { storedPodSpec } from './stored.ts';

const SYSCTL = /^[a-z\d](?:[-_a-z\d]*[a-z\d])?(?:[./][a-z\d](?:[-_a-z\d]*[a-z\d])?)*$/;
const NETWORK_SYSCTL = /^net[./]/;
const IPC_SYSCTL = /^(?:kernel[./](?:sem|shm|shmall|shmmax|shmmni|shm_rmid_forced|msg|msgmax|msgmnb|msgmni)$|fs[./]mqueue[./])/;

export const unixId: Rule<number | bigint> = between(0, 2 ** 31 - 1);
export const unpadded: Rule<string> = satisfies((text) => text.trim() === text, 'may not begin or end with white space');

const PROFILE_TYPES = ['Localhost', 'RuntimeDefault', 'Unconfined'];
const profileType = required(oneOf(...PROFILE_TYPES));
const onlyForLocalhost: Rule<string> = (field) => field.invalid('can only be set when type is Localhost');

const seccompProfile: Rule<SeccompProfile> = (profile) => {
  const path = profile.at('localhostProfile');
  profileType(profile.at('type'));
  if (profile.value.type !== 'Localhost') path.check(onlyForLocalhost);
  else if (path.value === undefined) path.required('must be set when type is Localhost');
  else path.check(descendingPath);
};

const appArmorProfileName: Rule<string> = required(unpadded, maxBytes(4095));

const appArmorProfile: Rule<AppArmorProfile> = (profile) => {
  const name = profile.at('localhostProfile');
  profileType(profile.at('type'));
  if (profile.value.type === 'Localhost') name.check(appArmorProfileName);
  else if (PROFILE_TYPES.includes(profile.value.type)) name.check(onlyForLocalhost);
};

const isSysctlName = (name: string): boolean => name.length <= 253 && SYSCTL.test(name);

const sysctls: Rule<readonly Sysctl[]> = (list) => {
  const seen = new Set<string>();
  for (const name of list.items().map((sysctl) => sysctl.at('name'))) {
    if (name.value === '') name.required();
    else if (!isSysctlName(name.value)) name.invalid("must be at most 253 characters, in lowercase words joined by '.' or '/'");
    else if (seen.has(name.value)) name.duplicate();
    seen.add(name.value);
  }
};

/** The real server waives the gate for an object that has a policy already. */
const seLinuxChangePolicy: Rule<string> = (policy) => {
  const hadOne = storedPodSpec(policy.scope)?.securityContext?.seLinuxChangePolicy !== undefined;
  policy.check(hadOne || policy.scope.features.has('SELinuxMount') ? oneOf('MountOption', 'Recursive') : oneOf('Recursive'));
};

export const podSecurityContext: Rule<PodSecurityContext> = fields<PodSecurityContext>({
  runAsUser: unixId,
  runAsGroup: unixId,
  fsGroup: unixId,
  fsGroupChangePolicy: oneOf('Always', 'OnRootMismatch'),
  supplementalGroups: each(unixId),
  supplementalGroupsPolicy: oneOf('Merge', 'Strict'),
  seLinuxChangePolicy,
  sysctls,
  seccompProfile,
  appArmorProfile,
  windowsOptions,
});

const privileged: Rule<boolean> = (field) => {
  if (field.value && !field.scope.allowsPrivileged)
    field.forbidden('disallowed by cluster policy: the server runs without --allow-privileged');
};

const escalationIsConsistent: Rule<SecurityContext> = (context) => {
  const { allowPrivilegeEscalation, privileged: isPrivileged, capabilities } = context.value;
  if (allowPrivilegeEscalation === false && (isPrivileged || capabilities?.add?.includes('CAP_SYS_ADMIN')))
    context.invalid('allowPrivilegeEscalation cannot be false for a container that is privileged or adds CAP_SYS_ADMIN');
};

export const containerSecurityContext: Rule<SecurityContext> = fields<SecurityContext>(
  {
    privileged,
    runAsUser: unixId,
    runAsGroup: unixId,
    procMount: oneOf('Default', 'Unmasked'),
    seccompProfile,
    appArmorProfile,
    windowsOptions,
  },
  escalationIsConsistent,
);

const sharedWithHost: Rule<PodSpec> = (spec) => {
  const { hostNetwork, hostIPC, hostPID, shareProcessNamespace } = spec.value;
  if (!hostNetwork && !hostIPC && !hostPID) return;
  const context = spec.at('securityContext');
  if (hostPID && shareProcessNamespace)
    context.child('shareProcessNamespace', true).invalid('cannot be true together with hostPID');
  for (const name of context
    .at('sysctls')
    .items()
    .map((sysctl) => sysctl.at('name'))) {
    if (hostNetwork && NETWORK_SYSCTL.test(name.value)) name.invalid('cannot be set when hostNetwork is true');
    if (hostIPC && IPC_SYSCTL.test(name.value)) name.invalid('cannot be set when hostIPC is true');
  }
};

const userNamespace: Rule<PodSpec> = (spec) => {
  const hasOwnUsers = spec.value.hostUsers === false;
  for (const container of containerFields(spec)) {
    if (!hasOwnUsers && container.value.securityContext?.procMount === 'Unmasked')
      container.at('securityContext').at('procMount').invalid('Unmasked needs hostUsers to be false');
    if (hasOwnUsers && container.value.volumeDevices)
      container.at('volumeDevices').forbidden('cannot be set when hostUsers is false');
  }
  if (!hasOwnUsers) return;
  // The capitals are the real server's.
  if (spec.value.hostNetwork) spec.child('hostNetwork').forbidden('cannot be true when hostUsers is false');
  if (spec.value.hostPID) spec.child('HostPID').forbidden('cannot be true when hostUsers is false');
  if (spec.value.hostIPC) spec.child('HostIPC').forbidden('cannot be true when hostUsers is false');
};

/** What follows from the Linux namespaces that a pod shares with its node, or does not. */
export const hostNamespaces: Rule<PodSpec> = all(sharedWithHost, userNamespace);
