// The controls of the Pod Security Standards: https://kubernetes.io/docs/concepts/security/pod-security-standards/
import { MUST_DROP_ALL, MUST_NOT_BE_ROOT, MUST_NOT_ESCALATE, MUST_SET_SECCOMP } from '../../../../base/phrases/access.ts';
import { allContainers } from '../../../../kinds/pod-spec/container-lists.ts';
import type { Container, PodSpec, PodTemplateSpec, SecurityContext } from '../../../../model/schema/types/core-v1.ts';
import type { Standard } from './policy.ts';

/** A pod as the controls see it. */
interface Subject {
  readonly spec: PodSpec;
  readonly annotations: readonly [string, string][];
  readonly containers: readonly Container[];
  /** The minor release of the standard. */
  readonly version: number;
}

interface Control {
  /** The short name that clients know from the real server. */
  readonly name: string;
  readonly since?: number;
  /** The restricted control that says all that this one does. */
  readonly replacedBy?: string;
  /** From 1.25 on, it does not apply to Windows pods. */
  readonly isForLinux?: boolean;
  /** From 1.35 on, it does not apply to a pod in a user namespace, whose root is not the node's. */
  readonly isForHostUsers?: boolean;
  readonly demand: string;
  /** Names the parts of the pod that break it. */
  offenders(subject: Subject): string[];
}

interface Violation {
  readonly name: string;
  readonly explanation: string;
}

type Context = Pick<
  SecurityContext,
  'appArmorProfile' | 'runAsNonRoot' | 'runAsUser' | 'seLinuxOptions' | 'seccompProfile' | 'windowsOptions'
>;

const DEFAULT_CAPABILITIES =
  'AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT'.split(' ');
const RESTRICTED_VOLUMES = [
  'configMap',
  'csi',
  'downwardAPI',
  'emptyDir',
  'ephemeral',
  'image',
  'persistentVolumeClaim',
  'projected',
  'secret',
] as const;

/** Each value with the release that first allowed it. */
const SELINUX_TYPES = new Map(
  Object.entries({ '': 0, container_t: 0, container_init_t: 0, container_kvm_t: 0, container_engine_t: 31 }),
);
const SAFE_SYSCTLS = new Map([
  ['kernel.shm_rmid_forced', 0],
  ['net.ipv4.ip_local_port_range', 0],
  ['net.ipv4.ip_unprivileged_port_start', 0],
  ['net.ipv4.ping_group_range', 0],
  ['net.ipv4.tcp_syncookies', 0],
  ['net.ipv4.ip_local_reserved_ports', 27],
  ['net.ipv4.tcp_fin_timeout', 29],
  ['net.ipv4.tcp_keepalive_intvl', 29],
  ['net.ipv4.tcp_keepalive_probes', 29],
  ['net.ipv4.tcp_keepalive_time', 29],
  ['net.ipv4.tcp_rmem', 32],
  ['net.ipv4.tcp_wmem', 32],
  ['net.ipv4.tcp_notsent_lowat', 37],
  ['net.ipv4.tcp_slow_start_after_idle', 37],
]);

const isAllowedIn = (version: number, table: Map<string, number>, value = ''): boolean =>
  (table.get(value) ?? Infinity) <= version;
const isUnconfined = (profile?: { type: string }): boolean =>
  profile !== undefined && !['RuntimeDefault', 'Localhost'].includes(profile.type);
const named = (noun: string, items: readonly { name: string }[]): string[] => items.map(({ name }) => `${noun} "${name}"`);

function inContainers(offends: (context: SecurityContext, container: Container) => unknown): Control['offenders'] {
  return ({ containers }) =>
    named(
      'container',
      containers.filter((container) => offends(container.securityContext ?? {}, container)),
    );
}

function inPodOrContainers(offends: (context: Context, version: number) => unknown): Control['offenders'] {
  return (subject) => [
    ...(offends(subject.spec.securityContext ?? {}, subject.version) ? ['the pod'] : []),
    ...inContainers((context) => offends(context, subject.version))(subject),
  ];
}

/** For a setting that every container must have, of its own or from the pod. */
function unlessSet<K extends keyof Context>(member: K, isWrong: (value: Context[K]) => boolean): Control['offenders'] {
  return (subject) => [
    ...inPodOrContainers((context) => isWrong(context[member]))(subject),
    ...inContainers((context) => (context[member] ?? subject.spec.securityContext?.[member]) === undefined)(subject),
  ];
}

function annotated({ annotations }: Subject, isAbout: (key: string) => boolean, allowed: readonly string[]): string[] {
  const offending = annotations.filter(
    ([key, value]) => isAbout(key) && !allowed.includes(value) && !value.startsWith('localhost/'),
  );
  return offending.map(([key]) => `annotation "${key}"`);
}

function unconfinedSeccomp(subject: Subject): string[] {
  if (subject.version >= 19) return inPodOrContainers(({ seccompProfile }) => isUnconfined(seccompProfile))(subject);
  const keys = new Set(subject.containers.map(({ name }) => `container.seccomp.security.alpha.kubernetes.io/${name}`));
  return annotated(subject, (key) => key === 'seccomp.security.alpha.kubernetes.io/pod' || keys.has(key), [
    'runtime/default',
    'docker/default',
  ]);
}

function probesOtherHost({ livenessProbe, readinessProbe, startupProbe, lifecycle }: Container): boolean {
  const handlers = [livenessProbe, readinessProbe, startupProbe, lifecycle?.postStart, lifecycle?.preStop];
  return handlers.some((handler) => handler?.httpGet?.host || handler?.tcpSocket?.host);
}

const PROC_MOUNT: Control = {
  name: 'procMount',
  demand: 'securityContext.procMount must be Default',
  offenders: inContainers(({ procMount = 'Default' }) => procMount !== 'Default'),
};

const BASELINE: readonly Control[] = [
  {
    name: 'forbidden AppArmor profile',
    demand: 'the profile must be RuntimeDefault or Localhost',
    offenders: (subject) => [
      ...inPodOrContainers(({ appArmorProfile }) => isUnconfined(appArmorProfile))(subject),
      ...annotated(subject, (key) => key.startsWith('container.apparmor.security.beta.kubernetes.io/'), ['', 'runtime/default']),
    ],
  },
  {
    name: 'non-default capabilities',
    replacedBy: 'unrestricted capabilities',
    demand: `securityContext.capabilities.add may hold only ${DEFAULT_CAPABILITIES.join(', ')}`,
    offenders: inContainers(({ capabilities }) => capabilities?.add?.some((name) => !DEFAULT_CAPABILITIES.includes(name))),
  },
  {
    name: 'host namespaces',
    demand: '',
    offenders: ({ spec }) =>
      (['hostNetwork', 'hostPID', 'hostIPC'] as const).filter((name) => spec[name]).map((name) => `${name}=true`),
  },
  {
    name: 'hostPath volumes',
    replacedBy: 'restricted volume types',
    demand: 'use another type of volume',
    offenders: ({ spec }) =>
      named(
        'volume',
        (spec.volumes ?? []).filter(({ hostPath }) => hostPath),
      ),
  },
  {
    name: 'hostPort',
    demand: 'leave hostPort out',
    offenders: inContainers((_, { ports }) => ports?.some(({ hostPort }) => hostPort)),
  },
  {
    name: 'probe or lifecycle host',
    since: 34,
    demand: 'leave host out of probes and hooks',
    offenders: inContainers((_, container) => probesOtherHost(container)),
  },
  {
    name: 'privileged',
    demand: 'must not set securityContext.privileged=true',
    offenders: inContainers(({ privileged }) => privileged),
  },
  { ...PROC_MOUNT, replacedBy: 'procMount', isForHostUsers: true },
  {
    name: 'seLinuxOptions',
    demand: 'set no user or role, and only a container type',
    offenders: inPodOrContainers(
      ({ seLinuxOptions: options = {} }, version) =>
        options.user || options.role || !isAllowedIn(version, SELINUX_TYPES, options.type),
    ),
  },
  {
    name: 'seccompProfile',
    replacedBy: 'seccompProfile',
    demand: 'the profile must not be Unconfined',
    offenders: unconfinedSeccomp,
  },
  {
    name: 'forbidden sysctls',
    demand: 'set only the safe sysctls',
    offenders: ({ spec, version }) =>
      named(
        'sysctl',
        (spec.securityContext?.sysctls ?? []).filter(({ name }) => !isAllowedIn(version, SAFE_SYSCTLS, name)),
      ),
  },
  {
    name: 'hostProcess',
    demand: 'securityContext.windowsOptions.hostProcess must not be true',
    offenders: inPodOrContainers(({ windowsOptions }) => windowsOptions?.hostProcess),
  },
];

const RESTRICTED: readonly Control[] = [
  {
    name: 'allowPrivilegeEscalation != false',
    since: 8,
    isForLinux: true,
    demand: MUST_NOT_ESCALATE,
    offenders: inContainers(({ allowPrivilegeEscalation }) => allowPrivilegeEscalation !== false),
  },
  {
    name: 'unrestricted capabilities',
    since: 22,
    isForLinux: true,
    demand: `${MUST_DROP_ALL}, and may add only NET_BIND_SERVICE`,
    offenders: inContainers(
      ({ capabilities: { drop, add } = {} }) => !drop?.includes('ALL') || add?.some((name) => name !== 'NET_BIND_SERVICE'),
    ),
  },
  { ...PROC_MOUNT, since: 35 },
  {
    name: 'restricted volume types',
    demand: `use only ${RESTRICTED_VOLUMES.join(', ')}`,
    offenders: ({ spec }) =>
      named(
        'volume',
        (spec.volumes ?? []).filter((volume) => !RESTRICTED_VOLUMES.some((type) => volume[type])),
      ),
  },
  {
    name: 'runAsNonRoot != true',
    isForHostUsers: true,
    demand: `${MUST_NOT_BE_ROOT}, for the pod or for each container`,
    offenders: unlessSet('runAsNonRoot', (value) => value === false),
  },
  {
    name: 'runAsUser=0',
    since: 23,
    isForHostUsers: true,
    demand: 'run as another user',
    offenders: inPodOrContainers(({ runAsUser }) => runAsUser === 0),
  },
  {
    name: 'seccompProfile',
    since: 19,
    isForLinux: true,
    demand: `${MUST_SET_SECCOMP}, for the pod or for each container`,
    offenders: unlessSet('seccompProfile', isUnconfined),
  },
];

export function violationsOf({ metadata, spec }: PodTemplateSpec, { level, version }: Standard): Violation[] {
  if (level === 'privileged') return [];
  const exists = ({ since = 0 }: Control): boolean => since <= version;
  const restricted = level === 'restricted' ? RESTRICTED.filter(exists) : [];
  const baseline = BASELINE.filter((control) => exists(control) && !restricted.some(({ name }) => name === control.replacedBy));
  const isWindows = spec.os?.name === 'windows' && version >= 25;
  const hasOwnUsers = spec.hostUsers === false && version >= 35;
  const subject = { spec, annotations: Object.entries(metadata.annotations ?? {}), containers: allContainers(spec), version };
  return [...baseline, ...restricted].flatMap(({ name, isForLinux, isForHostUsers, demand, offenders }) => {
    const found = (isForLinux && isWindows) || (isForHostUsers && hasOwnUsers) ? [] : offenders(subject);
    const advice = demand && `${demand.startsWith('must ') ? '' : ':'} ${demand}`;
    return found.length > 0 ? { name, explanation: `${name} (${found.join(', ')}${advice})` } : [];
  });
}
