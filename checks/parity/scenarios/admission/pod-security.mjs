// The Pod Security Standards: each control, the three modes, and what is checked when.
import { change, container, core, inGroup, make, named, outcome, pod, until } from '../access/_common.mjs';
import { NAMESPACES, securedBy, tryPod } from './_admission.mjs';
import { control, inContainer, inPod, LOCKED_CONTAINER, locked, refusal, warning, withContainer } from './_security.mjs';

const LABEL = 'pod-security.kubernetes.io';
const PRIVILEGED = inContainer({ privileged: true });
const adding = (...add) => inContainer({ capabilities: { add } });
const sysctl = (name) => inPod({ sysctls: [{ name, value: '1' }] });
const volume = (source) => ({ volumes: [{ name: 'v', ...source }] });
const template = (spec) => ({ metadata: { labels: { a: 'b' } }, spec: { containers: [container()], ...spec } });
const selector = { matchLabels: { a: 'b' } };
const relabel = (t, labels, query = '', options = outcome) =>
  t.patch(`${NAMESPACES}/${t.ns}${query}`, 'merge', { metadata: { labels } }, options);

/** Starts enforcing `level` in a namespace that may already hold pods. */
async function tighten(t, level) {
  await change(t, `${NAMESPACES}/${t.ns}`, { metadata: { labels: { [`${LABEL}/enforce`]: level } } });
  await until(t, 403, () => t.quietly.post(core(t, 'pods?dryRun=All'), pod('trial', PRIVILEGED)));
}

export default {
  'the privileged level admits everything': control('privileged', {
    admits: [PRIVILEGED, { hostPID: true, hostNetwork: true, ...volume({ hostPath: { path: '/' } }) }],
  }),

  'baseline: no host namespaces': control('baseline', {
    admits: [{}, { hostNetwork: false, shareProcessNamespace: true }],
    refuses: [{ hostNetwork: true }, { hostPID: true }, { hostIPC: true }],
  }),

  'baseline: no privileged containers, init containers included': control('baseline', {
    admits: [inContainer({ privileged: false, runAsUser: 0, allowPrivilegeEscalation: true })],
    refuses: [PRIVILEGED, { initContainers: [container({ name: 'init', securityContext: { privileged: true } })] }],
  }),

  'baseline: only the default capabilities may be added': control('baseline', {
    admits: [
      adding(
        'AUDIT_WRITE',
        'CHOWN',
        'DAC_OVERRIDE',
        'FOWNER',
        'FSETID',
        'KILL',
        'MKNOD',
        'NET_BIND_SERVICE',
        'SETFCAP',
        'SETGID',
        'SETPCAP',
        'SETUID',
        'SYS_CHROOT',
      ),
    ],
    refuses: [adding('NET_RAW'), adding('CHOWN', 'SYS_ADMIN'), adding('CAP_CHOWN'), adding('ALL')],
  }),

  'baseline: no hostPath volumes': control('baseline', {
    admits: [volume({ nfs: { server: 'files.example', path: '/' } })],
    refuses: [volume({ hostPath: { path: '/tmp' } })],
  }),

  'baseline: no host ports': control('baseline', {
    admits: [withContainer({ ports: [{ containerPort: 80, hostPort: 0 }] })],
    refuses: [withContainer({ ports: [{ containerPort: 80, hostPort: 8080 }] })],
  }),

  'baseline: no host in probes or lifecycle hooks': control('baseline', {
    admits: [withContainer({ livenessProbe: { httpGet: { port: 80 } } })],
    refuses: [
      withContainer({ livenessProbe: { httpGet: { port: 80, host: 'other.example' } } }),
      withContainer({ startupProbe: { tcpSocket: { port: 80, host: 'other.example' } } }),
      withContainer({ lifecycle: { preStop: { httpGet: { port: 80, host: 'other.example' } } } }),
    ],
  }),

  'baseline: AppArmor may not be unconfined, by field or by annotation': control('baseline', {
    admits: [
      inPod({ appArmorProfile: { type: 'RuntimeDefault' } }),
      inContainer({ appArmorProfile: { type: 'Localhost', localhostProfile: 'p' } }),
    ],
    refuses: [
      inPod({ appArmorProfile: { type: 'Unconfined' } }),
      inContainer({ appArmorProfile: { type: 'Unconfined' } }),
      { annotations: { 'container.apparmor.security.beta.kubernetes.io/main': 'unconfined' } },
    ],
  }),

  'baseline: SELinux allows the container types and no user or role': control('baseline', {
    admits: ['container_t', 'container_init_t', 'container_kvm_t', 'container_engine_t'].map((type) =>
      inPod({ seLinuxOptions: { type, level: 's0:c1' } }),
    ),
    refuses: [
      inPod({ seLinuxOptions: { type: 'spc_t' } }),
      inContainer({ seLinuxOptions: { user: 'u' } }),
      inContainer({ seLinuxOptions: { role: 'r' } }),
    ],
  }),

  'baseline: /proc stays masked': control('baseline', {
    admits: [inContainer({ procMount: 'Default' })],
    refuses: [{ hostUsers: false, ...inContainer({ procMount: 'Unmasked' }) }],
  }),

  'baseline: seccomp may be unset but not unconfined': control('baseline', {
    admits: [inPod({ seccompProfile: { type: 'Localhost', localhostProfile: 'p.json' } })],
    refuses: [inPod({ seccompProfile: { type: 'Unconfined' } }), inContainer({ seccompProfile: { type: 'Unconfined' } })],
  }),

  'baseline: only the safe sysctls': control('baseline', {
    admits: [
      'kernel.shm_rmid_forced',
      'net.ipv4.ip_local_port_range',
      'net.ipv4.ip_unprivileged_port_start',
      'net.ipv4.tcp_syncookies',
      'net.ipv4.ping_group_range',
      'net.ipv4.ip_local_reserved_ports',
      'net.ipv4.tcp_keepalive_time',
      'net.ipv4.tcp_fin_timeout',
      'net.ipv4.tcp_keepalive_intvl',
      'net.ipv4.tcp_keepalive_probes',
      'net.ipv4.tcp_rmem',
      'net.ipv4.tcp_wmem',
    ].map(sysctl),
    refuses: ['net.core.somaxconn', 'kernel.msgmax'].map(sysctl),
  }),

  'baseline: no Windows host processes': control('baseline', {
    admits: [inPod({ windowsOptions: { hostProcess: false } })],
    refuses: [{ hostNetwork: true, ...inPod({ windowsOptions: { hostProcess: true } }) }],
  }),

  'restricted: includes baseline and refuses a pod that says nothing': control('restricted', {
    admits: [locked()],
    refuses: [{}, locked({ hostPID: true })],
  }),

  'restricted: only the listed volume types': control('restricted', {
    admits: [
      { configMap: { name: 'c' } },
      { csi: { driver: 'csi.example.com' } },
      { downwardAPI: {} },
      { emptyDir: {} },
      { persistentVolumeClaim: { claimName: 'c' } },
      { projected: { sources: [] } },
      { secret: { secretName: 's' } },
    ].map((source) => locked(volume(source))),
    refuses: [locked(volume({ nfs: { server: 'files.example', path: '/' } }))],
  }),

  'restricted: privilege escalation must be switched off in every container': control('restricted', {
    refuses: [
      locked({ main: { allowPrivilegeEscalation: undefined } }),
      locked({ main: { allowPrivilegeEscalation: true } }),
      locked({ initContainers: [container({ name: 'init', securityContext: { capabilities: { drop: ['ALL'] } } })] }),
    ],
  }),

  'restricted: runAsNonRoot comes from the pod or every container, and is never false': control('restricted', {
    admits: [locked({ pod: { runAsNonRoot: undefined }, main: { runAsNonRoot: true } })],
    refuses: [
      locked({ pod: { runAsNonRoot: undefined, runAsUser: 1000 } }),
      locked({ main: { runAsNonRoot: false } }),
      locked({ pod: { runAsNonRoot: false }, main: { runAsNonRoot: true } }),
    ],
  }),

  'restricted: the user is not 0, though the group may be': control('restricted', {
    admits: [locked({ pod: { runAsUser: 1, runAsGroup: 0, fsGroup: 0 } })],
    refuses: [locked({ main: { runAsUser: 0 } }), locked({ pod: { runAsUser: 0 }, main: { runAsUser: 1 } })],
  }),

  'restricted: a seccomp profile must be set on the pod or every container': control('restricted', {
    admits: [
      locked({ pod: { seccompProfile: undefined }, main: { seccompProfile: { type: 'Localhost', localhostProfile: 'p.json' } } }),
    ],
    refuses: [locked({ pod: { seccompProfile: undefined } }), locked({ main: { seccompProfile: { type: 'Unconfined' } } })],
  }),

  'restricted: ALL capabilities are dropped and only NET_BIND_SERVICE comes back': control('restricted', {
    admits: [locked({ main: { capabilities: { drop: ['KILL', 'ALL'], add: ['NET_BIND_SERVICE'] } } })],
    refuses: [{ drop: ['NET_RAW'] }, { drop: ['all'] }, { drop: ['ALL'], add: ['CHOWN'] }].map((capabilities) =>
      locked({ main: { capabilities } }),
    ),
  }),

  'restricted: a Windows pod is excused from the Linux controls': control('restricted', {
    admits: [{ os: { name: 'windows' }, ...inPod({ runAsNonRoot: true }) }],
    refuses: [{ os: { name: 'windows' } }, { os: { name: 'linux' }, ...inPod({ runAsNonRoot: true }) }],
  }),

  'a pinned version leaves out the controls that came later': control('restricted', {
    version: 'v1.21',
    admits: [
      locked({ main: { capabilities: undefined, runAsUser: 0 } }),
      locked(withContainer({ securityContext: LOCKED_CONTAINER, livenessProbe: { tcpSocket: { port: 1, host: 'h' } } })),
    ],
    refuses: [
      locked({ pod: { seccompProfile: undefined } }),
      locked({ pod: { sysctls: [{ name: 'net.ipv4.tcp_keepalive_time', value: '1' }] } }),
    ],
  }),

  async 'warn admits with one warning, and audit admits in silence'(t) {
    const offending = { hostPID: true, ...PRIVILEGED };
    await tryPod(await securedBy(t, { warn: 'baseline' }, 'warn'), offending, warning);
    await tryPod(await securedBy(t, { audit: 'baseline' }, 'audit'), offending, warning);
    await tryPod(t, offending, warning);
  },

  async 'a refused pod gets no warning besides'(t) {
    const secured = await securedBy(t, { enforce: 'baseline', warn: 'restricted' });
    for (const spec of [locked(), {}, PRIVILEGED])
      await tryPod(secured, spec, { ...outcome, says: [...refusal.says, ...warning.says] });
  },

  async 'workloads with an offending template are admitted with a warning, even under enforce alone'(t) {
    const secured = await securedBy(t, { enforce: 'baseline' });
    const offending = template({ hostPID: true });
    const job = { template: template({ hostPID: true, restartPolicy: 'Never' }) };
    for (const resource of ['deployments', 'replicasets', 'daemonsets', 'statefulsets']) {
      await t.post(inGroup(secured, 'apps/v1', resource), named('web', { spec: { selector, template: offending } }), warning);
    }
    await t.post(inGroup(secured, 'batch/v1', 'jobs'), named('web', { spec: job }), warning);
    await t.post(
      inGroup(secured, 'batch/v1', 'cronjobs'),
      named('web', { spec: { schedule: '@daily', jobTemplate: { spec: job } } }),
      warning,
    );
    await t.post(core(secured, 'replicationcontrollers'), named('web', { spec: { template: offending } }), warning);
    await t.post(core(secured, 'podtemplates'), named('web', { template: offending }), warning);
    await t.post(core(secured, 'podtemplates'), named('fine', { template: template() }), warning);
  },

  async 'the labels of a namespace must name a known level and version, and an unknown mode is ignored'(t) {
    const labels = [
      ['enforce', 'strict'],
      ['warn-version', '1.30'],
      ['enforce-version', 'v1.30.1'],
      ['deny', 'baseline'],
      ['audit-version', 'v1.99'],
      ['warn-version', 'latest'],
    ];
    for (const [mode, value] of labels) await relabel(t, { [`${LABEL}/${mode}`]: value }, '?dryRun=All');
    await t.post(NAMESPACES, named(`${t.ns}-new`, {}, { labels: { [`${LABEL}/enforce`]: 'Baseline' } }));
  },

  async 'tightening a namespace warns about the pods already in it'(t) {
    await make(t, core(t, 'pods'), pod('fine'));
    await make(t, core(t, 'pods'), pod('offender', PRIVILEGED));
    const enforce = { [`${LABEL}/enforce`]: 'baseline' };
    await t.eventually('the offender is seen', async () => {
      const reply = await t.quietly.patch(`${NAMESPACES}/${t.ns}?dryRun=All`, 'merge', { metadata: { labels: enforce } });
      return reply.headers.warning;
    });
    await relabel(t, { [`${LABEL}/warn`]: 'baseline' });
    await relabel(t, enforce, '', { ...outcome, says: ['existing pods in namespace'] });
    await relabel(t, { team: 'a' });
  },

  async 'an offending pod that is already there may change its labels and status, but not its image'(t) {
    await make(t, core(t, 'pods'), pod('old', PRIVILEGED));
    await tighten(t, 'baseline');
    const path = core(t, 'pods/old');
    await t.patch(path, 'merge', { metadata: { labels: { a: 'b' } }, spec: { activeDeadlineSeconds: 60 } }, refusal);
    await t.patch(`${path}/status`, 'merge', { status: { phase: 'Running' } }, refusal);
    await t.patch(path, 'strategic', { spec: { containers: [{ name: 'main', image: 'example.com/app:2' }] } }, refusal);
    await t.delete(path, refusal);
  },

  async 'ephemeral containers are held to the level'(t) {
    const secured = await securedBy(t, { enforce: 'baseline' });
    await make(t, core(secured, 'pods'), pod('web'));
    for (const add of [['SYS_PTRACE'], ['KILL']]) {
      const ephemeralContainers = [container({ name: 'debug', securityContext: { capabilities: { add } } })];
      await t.patch(core(secured, 'pods/web/ephemeralcontainers'), 'merge', { spec: { ephemeralContainers } }, refusal);
    }
  },

  async 'an invalid pod is reported as invalid before it is reported as offending'(t) {
    await tryPod(await securedBy(t, { enforce: 'baseline' }), { hostPID: true, restartPolicy: 'Sometimes' }, refusal);
  },
};
