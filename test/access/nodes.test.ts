// The Node authorizer and NodeRestriction together, as a kubelet meets them.
import { beforeAll, expect, test } from 'vitest';
import { useServer } from '../support/server.ts';
import { named, pod, statusOf } from './support.ts';

const api = useServer();
const NS = '/api/v1/namespaces/default';
const LEASES = '/apis/coordination.k8s.io/v1/namespaces';
const kubelet = {};
const uids = {};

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
    ['/api/v1/nodes', named('one')],
    ['/api/v1/nodes', named('two')],
    [`${NS}/pods`, pod('mine', { nodeName: 'one', imagePullSecrets: [{ name: 'pull' }], volumes })],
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
])('a kubelet that reads %s gets %i', async (path, status) => {
  expect(await statusOf(kubelet.get(path))).toBe(status);
});

test.each([
  ['/api/v1/nodes/one', { metadata: { labels: { 'kubernetes.io/os': 'linux' } } }, 200],
  ['/api/v1/nodes/one', { metadata: { labels: { 'node-restriction.kubernetes.io/safe': 'yes' } } }, 403],
  ['/api/v1/nodes/one', { spec: { taints: null } }, 403],
  ['/api/v1/nodes/two/status', {}, 403],
  [`${NS}/pods/mine/status`, { status: { phase: 'Running' } }, 200],
  [`${NS}/pods/mine/status`, { metadata: { labels: { app: 'db' } } }, 403],
  [`${NS}/pods/theirs/status`, {}, 403],
])('a kubelet that patches %s with %j gets %i', async (path, patch, status) => {
  expect(await statusOf(kubelet.patch(`${path}?dryRun=All`, 'merge', patch))).toBe(status);
});

const mirror = (spec) => () =>
  pod(
    'static',
    { nodeName: 'one', ...spec },
    {
      annotations: { 'kubernetes.io/config.mirror': 'hash' },
      ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name: 'one', uid: uids.one, controller: true }],
    },
  );
const token = (name, audiences) => () => ({
  spec: { audiences, boundObjectRef: name && { apiVersion: 'v1', kind: 'Pod', name, uid: uids[name] } },
});

test.each([
  ['a mirror pod', 201, `${NS}/pods`, mirror()],
  ['a mirror pod elsewhere', 403, `${NS}/pods`, mirror({ nodeName: 'two' })],
  ['a mirror pod with a secret', 403, `${NS}/pods`, mirror({ imagePullSecrets: [{ name: 'foreign' }] })],
  ['an ordinary pod', 403, `${NS}/pods`, () => pod('plain', { nodeName: 'one' })],
  ["an eviction of another's pod", 403, `${NS}/pods/theirs/eviction`, () => named('theirs')],
  ['its lease', 201, `${LEASES}/kube-node-lease/leases`, () => named('one')],
  ["another's lease", 403, `${LEASES}/kube-node-lease/leases`, () => named('two')],
  ['a token for its pod', 201, `${NS}/serviceaccounts/default/token`, token('mine')],
  ['a token for another audience', 403, `${NS}/serviceaccounts/default/token`, token('mine', ['vault'])],
  ["a token for another's pod", 403, `${NS}/serviceaccounts/default/token`, token('theirs')],
  ['an unbound token', 403, `${NS}/serviceaccounts/default/token`, token()],
])('a kubelet that creates %s gets %i', async (_, status, path, body) => {
  expect(await statusOf(kubelet.post(`${path}?dryRun=All`, body()))).toBe(status);
});

test('access ends with the pod', async () => {
  await api.post(`${NS}/pods`, pod('brief', { nodeName: 'one', imagePullSecrets: [{ name: 'brief' }] }));
  expect(await statusOf(kubelet.get(`${NS}/secrets/brief`))).toBe(404);
  await kubelet.delete(`${NS}/pods/brief?gracePeriodSeconds=0`);
  expect(await statusOf(kubelet.get(`${NS}/secrets/brief`))).toBe(403);
});
