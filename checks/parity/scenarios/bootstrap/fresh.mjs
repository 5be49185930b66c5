// What a server holds before anyone has written to it.
import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { names, RBAC } from '../access/_common.mjs';
import {
  API_SERVICES,
  AUTHENTICATION_MAP,
  ENDPOINT_SLICE,
  ENDPOINTS,
  FLOW,
  hasConditions,
  ownObject,
  PRIORITY_CLASSES,
  SERVICE,
  SERVICE_CIDR,
  SYSTEM_LEASES,
  showWhen,
  TRACKING_MAP,
} from './_objects.mjs';

export const sharedNamespace = 'scratch';

const words = (text, prefix = '') =>
  text
    .trim()
    .split(/\s+/)
    .map((word) => `${prefix}${word}`);

const CONTROLLERS = words(
  `
  attachdetach-controller certificate-controller clusterrole-aggregation-controller cronjob-controller daemon-set-controller
  deployment-controller disruption-controller endpoint-controller endpointslice-controller endpointslicemirroring-controller
  ephemeral-volume-controller expand-controller generic-garbage-collector horizontal-pod-autoscaler job-controller
  legacy-service-account-token-cleaner namespace-controller node-controller persistent-volume-binder pod-garbage-collector
  pv-protection-controller pvc-protection-controller replicaset-controller replication-controller resource-claim-controller
  resourcequota-controller root-ca-cert-publisher route-controller selinux-warning-controller service-account-controller
  service-cidrs-controller service-controller statefulset-controller ttl-after-finished-controller ttl-controller
  validatingadmissionpolicy-status-controller volumeattributesclass-protection-controller`,
  'system:controller:',
);

/** The ClusterRoles that come with a ClusterRoleBinding of the same name. */
const BOUND_ROLES = [
  'cluster-admin',
  ...words(
    `
    basic-user discovery kube-controller-manager kube-dns kube-scheduler monitoring node node-proxier public-info-viewer
    service-account-issuer-discovery volume-scheduler`,
    'system:',
  ),
  ...CONTROLLERS,
];
const UNBOUND_ROLES = [
  ...words('admin edit view'),
  ...words(
    `
    aggregate-to-admin aggregate-to-edit aggregate-to-view auth-delegator heapster kube-aggregator kubelet-api-admin
    node-bootstrapper node-problem-detector persistent-volume-provisioner`,
    'system:',
  ),
  ...words(
    `
    certificatesigningrequests:nodeclient certificatesigningrequests:selfnodeclient kube-apiserver-client-approver
    kube-apiserver-client-kubelet-approver kubelet-serving-approver legacy-unknown-approver`,
    'system:certificates.k8s.io:',
  ),
];
const NAMESPACED_ROLES = [
  ['kube-public', 'system:controller:bootstrap-signer'],
  ['kube-system', 'extension-apiserver-authentication-reader', 'system::extension-apiserver-authentication-reader'],
  ['kube-system', 'system::leader-locking-kube-controller-manager'],
  ['kube-system', 'system::leader-locking-kube-scheduler'],
  ['kube-system', 'system:controller:bootstrap-signer'],
  ['kube-system', 'system:controller:cloud-provider'],
  ['kube-system', 'system:controller:token-cleaner'],
];
const FLOW_SCHEMAS = words(`
  catch-all exempt global-default kube-controller-manager kube-scheduler kube-system-service-accounts probes service-accounts
  system-leader-election system-node-high system-nodes`);
const PRIORITY_LEVELS = words('catch-all exempt global-default leader-election node-high system workload-high workload-low');

const showing =
  (...paths) =>
  async (t) => {
    for (const path of paths) await t.get(path, ownObject(t));
  };

const oneCaseEach = Object.fromEntries([
  ...BOUND_ROLES.map((name) => [
    `ClusterRole ${name} and its binding`,
    showing(`${RBAC}/clusterroles/${name}`, `${RBAC}/clusterrolebindings/${name}`),
  ]),
  ...UNBOUND_ROLES.map((name) => [`ClusterRole ${name}`, showing(`${RBAC}/clusterroles/${name}`)]),
  ...NAMESPACED_ROLES.map(([namespace, name, binding = name]) => [
    `Role ${name} in ${namespace} and its binding`,
    showing(`${RBAC}/namespaces/${namespace}/roles/${name}`, `${RBAC}/namespaces/${namespace}/rolebindings/${binding}`),
  ]),
  ...FLOW_SCHEMAS.map((name) => [`FlowSchema ${name}`, (t) => showWhen(t, `${FLOW}/flowschemas/${name}`, hasConditions)]),
  ...PRIORITY_LEVELS.map((name) => [
    `PriorityLevelConfiguration ${name}`,
    (t) => showWhen(t, `${FLOW}/prioritylevelconfigurations/${name}`),
  ]),
]);

export default {
  async 'there are four system namespaces'(t) {
    for (const name of ['default', 'kube-node-lease', 'kube-public', 'kube-system'])
      await showWhen(t, `/api/v1/namespaces/${name}`);
    await t.get('/api/v1/namespaces', names);
  },

  async 'the kubernetes Service has the first address of the range and points at the secure port'(t) {
    await showWhen(t, SERVICE);
  },

  async 'the Endpoints and the EndpointSlice of the kubernetes Service hold the advertised address'(t) {
    await showWhen(t, ENDPOINTS);
    await showWhen(t, ENDPOINT_SLICE);
  },

  async 'the service range is published as a ServiceCIDR, and its first address as an IPAddress'(t) {
    await showWhen(t, SERVICE_CIDR, hasConditions);
    await showWhen(t, '/apis/networking.k8s.io/v1/ipaddresses/10.96.0.1');
  },

  async 'there are two system priority classes'(t) {
    await showWhen(t, PRIORITY_CLASSES, ({ items }) => items.length >= 2);
  },

  async 'every built-in group version has a local, available APIService'(t) {
    const pick = ({ items }) => Object.fromEntries(items.map((item) => [item.metadata.name, item]));
    await showWhen(t, API_SERVICES, ({ items }) => items.every(hasConditions), { ...ownObject(t), pick });
  },

  async 'extension-apiserver-authentication publishes the authorities and the front proxy settings'(t) {
    const authorities = { 'client-ca-file': t.server.pki.ca, 'requestheader-client-ca-file': t.server.pki.frontProxyCa };
    const show = ([key, value]) => [
      key,
      key in authorities && value === readFileSync(authorities[key].cert, 'utf8') ? '<that file>' : value,
    ];
    const pick = (map) => ({ ...map, data: Object.fromEntries(Object.entries(map.data).map(show)) });
    await showWhen(t, AUTHENTICATION_MAP, ({ data }) => Object.keys(authorities).every((key) => key in data), { pick });
  },

  async 'the legacy token tracking map holds the day of the first start'(t) {
    const isRecentDay = (day) => /^\d{4}-\d\d-\d\d$/.test(day) && Math.abs(Date.now() - Date.parse(day)) < 2 * 24 * 3600 * 1000;
    await showWhen(t, TRACKING_MAP, undefined, {
      pick: (map) => ({ ...map, data: { ...map.data, since: isRecentDay(map.data.since) } }),
    });
  },

  async 'the server holds an identity lease'(t) {
    const pick = ({ items }) =>
      items.map(({ metadata: { name, labels }, spec }) => ({
        name: name.replace(/-[a-z0-9]{26}$/, '-<hash>'),
        labels: { ...labels, 'kubernetes.io/hostname': labels['kubernetes.io/hostname'] === hostname() },
        spec: { ...spec, holderIdentity: spec.holderIdentity.replace(name, '<name>').replace(/_.*/, '_<process>') },
      }));
    await showWhen(t, SYSTEM_LEASES, ({ items }) => items.length > 0, { pick });
  },

  async 'the server does not do the work of the controllers'(t) {
    for (const resource of ['serviceaccounts', 'configmaps', 'secrets'])
      await t.get(`/api/v1/namespaces/default/${resource}`, names);
    await t.get('/api/v1/nodes', names);
  },

  async 'there are no further roles or bindings'(t) {
    for (const resource of ['clusterroles', 'clusterrolebindings', 'roles', 'rolebindings'])
      await t.get(`${RBAC}/${resource}`, names);
  },

  async 'there are no further flow schemas or priority levels'(t) {
    await showWhen(t, `${FLOW}/flowschemas`, ({ items }) => items.length >= FLOW_SCHEMAS.length, names);
    await showWhen(t, `${FLOW}/prioritylevelconfigurations`, ({ items }) => items.length >= PRIORITY_LEVELS.length, names);
  },

  ...oneCaseEach,
};
