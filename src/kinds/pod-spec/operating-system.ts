// What depends on a pod's operating system: the options of Windows, and the fields that each system lacks.
import type { PodSpec, WindowsSecurityContextOptions } from '../../model/schema/types/core-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { fields, satisfies } from '../../model/validation/rules.ts';
import { allContainers, containerFields } from './container-lists.ts';

const NETBIOS_DOMAIN = /^[^\\/:*?"<>|.][^\\/:*?"<>|]{0,14}$/;
const DNS_DOMAIN = /^[a-zA-Z\d](?:[-a-zA-Z\d]{0,61}[a-zA-Z\d])?(?:\.[a-zA-Z\d](?:[-a-zA-Z\d]{0,61}[a-zA-Z\d])?)*$/;

function isWindowsUser(text: string): boolean {
  const parts = text.split('\\', 3);
  const user = parts.pop() ?? '';
  const [domain] = parts;
  if (parts.length > 1 || [...text].some((character) => character < ' ' || character === '\x7f')) return false;
  if (domain !== undefined && (domain.length >= 256 || !(NETBIOS_DOMAIN.test(domain) || DNS_DOMAIN.test(domain)))) return false;
  return Buffer.byteLength(user) <= 104 && /[^. ]/.test(user) && !/["/:;|=,+*?<>@[\]]/.test(user);
}

export const windowsOptions: Rule<WindowsSecurityContextOptions> = fields<WindowsSecurityContextOptions>({
  gmsaCredentialSpecName: dnsSubdomain,
  gmsaCredentialSpec: satisfies((text) => text !== '' && Buffer.byteLength(text) <= 64 * 1024, 'must be 1 byte to 64 KiB long'),
  runAsUserName: satisfies(
    isWindowsUser,
    'must be USER or DOMAIN\\USER, with a NetBIOS or DNS domain, and a user of at most 104 characters without any of "/:;|=,+*?<>@[]',
  ),
});

/** A Windows pod runs all of its containers as processes of the host, or none. */
export const hostProcesses: Rule<PodSpec> = (spec) => {
  const ofPod = spec.value.securityContext?.windowsOptions?.hostProcess;
  const containers = allContainers(spec.value);
  const count = containers.filter(({ securityContext }) => securityContext?.windowsOptions?.hostProcess ?? ofPod).length;
  for (const container of ofPod === undefined ? [] : containerFields(spec)) {
    const own = container.at('securityContext').at('windowsOptions').at('hostProcess');
    if ((own.value ?? ofPod) !== ofPod) own.invalid("must be the same as the pod's hostProcess");
  }
  if (count === 0) return;
  if (count < containers.length) spec.with('').invalid('either every container is a host process, or none is');
  if (!spec.value.hostNetwork) spec.child('hostNetwork', false).invalid('must be true for host process containers');
  if (!spec.scope.allowsPrivileged)
    spec.forbidden('host process containers are disallowed by cluster policy: the server runs without --allow-privileged');
};

const LINUX_CONTEXT = ['appArmorProfile', 'seLinuxOptions', 'seccompProfile', 'runAsUser', 'runAsGroup'];

/** The members of the spec, of its security context, and of its containers' contexts, that each system lacks. */
const LACKED = {
  linux: { spec: [], pod: ['windowsOptions'], container: ['windowsOptions'] },
  windows: {
    spec: ['hostUsers', 'hostPID', 'hostIPC', 'shareProcessNamespace'],
    pod: [
      ...LINUX_CONTEXT,
      'fsGroup',
      'fsGroupChangePolicy',
      'sysctls',
      'supplementalGroups',
      'supplementalGroupsPolicy',
      'seLinuxChangePolicy',
    ],
    container: [
      ...LINUX_CONTEXT,
      'capabilities',
      'readOnlyRootFilesystem',
      'privileged',
      'allowPrivilegeEscalation',
      'procMount',
    ],
  },
};

export const operatingSystem: Rule<PodSpec> = (spec) => {
  const system = spec.value.os?.name;
  if (system === undefined) return;
  if (system === '') return spec.at('os').at('name').required();
  if (system !== 'linux' && system !== 'windows') return spec.child('os', system).notSupported(Object.keys(LACKED));
  const refuse = (holder: Field<Record<string, unknown> | undefined>, names: string[]): void => {
    for (const name of names)
      if (holder.value?.[name] !== undefined) holder.child(name).forbidden(`a ${system} pod cannot have this`);
  };
  refuse(spec, LACKED[system].spec);
  refuse(spec.at('securityContext'), LACKED[system].pod);
  for (const container of containerFields(spec)) refuse(container.at('securityContext'), LACKED[system].container);
};
