// The Node authorizer and NodeRestriction together, as a kubelet meets them.
import { beforeAll, expect, test } from 'vitest';
import { useServer } from '../support/server.ts';
import { named, pod, statusOf } from './support.ts';

const api = useServer();
const NS = '/api/v1/namespaces/default';
const LEASES = '/apis/coordination.k8s.io/v1/namespaces';
const SLICES = '/apis/resource.k8s.io/v1/resourceslices';
const STORAGE = '/apis/storage.k8s.io/v1';
const kubelet = {};
const uids = {};

const slice = (name, nodeName) =>
  named(name, { spec: { driver: 'a.example', nodeName, pool: { name: 'pool', generation: 1, resourceSliceCount: 1 } } });
const attachment = (nodeName) =>
  named(nodeName, { spec: { attacher: 'a.example', nodeName, source: { persistentVolumeName: 'pv' } } });
const MIRRORED = { annotations: { 'kubernetes.io/config.mirror': 'hash' } };
const claim = { spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } } };

beforeAll(async () => {
  Object.assign(kubelet, api.as({ user: 'system:node:one', groups: ['system:nodes'] }));
  await api.post(`${NS}/serviceaccounts`, named('default'));
  const volumes = [{ name: 'disk', persistentVolumeClaim: { claimName: 'disk' } }];
  const csi = {
    driver: 'a.example',
    volumeHandle: 'h',
    nodeStageSecretRef: { namespace: 'default', name: 'stage' },
    controllerPublishSecretRef: { namespace: 'default', name: 'control' },
  };
  for (const [path, object] of [
    ['/api/v1/nodes', named('one', {}, { labels: { 'node-role.kubernetes.io/worker': '' } })],
    ['/api/v1/nodes', named('two')],
    [`${NS}/pods`, pod('mine', { nodeName: 'one', imagePullSecrets: [{ name: 'pull' }], volumes })],
    [`${NS}/pods`, pod('shown', { nodeName: 'one', volumes: [{ name: 'v', configMap: { name: 'mirrored' } }] }, MIRRORED)],
    [`${NS}/persistentvolumeclaims`, named('disk', claim)],
    [SLICES, slice('of-one', 'one')],
    [SLICES, slice('of-two', 'two')],
    [`${STORAGE}/volumeattachments`, { ...attachment('one'), metadata: { name: 'to-one' } }],
    [`${STORAGE}/volumeattachments`, { ...attachment('two'), metadata: { name: 'to-two' } }],
    [`${NS}/pods`, pod('theirs', { nodeName: 'two', imagePullSecrets: [{ name: 'foreign' }] })],
    [
      '/api/v1/persistentvolumes',
      named('pv', {
        spec: {
          capacity: { storage: '1Gi' },
          accessModes: ['ReadWriteOnce'],
          csi,
          claimRef: { namespace: 'default', name: 'disk' },
        },
      }),
    ],
  ]) {
    uids[object.metadata.name] = (await api.post(path, object)).body.metadata.uid;
  }
});

test.each([
  [`${NS}/secrets/pull`, 404],
  [`${NS}/secrets/stage`, 404],
  [`${NS}/secrets/control`, 403],
  [`${NS}/secrets/foreign`, 403],
  [`${NS}/secrets`, 403],
  ['/api/v1/namespaces/kube-system/secrets/pull', 403],
  ['/api/v1/persistentvolumes/pv', 200],
  ['/api/v1/pods?fieldSelector=spec.nodeName%3Done', 200],
  ['/api/v1/pods?fieldSelector=spec.nodeName!%3Done', 403],
  ['/api/v1/nodes/one', 200],
  ['/api/v1/nodes/two', 403],
  ['/api/v1/nodes', 403],
  ['/api/v1/pods?fieldSelector=spec.nodeName%3Dtwo', 403],
  ['/api/v1/pods?fieldSelector=status.phase%3Done', 403],
  [`${NS}/pods/mine`, 200],
  [`${NS}/pods/mine/log`, 403],
  [`${NS}/pods/theirs`, 403],
  [`${NS}/pods?fieldSelector=metadata.name%3Dtheirs`, 403],
  [`${NS}/configmaps/kube-root-ca.crt`, 404],
  [`${NS}/configmaps/mirrored`, 403],
  [`${NS}/serviceaccounts/default`, 200],
  [`${NS}/serviceaccounts/other`, 403],
  [`${NS}/persistentvolumeclaims/disk`, 200],
  [`${NS}/persistentvolumeclaims/other`, 403],
  ['/api/v1/persistentvolumes/other', 403],
  [`${LEASES}/kube-node-lease/leases/one`, 404],
  [`${LEASES}/kube-node-lease/leases/two`, 403],
  [`${LEASES}/kube-system/leases/one`, 403],
  [`${STORAGE}/csinodes/two`, 403],
  [`${STORAGE}/volumeattachments/to-one`, 200],
  [`${STORAGE}/volumeattachments/to-two`, 403],
  [`${SLICES}/of-two`, 403],
  [SLICES, 403],
  ['/apis/resource.k8s.io/v1/namespaces/default/resourceclaims/any', 403],
  ['/apis/apps/v1/deployments', 403],
])('a kubelet that reads %s gets %i', async (path, status) => {
  expect(await statusOf(kubelet.get(path))).toBe(status);
});

test.each([
  ["a user with a kubelet's name alone", { user: 'system:node:one' }, `${NS}/secrets/pull`],
  ['a user with its group alone', { user: 'system:user:one', groups: ['system:nodes'] }, `${NS}/secrets/pull`],
  ['a kubelet with no name', { user: 'system:node:', groups: ['system:nodes'] }, '/api/v1/services'],
  ["another node's kubelet", { user: 'system:node:two', groups: ['system:nodes'] }, `${NS}/secrets/stage`],
  ["another node's kubelet", { user: 'system:node:two', groups: ['system:nodes'] }, '/api/v1/persistentvolumes/pv'],
])('%s gets nothing of it', async (_, identity, path) => {
  expect(await statusOf(api.as(identity).get(path))).toBe(403);
});

test.each([
  ['/api/v1/nodes/one', { metadata: { labels: { 'kubernetes.io/os': 'linux' } } }, 200],
  ['/api/v1/nodes/one', { metadata: { labels: { 'node-restriction.kubernetes.io/safe': 'yes' } } }, 403],
  ['/api/v1/nodes/one', { spec: { taints: null } }, 403],
  ['/api/v1/nodes/one', { metadata: { labels: { 'a.k8s.io/safe': 'yes' } } }, 403],
  ['/api/v1/nodes/one', { metadata: { labels: { 'anode.kubernetes.io/safe': 'yes' } } }, 403],
  ['/api/v1/nodes/one', { metadata: { labels: { 'node-role.kubernetes.io/worker': null } } }, 403],
  ['/api/v1/nodes/one', { metadata: { ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name: 'x', uid: 'x' }] } }, 403],
  ['/api/v1/nodes/one', { spec: { configSource: { configMap: { namespace: 'a', name: 'b', kubeletConfigKey: 'c' } } } }, 403],
  ['/api/v1/nodes/two/status', {}, 403],
  [`${NS}/secrets/pull`, {}, 403],
  [`${NS}/persistentvolumeclaims/disk/status`, { status: { capacity: { storage: '2Gi' } } }, 200],
  [`${NS}/persistentvolumeclaims/disk/status`, { status: { phase: 'Lost' } }, 403],
  [`${NS}/pods/mine/status`, { status: { resourceClaimStatuses: [{ name: 'a', resourceClaimName: 'b' }] } }, 403],
  [`${NS}/pods/mine/status`, { status: { phase: 'Running' } }, 200],
  [`${NS}/pods/mine/status`, { metadata: { labels: { app: 'db' } } }, 403],
  [`${NS}/pods/theirs/status`, {}, 403],
])('a kubelet that patches %s with %j gets %i', async (path, patch, status) => {
  expect(await statusOf(kubelet.patch(`${path}?dryRun=All`, 'merge', patch))).toBe(status);
});

const owner = (more) => ({ apiVersion: 'v1', kind: 'Node', name: 'one', uid: uids.one, controller: true, ...more });
const mirror =
  (spec, owners = () => [owner()], metadata = MIRRORED) =>
  () =>
    pod('static', { nodeName: 'one', ...spec }, { ...metadata, ownerReferences: owners() });
const withVolume = (source) => mirror({ volumes: [{ name: 'v', ...source }] });
const token = (name, audiences, more) => () => ({
  spec: { audiences, boundObjectRef: name && { apiVersion: 'v1', kind: 'Pod', name, uid: uids[name], ...more } },
});

test.each([
  ['a mirror pod', 201, `${NS}/pods`, mirror()],
  ['a mirror pod elsewhere', 403, `${NS}/pods`, mirror({ nodeName: 'two' })],
  ['a mirror pod with a secret', 403, `${NS}/pods`, mirror({ imagePullSecrets: [{ name: 'foreign' }] })],
  [
    'a mirror pod with a ConfigMap',
    403,
    `${NS}/pods`,
    mirror({ containers: [{ name: 'a', image: 'a', envFrom: [{ configMapRef: { name: 'a' } }] }] }),
  ],
  ['a mirror pod with a claim', 403, `${NS}/pods`, withVolume({ persistentVolumeClaim: { claimName: 'other' } })],
  ['a mirror pod with a CSI volume', 403, `${NS}/pods`, withVolume({ csi: { driver: 'a.example' } })],
  ['a mirror pod with a device', 403, `${NS}/pods`, mirror({ resourceClaims: [{ name: 'a', resourceClaimName: 'a' }] })],
  ['a mirror pod with no owner', 403, `${NS}/pods`, mirror({}, () => [])],
  ['a mirror pod with a second owner', 403, `${NS}/pods`, mirror({}, () => [owner(), owner({ uid: 'x', controller: false })])],
  ['a mirror pod whose owner does not control it', 403, `${NS}/pods`, mirror({}, () => [owner({ controller: false })])],
  ['a mirror pod that blocks its owner', 403, `${NS}/pods`, mirror({}, () => [owner({ blockOwnerDeletion: true })])],
  ['a mirror pod of an earlier node', 403, `${NS}/pods`, mirror({}, () => [owner({ uid: 'earlier' })])],
  ['an ordinary pod', 403, `${NS}/pods`, () => pod('plain', { nodeName: 'one' })],
  ['another node', 403, '/api/v1/nodes', () => named('three')],
  ["another's CSINode", 403, `${STORAGE}/csinodes`, () => named('two', { spec: { drivers: [] } })],
  ['a slice of its own', 201, SLICES, () => slice('new', 'one')],
  ["another's slice", 403, SLICES, () => slice('new', 'two')],
  ["an eviction of another's pod", 403, `${NS}/pods/theirs/eviction`, () => named('theirs')],
  ['its lease', 201, `${LEASES}/kube-node-lease/leases`, () => named('one')],
  ["another's lease", 403, `${LEASES}/kube-node-lease/leases`, () => named('two')],
  ['a token for its pod', 201, `${NS}/serviceaccounts/default/token`, token('mine')],
  ['a token for another audience', 403, `${NS}/serviceaccounts/default/token`, token('mine', ['vault'])],
  ["a token for another's pod", 403, `${NS}/serviceaccounts/default/token`, token('theirs')],
  ['a token for two audiences', 403, `${NS}/serviceaccounts/default/token`, token('mine', ['', 'vault'])],
  ['a token for an earlier pod', 403, `${NS}/serviceaccounts/default/token`, token('mine', [], { uid: 'earlier' })],
  ['a token that is bound to a Secret', 403, `${NS}/serviceaccounts/default/token`, token('mine', [], { kind: 'Secret' })],
  ['a token of another account', 403, `${NS}/serviceaccounts/other/token`, token('mine')],
  ['an unbound token', 403, `${NS}/serviceaccounts/default/token`, token()],
])('a kubelet that creates %s gets %i', async (_, status, path, body) => {
  expect(await statusOf(kubelet.post(`${path}?dryRun=All`, body()))).toBe(status);
});

test("a kubelet deletes neither another's pod nor its own node", async () => {
  for (const path of [`${NS}/pods/theirs`, '/api/v1/nodes/one'])
    expect(await statusOf(kubelet.delete(`${path}?dryRun=All`))).toBe(403);
});

test('NodeRestriction holds by itself, for a kubelet whom authorization lets do anything', async () => {
  const [mighty, nameless] = ['one', ''].map((node) =>
    api.as({ user: `system:node:${node}`, groups: ['system:nodes', 'system:masters'] }),
  );
  await api.post(`${NS}/pods`, pod('unbound'));
  const replies = await Promise.all([
    mighty.post(`${LEASES}/kube-system/leases?dryRun=All`, named('one')),
    mighty.patch(`${NS}/pods/mine?dryRun=All`, 'merge', {}),
    mighty.patch(`${NS}/persistentvolumeclaims/disk?dryRun=All`, 'merge', {}),
    mighty.post(`${NS}/pods?dryRun=All`, mirror({}, undefined, {})()),
    nameless.delete(`${NS}/pods/unbound?dryRun=All`),
  ]);
  expect(replies.map(({ body }) => body.message.replace(/.*forbidden: /, ''))).toEqual([
    expect.stringContaining('only in kube-node-lease'),
    expect.stringContaining('may only create, delete'),
    expect.stringContaining('may change only'),
    expect.stringContaining('can only create mirror pods'),
    expect.stringContaining('which node'),
  ]);
});

test('access ends with the pod', async () => {
  await api.post(`${NS}/pods`, pod('brief', { nodeName: 'one', imagePullSecrets: [{ name: 'brief' }] }));
  expect(await statusOf(kubelet.get(`${NS}/secrets/brief`))).toBe(404);
  await kubelet.delete(`${NS}/pods/brief?gracePeriodSeconds=0`);
  expect(await statusOf(kubelet.get(`${NS}/secrets/brief`))).toBe(403);
});
