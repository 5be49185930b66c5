import { AGE, TIME, text, times } from './table.ts';

const within = (resource) => `/api/v1/namespaces/default/${resource}`;
const owner = (name) => ({ apiVersion: 'v1', kind: 'Pod', name, uid: name, controller: true });
const MICRO_TIME = '2020-01-02T03:04:05.000001Z';
const AVOID = 'scheduler.alpha.kubernetes.io/preferAvoidPods';

export const coreTables = {
  ConfigMap: {
    at: within('configmaps'),
    sample: { immutable: true, data: { a: '1' }, binaryData: { b: 'AA==' } },
    create: [
      ['metadata.name', 'Upper', 'Invalid'],
      ['metadata.name', undefined, 'Required'],
      ['metadata.generateName', 'a.', 'Invalid'],
      ['metadata.labels', { 'a b': 'c' }, 'Invalid'],
      ['metadata.annotations', { a: text(256 * 1024) }, 'TooLong'],
      ['metadata.finalizers', ['plain'], 'metadata.finalizers[0] Invalid'],
      ['metadata.finalizers', ['orphan', 'foregroundDeletion'], 'Invalid'],
      ['metadata.ownerReferences', [owner('a'), owner('b')], 'Invalid'],
      ['data[..a]', '', 'Invalid'],
      ['data[b]', '', 'Invalid'],
      ['data[big]', text(1024 * 1024), '[] TooLong'],
    ],
    update: [
      ['data', { a: '2' }, 'Forbidden'],
      ['immutable', false, 'Forbidden'],
      ['metadata.labels', { a: 'b' }, 'ok'],
      ['metadata.deletionTimestamp', TIME, 'Invalid'],
    ],
    cells: ['sample', 2, AGE],
  },
  Secret: {
    at: within('secrets'),
    sample: { stringData: { a: 'b' } },
    defaults: { type: 'Opaque', data: { a: 'Yg==' }, stringData: undefined },
    create: [
      ['type', 'kubernetes.io/tls', 'data[tls.crt] Required, data[tls.key] Required'],
      ['type', 'kubernetes.io/dockercfg', 'data[.dockercfg] Required'],
      ['type', 'kubernetes.io/basic-auth', 'data[password] Required, data[username] Required'],
      ['type', 'kubernetes.io/ssh-auth', 'data[ssh-privatekey] Required'],
      ['type', 'kubernetes.io/service-account-token', 'metadata.annotations[kubernetes.io/service-account.name] Required'],
    ],
    update: [['type', 'other', 'Invalid']],
    cells: ['sample', 'Opaque', 1, AGE],
    selects: 'type=Opaque',
  },
  ServiceAccount: {
    at: within('serviceaccounts'),
    sample: { secrets: [{ name: 'a', namespace: 'b' }] },
    defaults: { secrets: [{ name: 'a' }] },
    create: [['metadata.annotations[kubernetes.io/enforce-mountable-secrets]', 'true', 'warns']],
    cells: ['sample', 1, AGE],
  },
  Namespace: {
    at: '/api/v1/namespaces',
    sample: {},
    status: { phase: 'Active' },
    defaults: { 'spec.finalizers': ['kubernetes'], 'metadata.labels': { 'kubernetes.io/metadata.name': 'sample' } },
    create: [
      ['metadata.name', 'a.b', 'Invalid'],
      ['spec.finalizers', ['plain'], 'Invalid'],
    ],
    writeStatus: [
      ['status.phase', 'Terminating', 'status.Phase Invalid'],
      ['metadata.finalizers', ['plain'], 'metadata.finalizers[0] Invalid'],
    ],
    cells: ['sample', 'Active', AGE],
    selects: 'status.phase=Active',
  },
  Node: {
    at: '/api/v1/nodes',
    sample: {
      metadata: { labels: { 'node-role.kubernetes.io/edge': '' } },
      spec: { podCIDR: '10.1.0.0/24', unschedulable: true },
    },
    status: { conditions: [{ type: 'Ready', status: 'False' }], addresses: [{ type: 'InternalIP', address: '192.0.2.5' }] },
    defaults: { 'spec.podCIDRs': ['10.1.0.0/24'] },
    create: [
      ['spec.podCIDR', '10.1.0.1/24', 'warns'],
      ['spec.podCIDRs', ['10.1.0.0/24', '10.2.0.0/24'], 'Invalid'],
      ['spec.podCIDRs', ['10.1.0.0/24', 'x'], 'InternalError, Invalid, spec.podCIDRs[1] Invalid'],
      ['spec.taints', [{ key: 'a' }], 'metadata.taints[0].effect Required'],
      ['spec.configSource', { configMap: { name: 'a' } }, 'drops'],
      [`metadata.annotations[${AVOID}]`, '[]', 'metadata.annotations.AvoidPods Invalid'],
    ],
    update: [
      ['spec.podCIDR', '10.2.0.0/24', 'spec.podCIDRs Forbidden'],
      ['spec.providerID', 'cloud://a', 'ok'],
    ],
    writeStatus: [
      ['status.allocatable.pods', '1.5', 'Invalid'],
      ['status.addresses[1]', { type: 'InternalIP', address: '192.0.2.5' }, 'Duplicate'],
      ['spec.providerID', 'cloud://a', 'drops'],
    ],
    cells: ['sample', 'NotReady,SchedulingDisabled', 'edge', AGE, '', '192.0.2.5', '<none>', ...times(3, () => '<unknown>')],
    selects: 'spec.unschedulable=true',
  },
  Service: {
    at: within('services'),
    sample: { spec: { type: 'LoadBalancer', clusterIP: '10.96.0.20', ports: [{ port: 80, nodePort: 30_020 }] } },
    status: { loadBalancer: { ingress: [{ ip: '192.0.2.7' }] } },
    defaults: {
      'spec.ports[0].targetPort': 80,
      'spec.ipFamilies': ['IPv4'],
      'spec.externalTrafficPolicy': 'Cluster',
      'spec.allocateLoadBalancerNodePorts': true,
    },
    create: [
      ['metadata.name', '1st', 'Invalid'],
      ['spec.clusterIP', '192.0.2.1', 'spec.clusterIPs Invalid'],
      ['spec.clusterIP', 'None', 'spec.clusterIPs[0] Invalid'],
      ['spec.ipFamilyPolicy', 'RequireDualStack', 'Invalid'],
      ['spec.ports', undefined, 'Required'],
      ['spec.ports[1]', { name: 'b', port: 81 }, 'spec.ports[0].name Required'],
      ['spec.type', 'ClusterIP', 'spec.ports[0].nodePort Forbidden'],
      ['spec.externalIPs[0]', '127.0.0.1', 'Invalid'],
      ['spec.externalIPs[0]', '192.0.002.1', 'warns'],
      ['spec.healthCheckNodePort', 30_021, 'Invalid'],
    ],
    update: [
      ['spec.clusterIP', '10.96.0.21', 'spec.clusterIPs[0] Invalid'],
      ['spec.loadBalancerClass', 'a', 'Invalid'],
      ['spec.type', 'ClusterIP', 'ok'],
    ],
    writeStatus: [
      ['status.loadBalancer.ingress[0].ipMode', 'Other', 'NotSupported'],
      ['status.loadBalancer.ingress[0].hostname', '192.0.2.1', 'Invalid'],
    ],
    cells: ['sample', 'LoadBalancer', '10.96.0.20', '192.0.2.7', '80:30020/TCP', AGE, '<none>'],
    selects: 'spec.clusterIP!=None,spec.type=LoadBalancer',
  },
  Endpoints: {
    at: within('endpoints'),
    sample: { subsets: [{ addresses: times(4, (n) => ({ ip: `2001:db8::${n + 1}` })), ports: [{ port: 80 }] }] },
    defaults: { 'subsets[0].ports[0].protocol': 'TCP' },
    create: [
      ['subsets[0].addresses[0].ip', 'fe80::1', 'Invalid'],
      ['subsets[0].addresses[0].ip', '2001:DB8::1', 'warns'],
      ['subsets[0].addresses', undefined, 'subsets[0] Required'],
    ],
    cells: ['sample', '[2001:db8::1]:80,[2001:db8::2]:80,[2001:db8::3]:80 + 1 more...', AGE],
  },
  LimitRange: {
    at: within('limitranges'),
    sample: { spec: { limits: [{ type: 'Container', max: { cpu: '2' } }] } },
    defaults: { 'spec.limits[0].default': { cpu: '2' }, 'spec.limits[0].defaultRequest': { cpu: '2' } },
    create: [
      ['metadata.name', undefined, 'ok'],
      ['spec.limits[0].type', 'Other', 'Invalid'],
      ['spec.limits[0].defaultRequest[cpu]', '3', 'Invalid'],
      ['spec.limits[0].maxLimitRequestRatio[cpu]', '500m', 'Invalid'],
      ['spec.limits[1]', { type: 'Pod', default: { cpu: '1' } }, 'spec.limits[1].default Forbidden'],
    ],
  },
  ResourceQuota: {
    at: within('resourcequotas'),
    sample: { spec: { hard: { pods: '5', 'limits.cpu': '1' }, scopes: ['Terminating'] } },
    status: { hard: { pods: '5', 'limits.cpu': '1' }, used: { pods: '2' } },
    create: [
      ['spec.hard[requests.cpu]', '2', 'ok'],
      ['spec.hard[pods]', '1.5', 'Invalid'],
      ['spec.hard[unknown]', '1', 'Invalid'],
      ['spec.hard[services]', '1', 'spec.scopes Invalid'],
      ['spec.scopes', ['Terminating', 'NotTerminating'], 'Invalid'],
    ],
    update: [['spec.scopes', undefined, 'Invalid']],
    writeStatus: [['status.used[pods]', '-1', 'Invalid']],
    cells: ['sample', 'pods: 2/5', 'limits.cpu: 0/1', AGE],
  },
  'Event of the core group': {
    at: within('events'),
    sample: { involvedObject: { kind: 'Pod', name: 'web' }, source: { component: 'kubelet', host: 'n' }, message: ' hi ' },
    create: [
      ['involvedObject.namespace', 'other', 'Invalid'],
      ['metadata.name', 'Any Name', 'ok'],
      [
        'eventTime',
        MICRO_TIME,
        'action Required, reason Required, reportingComponent Invalid, reportingComponent Required, reportingInstance Required',
      ],
    ],
    update: [['message', 'changed', 'ok']],
    cells: ['<unknown>', '', '', 'pod/web', '', 'kubelet, n', 'hi', '<unknown>', 1, 'sample'],
    selects: 'involvedObject.kind=Pod,source=kubelet',
  },
  'Event of events.k8s.io': {
    at: '/apis/events.k8s.io/v1/namespaces/default/events',
    name: 'newer',
    sample: { eventTime: MICRO_TIME, reportingController: 'a', reportingInstance: 'b', action: 'c', reason: 'd', type: 'Normal' },
    create: [
      ['reportingController', undefined, 'Invalid, Required'],
      ['type', 'Other', 'Invalid'],
      ['note', text(1025), 'message Invalid'],
      ['deprecatedCount', 1, 'count Invalid'],
    ],
    update: [
      ['note', 'changed', 'message Invalid'],
      ['series', { count: 2, lastObservedTime: MICRO_TIME }, 'ok'],
      ['series', { count: 1, lastObservedTime: MICRO_TIME }, 'series.count Invalid'],
    ],
    selects: 'reportingController=a',
  },
};
