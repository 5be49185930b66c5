// Pod. Each sample covers one group of fields, so that a gap in one group does not fail the others.
import { claimSpec, condition, container, EARLY, expression, LATE, selector } from './_parts.mjs';

const pod = (spec, inContainer, rest) => ({ spec: { containers: [{ ...container, ...inContainer }], ...spec }, ...rest });
const volumes = (sources) => Object.entries(sources).map(([type, source]) => ({ name: type.toLowerCase(), [type]: source }));
const secretRef = { name: 'login' };
const term = { labelSelector: selector, topologyKey: 'example.com/zone' };

const minimal = pod();

const process = pod(
  {
    restartPolicy: 'OnFailure',
    terminationGracePeriodSeconds: 20,
    activeDeadlineSeconds: 600,
    imagePullSecrets: [{ name: 'pull' }],
    enableServiceLinks: false,
  },
  {
    command: ['serve'],
    args: ['--fast'],
    workingDir: '/srv',
    imagePullPolicy: 'Never',
    stdin: true,
    stdinOnce: true,
    tty: true,
    terminationMessagePath: '/tmp/end',
    terminationMessagePolicy: 'FallbackToLogsOnError',
    ports: [
      { name: 'web', containerPort: 8080, hostPort: 18080, hostIP: '192.0.2.7', protocol: 'TCP' },
      { containerPort: 53, protocol: 'UDP' },
    ],
  },
  { metadata: { labels: { app: 'web' }, annotations: { 'example.com/note': 'hello' } } },
);

const env = pod(
  {},
  {
    env: [
      { name: 'PLAIN', value: 'text' },
      { name: 'FIELD', valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: 'spec.nodeName' } } },
      { name: 'LIMIT', valueFrom: { resourceFieldRef: { containerName: 'app', resource: 'limits.cpu', divisor: '1m' } } },
      { name: 'SETTING', valueFrom: { configMapKeyRef: { name: 'settings', key: 'colour', optional: true } } },
      { name: 'SECRET', valueFrom: { secretKeyRef: { name: 'login', key: 'word', optional: false } } },
    ],
    envFrom: [
      { prefix: 'APP_', configMapRef: { name: 'settings', optional: true } },
      { secretRef: { name: 'login', optional: true } },
    ],
  },
);

const probes = pod({
  containers: [
    {
      ...container,
      livenessProbe: {
        httpGet: {
          path: '/live',
          port: 8080,
          host: 'app.invalid',
          scheme: 'HTTPS',
          httpHeaders: [{ name: 'X-Probe', value: 'yes' }],
        },
        initialDelaySeconds: 5,
        timeoutSeconds: 2,
        periodSeconds: 7,
        successThreshold: 1,
        failureThreshold: 4,
        terminationGracePeriodSeconds: 9,
      },
      readinessProbe: { tcpSocket: { port: 'web', host: 'app.invalid' }, successThreshold: 2 },
      startupProbe: { grpc: { port: 9090, service: 'health' } },
      lifecycle: { postStart: { exec: { command: ['warm'] } }, preStop: { sleep: { seconds: 5 } } },
    },
    {
      name: 'second',
      image: 'second',
      livenessProbe: { exec: { command: ['check'] } },
      lifecycle: { postStart: { httpGet: { port: 'admin' } }, preStop: { tcpSocket: { port: 81 } } },
    },
  ],
});

const resources = pod(
  {
    initContainers: [
      { name: 'setup', image: 'setup:latest', resources: { limits: { cpu: '1' } } },
      {
        name: 'sidecar',
        image: 'proxy:2',
        restartPolicy: 'Always',
        readinessProbe: { tcpSocket: { port: 15000 } },
        lifecycle: { preStop: { exec: { command: ['drain'] } } },
      },
    ],
    overhead: { cpu: '10m' },
    runtimeClassName: 'sandbox',
    resourceClaims: [
      { name: 'gpu', resourceClaimName: 'shared-gpu' },
      { name: 'nic', resourceClaimTemplateName: 'nic-template' },
    ],
  },
  {
    resources: {
      requests: { cpu: '250m', memory: '64Mi', 'ephemeral-storage': '1Gi', 'example.com/widget': '2' },
      limits: { cpu: '1', memory: '128Mi', 'hugepages-2Mi': '4Mi', 'example.com/widget': '2' },
      claims: [{ name: 'gpu', request: 'main' }],
    },
    resizePolicy: [
      { resourceName: 'cpu', restartPolicy: 'NotRequired' },
      { resourceName: 'memory', restartPolicy: 'RestartContainer' },
    ],
  },
);

const podResources = pod(
  { resources: { requests: { cpu: '500m' }, limits: { cpu: '2', memory: '1Gi' } } },
  { resources: { requests: { cpu: '100m', memory: '32Mi' } } },
);

const mounts = pod(
  {
    volumes: volumes({
      emptyDir: { medium: 'Memory', sizeLimit: '64Mi' },
      hostPath: { path: '/var/data', type: 'Directory' },
      persistentVolumeClaim: { claimName: 'data', readOnly: true },
      configMap: {
        name: 'settings',
        defaultMode: 288,
        optional: true,
        items: [{ key: 'colour', path: 'conf/colour', mode: 256 }],
      },
      secret: { secretName: 'login', defaultMode: 256, optional: true, items: [{ key: 'word', path: 'word' }] },
      downwardAPI: {
        defaultMode: 420,
        items: [
          { path: 'labels', fieldRef: { fieldPath: 'metadata.labels' }, mode: 292 },
          { path: 'memory', resourceFieldRef: { containerName: 'app', resource: 'requests.memory', divisor: '1Mi' } },
        ],
      },
    }),
  },
  {
    volumeMounts: [
      { name: 'emptydir', mountPath: '/scratch', subPath: 'part', mountPropagation: 'HostToContainer' },
      { name: 'hostpath', mountPath: '/host', subPathExpr: '$(PART)', readOnly: true, recursiveReadOnly: 'Enabled' },
    ],
    volumeDevices: [{ name: 'persistentvolumeclaim', devicePath: '/dev/block' }],
  },
);

const projected = pod({
  volumes: volumes({
    projected: {
      defaultMode: 416,
      sources: [
        { serviceAccountToken: { audience: 'vault', expirationSeconds: 7200, path: 'token' } },
        { configMap: { name: 'settings', optional: true, items: [{ key: 'ca', path: 'ca.crt' }] } },
        { secret: { name: 'login', items: [{ key: 'word', path: 'word', mode: 256 }] } },
        { downwardAPI: { items: [{ path: 'namespace', fieldRef: { fieldPath: 'metadata.namespace' } }] } },
      ],
    },
    ephemeral: {
      volumeClaimTemplate: { metadata: { labels: { use: 'scratch' } }, spec: { ...claimSpec, storageClassName: 'fast' } },
    },
    csi: {
      driver: 'disk.example.com',
      fsType: 'ext4',
      readOnly: true,
      volumeAttributes: { size: 'small' },
      nodePublishSecretRef: secretRef,
    },
    nfs: { server: 'files.invalid', path: '/export', readOnly: true },
  }),
  serviceAccountName: 'runner',
  automountServiceAccountToken: false,
});

const legacyVolumes = pod({
  volumes: volumes({
    iscsi: { targetPortal: 'target.invalid:3260', iqn: 'iqn.2020-01.com.example:disk', lun: 1, chapAuthSession: true, secretRef },
    fc: { targetWWNs: ['wwn-one'], lun: 2 },
    rbd: { monitors: ['ceph.invalid'], image: 'disk' },
    cephfs: { monitors: ['ceph.invalid'] },
    glusterfs: { endpoints: 'gluster', path: 'volume' },
    gitRepo: { repository: 'git.invalid/repo', directory: 'source' },
    gcePersistentDisk: { pdName: 'disk', partition: 1 },
    awsElasticBlockStore: { volumeID: 'vol-one' },
    azureDisk: { diskName: 'disk', diskURI: 'https://disks.invalid/one' },
    azureFile: { secretName: 'login', shareName: 'share' },
    cinder: { volumeID: 'disk' },
    flexVolume: { driver: 'example.com/flex', options: { speed: 'high' } },
    flocker: { datasetName: 'set' },
    photonPersistentDisk: { pdID: 'disk' },
    portworxVolume: { volumeID: 'disk' },
    quobyte: { registry: 'registry.invalid:7861', volume: 'disk' },
    scaleIO: { gateway: 'gateway.invalid', system: 'main', volumeName: 'disk', secretRef },
    storageos: { volumeName: 'disk' },
    vsphereVolume: { volumePath: 'disk.vmdk' },
  }),
});

const affinity = pod(
  {
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: [
            { matchExpressions: [expression('cores', 'Gt', '4')], matchFields: [expression('metadata.name', 'NotIn', 'node-1')] },
          ],
        },
        preferredDuringSchedulingIgnoredDuringExecution: [
          { weight: 10, preference: { matchExpressions: [expression('ssd', 'Exists')] } },
        ],
      },
      podAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          {
            ...term,
            namespaces: ['shop'],
            namespaceSelector: { matchExpressions: [expression('team', 'In', 'red')] },
            matchLabelKeys: ['release'],
            mismatchLabelKeys: ['tenant'],
          },
        ],
      },
      podAntiAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: 'example.com/rack' }],
        preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: term }],
      },
    },
  },
  {},
  { metadata: { labels: { release: 'one', tenant: 'blue' } } },
);

const scheduling = pod(
  {
    nodeSelector: { disk: 'ssd' },
    schedulerName: 'custom',
    priorityClassName: 'high',
    priority: 1000,
    preemptionPolicy: 'Never',
    tolerations: [
      { key: 'example.com/spot', operator: 'Equal', value: 'yes', effect: 'NoExecute', tolerationSeconds: 60 },
      { operator: 'Exists' },
    ],
    topologySpreadConstraints: [
      {
        ...term,
        maxSkew: 1,
        whenUnsatisfiable: 'DoNotSchedule',
        minDomains: 2,
        nodeAffinityPolicy: 'Honor',
        nodeTaintsPolicy: 'Ignore',
        matchLabelKeys: ['track'],
      },
    ],
    schedulingGates: [{ name: 'example.com/quota' }],
    readinessGates: [{ conditionType: 'example.com/attached' }],
  },
  {},
  { metadata: { labels: { track: 'stable' } } },
);

const security = pod(
  {
    os: { name: 'linux' },
    hostUsers: false,
    shareProcessNamespace: true,
    securityContext: {
      runAsUser: 1000,
      runAsGroup: 2000,
      runAsNonRoot: true,
      fsGroup: 3000,
      fsGroupChangePolicy: 'OnRootMismatch',
      supplementalGroups: [4000],
      supplementalGroupsPolicy: 'Strict',
      seLinuxChangePolicy: 'Recursive',
      seLinuxOptions: { user: 'system_u', role: 'system_r', type: 'app_t', level: 's0:c1' },
      sysctls: [{ name: 'net.ipv4.tcp_syncookies', value: 'on' }],
      seccompProfile: { type: 'Localhost', localhostProfile: 'profiles/app.json' },
      appArmorProfile: { type: 'RuntimeDefault' },
    },
  },
  {
    securityContext: {
      runAsUser: 1001,
      runAsGroup: 2001,
      runAsNonRoot: true,
      privileged: false,
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      procMount: 'Unmasked',
      capabilities: { add: ['NET_BIND_SERVICE'], drop: ['ALL'] },
      seLinuxOptions: { level: 's0:c2' },
      seccompProfile: { type: 'RuntimeDefault' },
      appArmorProfile: { type: 'Localhost', localhostProfile: 'app-profile' },
    },
  },
);

const windows = pod(
  {
    os: { name: 'windows' },
    hostNetwork: true,
    securityContext: {
      windowsOptions: {
        hostProcess: true,
        runAsUserName: 'DOMAIN\\worker',
        gmsaCredentialSpecName: 'gmsa',
        gmsaCredentialSpec: '{}',
      },
    },
  },
  { securityContext: { windowsOptions: { hostProcess: true, runAsUserName: 'worker' } } },
);

const network = pod(
  {
    hostname: 'web',
    subdomain: 'shop',
    setHostnameAsFQDN: true,
    hostNetwork: true,
    hostPID: true,
    hostIPC: true,
    dnsPolicy: 'None',
    dnsConfig: { nameservers: ['192.0.2.53'], searches: ['shop.example'], options: [{ name: 'ndots', value: 'two' }] },
    hostAliases: [{ ip: '192.0.2.8', hostnames: ['db.example'] }],
  },
  { ports: [{ containerPort: 8443 }, { containerPort: 9000, hostPort: 9000 }] },
);

const running = pod(
  {
    nodeName: 'node-1',
    initContainers: [{ name: 'setup', image: 'setup:1' }],
    resourceClaims: [{ name: 'nic', resourceClaimTemplateName: 'nics' }],
  },
  {},
  {
    status: {
      phase: 'Running',
      observedGeneration: 1,
      reason: 'Fine',
      message: 'started',
      startTime: EARLY,
      qosClass: 'BestEffort',
      nominatedNodeName: 'node-2',
      hostIP: '192.0.2.10',
      hostIPs: [{ ip: '192.0.2.10' }],
      podIP: '198.51.100.5',
      podIPs: [{ ip: '198.51.100.5' }, { ip: '2001:db8::5' }],
      conditions: [condition('Ready', { lastProbeTime: LATE, observedGeneration: 1 })],
      resourceClaimStatuses: [{ name: 'nic', resourceClaimName: 'nic-abc' }],
      initContainerStatuses: [
        {
          name: 'setup',
          image: 'setup:1',
          imageID: 'id',
          ready: true,
          restartCount: 0,
          state: { terminated: { exitCode: 0, startedAt: EARLY, finishedAt: LATE } },
        },
      ],
      ephemeralContainerStatuses: [{ name: 'debug', state: { waiting: { reason: 'ErrImagePull', message: 'no such image' } } }],
      containerStatuses: [
        {
          name: 'app',
          image: 'app:1',
          imageID: 'sha256:abc',
          containerID: 'runtime://one',
          ready: true,
          started: true,
          restartCount: 3,
          state: { running: { startedAt: LATE } },
          lastState: { terminated: { exitCode: 137, signal: 9, reason: 'OOMKilled', finishedAt: LATE } },
          allocatedResources: { cpu: '100m' },
          resources: { requests: { cpu: '100m' } },
          user: { linux: { uid: 1000, gid: 2000, supplementalGroups: [3000] } },
          volumeMounts: [{ name: 'data', mountPath: '/data', readOnly: true, recursiveReadOnly: 'Disabled' }],
        },
      ],
    },
  },
);

const annotation = (key) => `metadata.annotations[${key}]`;
const first = 'spec.containers[0]';
const exec = { exec: { command: ['true'] } };

export default [
  {
    apiVersion: 'v1',
    kind: 'Pod',
    resource: 'pods',
    statusHasHistory: true,
    samples: {
      minimal,
      process,
      env,
      probes,
      resources,
      'pod-level resources': podResources,
      mounts,
      projected,
      'legacy volumes': legacyVolumes,
      affinity,
      scheduling,
      security,
      windows,
      network,
      running,
    },
    tries: {
      [`${first}.image`]: [
        'app',
        'app:latest',
        'registry.example:5000/app',
        `app@sha256:${'0'.repeat(64)}`,
        `app:latest@sha256:${'0'.repeat(64)}`,
        ' app:1 ',
      ],
      [`${first}.env`]: ['1ST', 'a.b-c', 'with space', 'a=b', 'é'].map((name) => [{ name }]),
      [`${first}.env[0]`]: [
        ...[
          "metadata.labels['app']",
          "metadata.annotations['Example.com/A']",
          "metadata.labels['bad key']",
          'spec.host',
          'status.phase',
        ].map((fieldPath) => ({ name: 'A', valueFrom: { fieldRef: { fieldPath } } })),
        { name: 'A', value: 'b', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
        { name: 'A', valueFrom: { fileKeyRef: { volumeName: 'env', path: 'file', key: 'A' } } },
      ],
      [`${first}.ports`]: [
        [{ containerPort: 65535 }],
        ...['123', 'a--b', 'sixteen-letters-', 'fifteen-letters'].map((name) => [{ name, containerPort: 80 }]),
      ],
      [`${first}.livenessProbe`]: [
        { ...exec, tcpSocket: { port: 80 } },
        { httpGet: { port: '80' } },
        { ...exec, successThreshold: 2 },
      ],
      [`${first}.readinessProbe`]: [{ ...exec, terminationGracePeriodSeconds: 5 }],
      [`${first}.lifecycle`]: [
        { preStop: { sleep: { seconds: 31 } } },
        { preStop: { sleep: { seconds: 30 } } },
        { stopSignal: 'SIGINT' },
      ],
      [`${first}.restartPolicy`]: ['Always', 'Never'],
      [`${first}.resources`]: [
        { limits: { cpu: '1', memory: '1Gi' } },
        { limits: { 'hugepages-2Mi': '2Mi' } },
        { limits: { cpu: '1', 'hugepages-2Mi': '3Mi' } },
        { requests: { 'example.com/widget': '1' } },
        { limits: { 'example.com/widget': '500m' } },
        { requests: { memory: '100m' } },
        { limits: { storage: '1Gi' } },
        { limits: { 'kubernetes.io/thing': '1' } },
        { limits: { cpu: 0.5 } },
        { requests: { cpu: '0' } },
      ],
      [`${first}.securityContext`]: [
        { privileged: true },
        { privileged: true, allowPrivilegeEscalation: false },
        { capabilities: { add: ['CAP_SYS_ADMIN'] }, allowPrivilegeEscalation: false },
      ],
      'spec.initContainers': [
        [container],
        [{ name: 'init', image: 'a', livenessProbe: exec }],
        [{ name: 'init', image: 'a', lifecycle: { preStop: exec } }],
      ],
      'spec.ephemeralContainers': [[{ name: 'debug', image: 'tools' }]],
      'spec.volumes': [
        [{ name: 'bare' }],
        [{ name: 'two', emptyDir: {}, hostPath: { path: '/a' } }],
        [{ name: 'image', image: { reference: 'data:1' } }],
      ],
      'spec.serviceAccount': ['old-field'],
      'spec.hostnameOverride': ['other.example'],
      'spec.nodeSelector': [{ 'beta.kubernetes.io/os': 'linux' }],
      'spec.dnsConfig': [
        { nameservers: ['192.0.2.1', '192.0.2.2', '192.0.2.3', '192.0.2.4'] },
        { searches: ['.', '_srv.example', 'dot.example.'] },
      ],
      'spec.resources': [{ limits: { 'ephemeral-storage': '1Gi' } }, { claims: [{ name: 'gpu' }] }],
      [annotation('kubernetes.io/config.mirror')]: ['hash'],
      [annotation('controller.kubernetes.io/pod-deletion-cost')]: ['-5', '+5', 'high', '2147483648'],
      [annotation('container.apparmor.security.beta.kubernetes.io/app')]: ['runtime/default', 'localhost/app', 'bogus'],
      [annotation('container.apparmor.security.beta.kubernetes.io/other')]: ['unconfined'],
      [annotation('seccomp.security.alpha.kubernetes.io/pod')]: ['runtime/default', 'bogus'],
      [annotation('scheduler.alpha.kubernetes.io/tolerations')]: ['not json'],
    },
  },
];
