// The core group, apart from Pod, ReplicationController and the volume kinds; and Event in both of its groups.
import { condition, EARLY, LATE, template, UID } from './_parts.mjs';

const core = (kind, resource, samples, more) => ({ apiVersion: 'v1', kind, resource, samples, ...more });
const MICRO = '2020-01-02T03:04:05.123456Z';
const podRef = { apiVersion: 'v1', kind: 'Pod', namespace: 'sweep', name: 'web', uid: UID, fieldPath: 'spec.containers{app}' };

/** Hides the addresses and ports that the request did not ask for: which free one is given is up to the server. */
function maskAllocations(service, sent) {
  const asked = JSON.stringify(sent);
  const wasAsked = (key, value) => new RegExp(typeof value === 'string' ? `"${value}"` : `"${key}":${value}\\b`).test(asked);
  const hide = (key, value) => (wasAsked(key, value) || value === 'None' ? value : '<allocated>');
  const { spec } = structuredClone(service);
  for (const holder of [spec, ...(spec.ports ?? [])]) {
    for (const key of ['clusterIP', 'nodePort', 'healthCheckNodePort']) if (holder[key]) holder[key] = hide(key, holder[key]);
  }
  return {
    ...service,
    spec: { ...spec, ...(spec.clusterIPs && { clusterIPs: spec.clusterIPs.map((ip) => hide('clusterIP', ip)) }) },
  };
}

const service = core(
  'Service',
  'services',
  {
    minimal: { spec: { ports: [{ port: 80 }] } },
    rich: (copy) => ({
      spec: {
        type: 'ClusterIP',
        selector: { app: 'web' },
        clusterIP: `10.96.0.${100 + 10 * copy}`,
        clusterIPs: [`10.96.0.${100 + 10 * copy}`],
        ipFamilies: ['IPv4'],
        ipFamilyPolicy: 'SingleStack',
        externalIPs: ['192.0.2.20'],
        internalTrafficPolicy: 'Local',
        sessionAffinity: 'ClientIP',
        sessionAffinityConfig: { clientIP: { timeoutSeconds: 600 } },
        publishNotReadyAddresses: true,
        trafficDistribution: 'PreferClose',
        ports: [
          { name: 'web', port: 443, targetPort: 'https', protocol: 'TCP', appProtocol: 'kubernetes.io/h2c' },
          { name: 'dns', port: 53, targetPort: 5353, protocol: 'UDP' },
        ],
      },
    }),
    'load balancer': (copy) => ({
      spec: {
        type: 'LoadBalancer',
        clusterIP: `10.96.0.${10 + 10 * copy}`,
        ports: [{ port: 8080, nodePort: 30004 + 12 * copy }],
        externalTrafficPolicy: 'Local',
        healthCheckNodePort: 30010 + 12 * copy,
        allocateLoadBalancerNodePorts: false,
        loadBalancerIP: '192.0.2.30',
        loadBalancerClass: 'example.com/balancer',
        loadBalancerSourceRanges: ['198.51.100.0/24'],
      },
      status: {
        loadBalancer: {
          ingress: [
            { ip: '192.0.2.30', ipMode: 'Proxy', ports: [{ port: 8080, protocol: 'TCP', error: 'example.com/Busy' }] },
            { hostname: 'lb.example' },
          ],
        },
        conditions: [condition('example.com/Ready', { observedGeneration: 1 })],
      },
    }),
    headless: { spec: { clusterIP: 'None', selector: { app: 'db' } } },
    'external name': { spec: { type: 'ExternalName', externalName: 'db.example.com' } },
  },
  {
    mask: maskAllocations,
    maskCell: (cell) => cell.replace(/^10\.(?!96\.0\.[1-9]\d?\d?$)[\d.]+$/, '<allocated>'),
    tries: {
      'spec.type': ['NodePort', 'LoadBalancer', 'ExternalName'],
      'spec.ports': [
        [{ port: 80 }, { port: 81 }],
        [
          { name: 'a', port: 80 },
          { name: 'b', port: 80 },
        ],
        [
          { name: 'a', port: 80 },
          { name: 'b', port: 80, protocol: 'UDP' },
        ],
      ],
      'spec.ports[0].nodePort': [30080],
      'spec.ports[0].targetPort': ['8080', '', 0],
      'spec.externalTrafficPolicy': ['Local'],
      'spec.healthCheckNodePort': [30081],
      'spec.loadBalancerClass': ['example.com/balancer'],
      'spec.loadBalancerSourceRanges': [['192.0.2.0/24']],
      'spec.allocateLoadBalancerNodePorts': [true],
      'spec.externalName': ['db.example.com'],
      'spec.sessionAffinity': ['ClientIP'],
      'spec.clusterIPs': [['10.96.0.250'], ['None']],
      'metadata.annotations[service.beta.kubernetes.io/load-balancer-source-ranges]': ['192.0.2.0/24'],
      'metadata.annotations[service.kubernetes.io/topology-aware-hints]': ['auto'],
    },
  },
);

const endpoints = core(
  'Endpoints',
  'endpoints',
  {
    minimal: {},
    rich: {
      subsets: [
        {
          addresses: [
            { ip: '198.51.100.5', hostname: 'web-0', nodeName: 'node-1', targetRef: { kind: 'Pod', name: 'web-0' } },
            { ip: '198.51.100.4' },
          ],
          notReadyAddresses: [{ ip: '198.51.100.6' }],
          ports: [
            { name: 'web', port: 8080, protocol: 'TCP', appProtocol: 'http' },
            { name: 'admin', port: 9090 },
          ],
        },
      ],
    },
  },
  { tries: { subsets: ['224.0.0.1', 'fe80::1', '::1'].map((ip) => [{ addresses: [{ ip }] }]) } },
);

const configMap = core(
  'ConfigMap',
  'configmaps',
  {
    minimal: {},
    rich: {
      metadata: {
        labels: { 'example.com/tier': 'front' },
        annotations: { note: 'any text' },
        finalizers: ['example.com/hold'],
        ownerReferences: [
          { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web', uid: UID, controller: true, blockOwnerDeletion: true },
        ],
      },
      data: { 'app.conf': 'colour = red' },
      binaryData: { blob: 'AAEC/w==' },
    },
    frozen: { immutable: true, data: { colour: 'dark red' }, binaryData: { seal: 'AAEC' } },
  },
  { tries: { data: ['.', '..', '..a', '.hidden', 'A_b-c.d', 'a'.repeat(253), 'a'.repeat(254)].map((key) => ({ [key]: 'x' })) } },
);

const secret = core('Secret', 'secrets', {
  minimal: {},
  rich: { type: 'Opaque', data: { word: btoa('open sesame') }, stringData: { user: 'ali baba' } },
  frozen: { immutable: true, data: { pin: btoa('1234') } },
  tls: { type: 'kubernetes.io/tls', data: { 'tls.crt': btoa('certificate'), 'tls.key': btoa('key') } },
  registry: { type: 'kubernetes.io/dockerconfigjson', data: { '.dockerconfigjson': btoa('{"auths":{}}') } },
  'basic auth': { type: 'kubernetes.io/basic-auth', data: { username: btoa('ali') } },
  ssh: { type: 'kubernetes.io/ssh-auth', data: { 'ssh-privatekey': btoa('key') } },
  token: {
    metadata: { annotations: { 'kubernetes.io/service-account.name': 'runner' } },
    type: 'kubernetes.io/service-account-token',
  },
});

const serviceAccount = core(
  'ServiceAccount',
  'serviceaccounts',
  {
    minimal: {},
    rich: {
      secrets: [{ name: 'token', namespace: 'other', kind: 'Secret' }],
      imagePullSecrets: [{ name: 'pull' }],
      automountServiceAccountToken: false,
    },
  },
  { tries: { 'metadata.annotations[kubernetes.io/enforce-mountable-secrets]': ['true'] } },
);

const namespace = core(
  'Namespace',
  'namespaces',
  {
    minimal: {},
    rich: {
      metadata: { labels: { team: 'red', 'kubernetes.io/metadata.name': 'wrong' } },
      spec: { finalizers: ['example.com/sweep'] },
      status: { phase: 'Active', conditions: [condition('NamespaceContentRemaining')] },
    },
  },
  { cluster: true },
);

const node = core(
  'Node',
  'nodes',
  {
    minimal: {},
    rich: {
      metadata: { labels: { 'node-role.kubernetes.io/worker': 'yes' } },
      spec: {
        podCIDR: '10.244.1.0/24',
        podCIDRs: ['10.244.1.0/24', '2001:db8:1::/64'],
        providerID: 'cloud://one',
        unschedulable: true,
        taints: [{ key: 'example.com/spot', value: 'yes', effect: 'NoExecute', timeAdded: EARLY }],
      },
      status: {
        capacity: { cpu: '4', memory: '16Gi', pods: '110' },
        allocatable: { cpu: '3900m', 'example.com/widget': '2' },
        phase: 'Running',
        conditions: [condition('Ready', { lastHeartbeatTime: LATE })],
        addresses: [
          { type: 'InternalIP', address: '192.0.2.10' },
          { type: 'ExternalIP', address: '203.0.113.10' },
        ],
        daemonEndpoints: { kubeletEndpoint: { Port: 10250 } },
        nodeInfo: {
          machineID: 'machine',
          systemUUID: 'system',
          bootID: 'boot',
          kernelVersion: '6.1.0',
          osImage: 'Sample Linux',
          containerRuntimeVersion: 'runtime://2.0',
          kubeletVersion: 'v1.34.0',
          operatingSystem: 'linux',
          architecture: 'arm64',
          swap: { capacity: 1024 },
        },
        images: [{ names: ['app:1'], sizeBytes: 5000 }],
        volumesInUse: ['disk-one'],
        volumesAttached: [{ name: 'disk-one', devicePath: '/dev/one' }],
        runtimeHandlers: [{ name: 'runc', features: { recursiveReadOnlyMounts: true, userNamespaces: true } }],
        features: { supplementalGroupsPolicy: true },
      },
    },
  },
  {
    cluster: true,
    tries: {
      'spec.podCIDR': ['10.244.2.0/24'],
      'spec.podCIDRs': [['10.244.2.0/24'], ['10.244.2.0/24', '10.244.3.0/24']],
      'spec.externalID': ['old'],
      'spec.configSource': [{ configMap: { namespace: 'a', name: 'b', kubeletConfigKey: 'c' } }],
      'status.capacity': [{ cpu: '2' }, { pods: '1.5' }],
    },
  },
);

const limitRange = core(
  'LimitRange',
  'limitranges',
  {
    minimal: { spec: { limits: [{ type: 'Container', max: { cpu: '2' } }] } },
    rich: {
      spec: {
        limits: [
          {
            type: 'Container',
            min: { memory: '16Mi' },
            max: { memory: '1Gi' },
            default: { memory: '256Mi' },
            defaultRequest: { memory: '128Mi' },
            maxLimitRequestRatio: { memory: '4' },
          },
          { type: 'Pod', min: { cpu: '100m' }, max: { cpu: '4' } },
          { type: 'PersistentVolumeClaim', min: { storage: '1Gi' } },
        ],
      },
    },
  },
  {
    tries: {
      'spec.limits[0].type': ['example.com/thing'],
      'spec.limits[0].min': [{ cpu: '3' }, { memory: '1Mi' }],
      'spec.limits[0].maxLimitRequestRatio': [{ cpu: '500m' }],
    },
  },
);

const resourceQuota = core(
  'ResourceQuota',
  'resourcequotas',
  {
    minimal: {},
    counts: {
      spec: { hard: { services: '5', 'count/jobs.batch': '3', 'requests.storage': '10Gi', 'limits.cpu': '8' } },
      status: { hard: { services: '5', 'limits.cpu': '8' }, used: { services: '1', 'limits.cpu': '500m' } },
    },
    scoped: {
      spec: {
        hard: { pods: '10', 'requests.cpu': '4' },
        scopes: ['NotTerminating', 'NotBestEffort'],
        scopeSelector: { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values: ['high'] }] },
      },
    },
  },
  {
    tries: {
      'spec.hard': [{ pods: '1.5' }, { cpu: '0.0001' }, { 'hugepages-2Mi': '4Mi' }, { 'requests.cpu': '2', 'limits.cpu': '1' }],
    },
  },
);

const podTemplate = core(
  'PodTemplate',
  'podtemplates',
  { minimal: { template: template() } },
  {
    tries: {
      'template.spec.hostNetwork': [true],
      'template.spec.containers[0].resources': [{ limits: { cpu: '1' } }],
      'template.spec.containers[0].image': [' app '],
    },
  },
);

const coreEvent = core(
  'Event',
  'events',
  {
    minimal: { involvedObject: { namespace: 'sweep' } },
    classic: {
      involvedObject: podRef,
      reason: 'Pulled',
      message: 'the image is here',
      type: 'Normal',
      count: 3,
      source: { component: 'kubelet', host: 'node-1' },
      firstTimestamp: EARLY,
      lastTimestamp: LATE,
    },
    series: {
      involvedObject: { kind: 'Pod', namespace: 'sweep', name: 'db' },
      related: { kind: 'Node', name: 'node-1' },
      reason: 'Bound',
      action: 'Binding',
      type: 'Warning',
      eventTime: MICRO,
      series: { count: 2, lastObservedTime: MICRO },
      reportingComponent: 'example.com/scheduler',
      reportingInstance: 'one',
    },
  },
  { label: 'Event core' },
);

const newEvent = {
  eventTime: MICRO,
  reportingController: 'example.com/scheduler',
  reportingInstance: 'one',
  action: 'Binding',
  reason: 'Bound',
  type: 'Normal',
};
const event = {
  apiVersion: 'events.k8s.io/v1',
  kind: 'Event',
  label: 'Event events.k8s.io',
  resource: 'events',
  samples: {
    minimal: { ...newEvent, regarding: { namespace: 'sweep' } },
    rich: {
      ...newEvent,
      regarding: podRef,
      related: { kind: 'Node', name: 'node-1' },
      note: 'placed on a node',
      series: { count: 2, lastObservedTime: MICRO },
    },
  },
  tries: {
    deprecatedCount: [1],
    deprecatedSource: [{ component: 'old' }],
    deprecatedFirstTimestamp: [EARLY],
    deprecatedLastTimestamp: [LATE],
    note: ['a'.repeat(1024), 'a'.repeat(1025)],
    reason: ['a'.repeat(128), 'a'.repeat(129)],
  },
};

export default [
  service,
  endpoints,
  configMap,
  secret,
  serviceAccount,
  namespace,
  node,
  limitRange,
  resourceQuota,
  podTemplate,
  coreEvent,
  event,
];
