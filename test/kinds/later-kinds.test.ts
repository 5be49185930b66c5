// The kinds and versions that only a later release or a switch brings.
import { expect, test } from 'vitest';
import { controlledServer, named, statusOf } from '../access/support.ts';
import { causes, ownServer, useServer } from '../support/server.ts';

const api = useServer({ flags: { 'emulated-version': ['1.37'], 'runtime-config': { 'api/beta': 'true' } } });
const DEVICES = '/apis/resource.k8s.io';
const EARLY = '2020-01-01T00:00:00Z';

test('a claim is flat in v1beta1, and is the same object in v1', async () => {
  const claims = (version) => `${DEVICES}/${version}/namespaces/default/resourceclaims`;
  const request = { deviceClassName: 'gpu', allocationMode: 'ExactCount', count: 1 };
  const created = await api.post(
    claims('v1beta1'),
    named('one', { spec: { devices: { requests: [{ name: 'a', deviceClassName: 'gpu' }] } } }),
  );
  expect(created.body.spec.devices.requests).toEqual([{ name: 'a', ...request }]);
  expect(created.headers.warning).toMatch(/deprecated in v1.35\+, unavailable in v1.38\+/);
  expect((await api.get(`${claims('v1')}/one`)).body.spec.devices.requests).toEqual([{ name: 'a', exactly: request }]);
  const change = [{ op: 'replace', path: '/spec/devices/requests/0/count', value: 2 }];
  expect(causes(await api.patch(`${claims('v1beta1')}/one`, 'json', change))).toEqual(['spec: FieldValueInvalid']);
});

test("a slice's devices are under `basic` in v1beta1, where closed fields are dropped too", async () => {
  const attributes = { model: { string: 'a' } };
  const devices = [{ name: 'one', basic: { attributes, nodeAllocatableResources: { cpu: {} } } }];
  const spec = { driver: 'gpu.example.com', nodeName: 'n', pool: { name: 'p', resourceSliceCount: 1 }, devices };
  await api.post(`${DEVICES}/v1beta1/resourceslices`, named('one', { spec }));
  expect((await api.get(`${DEVICES}/v1/resourceslices/one`)).body.spec.devices).toEqual([{ name: 'one', attributes }]);
  expect((await api.get(`${DEVICES}/v1beta1/resourceslices?fieldSelector=spec.nodeName=n`)).body.items).toHaveLength(1);
});

test("a taint's time is renewed with its effect", async () => {
  const rules = `${DEVICES}/v1/devicetaintrules`;
  const taint = { key: 'example.com/hot', effect: 'None', timeAdded: EARLY };
  expect(causes(await api.post(rules, named('one', { spec: { taint, deviceSelector: { device: 'A' } } })))).toEqual([
    'spec.deviceSelector.device: FieldValueInvalid',
  ]);
  await api.post(rules, named('one', { spec: { taint, deviceSelector: {} } }));
  const timeAfter = async (change) =>
    (await api.patch(`${rules}/one`, 'merge', { spec: { taint: change } })).body.spec.taint.timeAdded;
  expect(await timeAfter({ value: 'very' })).toBe(EARLY);
  expect(await timeAfter({ effect: 'NoExecute' })).toMatch(/^(?!2020)\d{4}-/);
});

test('a migration keeps its resource, its resourceVersion and its end', async () => {
  const migrations = '/apis/storagemigration.k8s.io/v1/storageversionmigrations';
  expect(causes(await api.post(migrations, named('one')))).toEqual(['spec.resource.resource: FieldValueRequired']);
  await api.post(migrations, named('one', { spec: { resource: { resource: 'secrets' } } }));
  const holding = (...types) => types.map((type) => ({ type, status: 'True', reason: 'Done', lastTransitionTime: EARLY }));
  const report = async (status) => causes(await api.patch(`${migrations}/one/status`, 'merge', { status }));
  expect(await report({ resourceVersion: '7', conditions: holding('Succeeded', 'Failed') })).toHaveLength(1);
  expect(await report({ resourceVersion: '7', conditions: holding('Succeeded') })).toEqual([]);
  expect(await report({ resourceVersion: '8', conditions: holding('Running') })).toEqual([
    'status.conditions: FieldValueInvalid',
    'status.resourceVersion: FieldValueInvalid',
  ]);
  expect(await statusOf(api.patch(`${migrations}/one`, 'merge', { spec: { resource: { resource: 'pods' } } }))).toBe(422);
});

test('up to 1.32 a SelfSubjectReview has a beta', async () => {
  const old = await ownServer({ flags: { 'emulated-version': ['1.32'], 'runtime-config': { 'api/beta': 'true' } } });
  const path = '/apis/authentication.k8s.io/v1beta1/selfsubjectreviews';
  expect((await old.post(path, {})).body).toMatchObject({
    apiVersion: 'authentication.k8s.io/v1beta1',
    status: { userInfo: { username: 'admin' } },
  });
  expect(await statusOf(api.post(path, {}))).toBe(404);
});

test('a lease goes to the oldest candidate that answers, and its holder is only asked to step down', async () => {
  const server = await controlledServer({
    'feature-gates': { CoordinatedLeaderElection: 'true' },
    'runtime-config': { 'coordination.k8s.io/v1beta1': 'true' },
  });
  const lease = '/apis/coordination.k8s.io/v1/namespaces/default/leases/boss';
  const candidates = '/apis/coordination.k8s.io/v1beta1/namespaces/default/leasecandidates';
  const now = () => new Date(server.clock.now()).toISOString().replace('Z', '000Z');
  const stand = (name, version) =>
    server.post(
      candidates,
      named(name, {
        spec: {
          leaseName: 'boss',
          binaryVersion: version,
          emulationVersion: version,
          strategy: 'OldestEmulationVersion',
          renewTime: now(),
        },
      }),
    );
  const leaseSpec = server.afterReload(async () => (await server.get(lease)).body.spec);
  const answering = (name) => async () => {
    await server.patch(`${candidates}/${name}`, 'merge', { spec: { renewTime: now() } });
    return leaseSpec();
  };

  await stand('new', '1.36.0');
  await expect.poll(answering('new')).toMatchObject({ holderIdentity: 'new' });
  await server.patch(lease, 'merge', { spec: { leaseDurationSeconds: 600 } });
  await stand('old', '1.9.0');
  await expect.poll(answering('old')).toMatchObject({ holderIdentity: 'new', preferredHolder: 'old' });
  // The older one now stays silent.
  await expect.poll(async () => (await answering('new')()).preferredHolder, { timeout: 5000 }).toBeUndefined();
  server.clock.advance(31 * 60_000);
  await expect.poll(server.afterReload(async () => (await server.get(candidates)).body.items)).toEqual([]);
});
