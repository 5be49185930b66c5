import { expect, onTestFinished, test } from 'vitest';
import { encodeEnveloped } from '../../../src/model/codec/envelope.ts';
import { builtinSchema } from '../../../src/model/schema/builtin.ts';
import { holderOf, named, pod, rule, statusOf } from '../../access/support.ts';
import { causes, ownServer, useServer } from '../../support/server.ts';

const api = useServer({ flags: { 'emulated-version': ['1.36'] } });
const GROUP = '/apis/admissionregistration.k8s.io';
const [POLICIES, BINDINGS] = [`${GROUP}/v1/mutatingadmissionpolicies`, `${GROUP}/v1/mutatingadmissionpolicybindings`];

const applying = (expression) => ({ patchType: 'ApplyConfiguration', applyConfiguration: { expression } });
const patching = (expression) => ({ patchType: 'JSONPatch', jsonPatch: { expression } });
const specOf = (mutations, more?, resource = 'configmaps') => ({
  matchConstraints: { resourceRules: [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: [resource] }] },
  reinvocationPolicy: 'Never',
  mutations,
  ...more,
});
const offer = (server = api) =>
  server.post('/api/v1/namespaces/default/configmaps?dryRun=All', named('one', { data: { a: '1' } }));

async function enforce(spec, name = 'policy') {
  onTestFinished(() => Promise.all([api.delete(`${POLICIES}/${name}`), api.delete(`${BINDINGS}/${name}`)]));
  expect(await statusOf(api.post(POLICIES, named(name, { spec })))).toBe(201);
  expect(await statusOf(api.post(BINDINGS, named(name, { spec: { policyName: name } })))).toBe(201);
}

test.each([
  [[applying('Object{data: {"b": object.data.a + "!"}}')], { a: '1', b: '1!' }],
  [[patching('[JSONPatch{op: "add", path: "/data/a", value: duration("1h")}]')], { a: '3600s' }],
  [[applying('Object{?data: object.?binaryData}')], { a: '1' }],
  [[patching('[JSONPatch{op: "move", from: "/data/a", path: "/data/" + jsonpatch.escapeKey("b")}]')], { b: '1' }],
  [[patching('[JSONPatch{op: "remove", path: "/data/a"}, JSONPatch{op: "test", path: "/data/a", value: "2"}]')], { a: '1' }],
  [[applying('Object{data: {"a": "2"}}'), applying('Object{data: {"b": object.data.a}}')], { a: '2', b: '2' }],
])('%j leaves %j', async (mutations, data) => {
  await enforce(specOf(mutations));
  expect((await offer()).body.data).toEqual(data);
});

test.each([
  [applying('Object{data: {"b": object.data.absent}}'), 403, 201],
  [applying('Object{data: null}'), 403, 201],
  [applying('Object{metadata: {"labels": {"a": "b"}}}'), 403, 201],
  [applying('Object{colour: "red"}'), 403, 201],
  [applying('Object{metadata: Object.spec{}}'), 403, 201],
  [patching('[JSONPatch{op: "remove", path: "/data/absent"}]'), 403, 201],
  [patching('[JSONPatch{op: "add", path: "/colour", value: "red"}]'), 500, 500],
])('%j fails with %i, and with %i when failures are ignored', async (mutation, failing, ignoring) => {
  await enforce(specOf([mutation]));
  expect(await statusOf(offer())).toBe(failing);
  await api.patch(`${POLICIES}/policy`, 'merge', { spec: { failurePolicy: 'Ignore' } });
  expect(await statusOf(offer())).toBe(ignoring);
});

test('a keyed list is merged and defaulted, and an atomic one is refused', async () => {
  const pods = `/api/v1/namespaces/${await api.namespace()}/pods?dryRun=All`;
  await enforce(
    specOf([applying('Object{spec: Object.spec{containers: [Object.spec.containers{name: "extra", image: "b"}]}}')], {}, 'pods'),
  );
  const { containers } = (await api.post(pods, pod('one'))).body.spec;
  expect(containers.map(({ name, imagePullPolicy }) => `${name} ${imagePullPolicy}`)).toEqual([
    'app IfNotPresent',
    'extra Always',
  ]);
  await enforce(specOf([applying('Object{spec: Object.spec{tolerations: []}}')], {}, 'pods'), 'second');
  expect((await api.post(pods, pod('one'))).body.message).toMatch(/may not mutate atomic.*\.spec\.tolerations/);
});

test('a policy that asks for it runs again, and sees what a later one added', async () => {
  await enforce(
    specOf([applying('Object{data: {"copy": object.data.?late.orValue("")}}')], { reinvocationPolicy: 'IfNeeded' }),
    'a',
  );
  await enforce(specOf([applying('Object{data: {"late": object.data.?late.orValue("") + "x"}}')]), 'b');
  expect((await offer()).body.data).toEqual({ a: '1', late: 'x', copy: 'x' });
});

test('a stored policy cannot touch policies', async () => {
  await enforce(specOf([applying('Object{colour: "red"}')], {}, '*'));
  expect(await statusOf(api.patch(`${POLICIES}/policy`, 'merge', { metadata: { labels: { a: 'b' } } }))).toBe(200);
});

test.each([
  [[applying('[JSONPatch{}]')], 'spec.mutations[0].applyConfiguration.expression: FieldValueInvalid'],
  [[patching('[JSONPatch{op: 1}]')], 'spec.mutations[0].jsonPatch.expression: FieldValueInvalid'],
  [[{ patchType: 'JSONPatch' }], 'spec.mutations[0].jsonPatch: FieldValueRequired'],
  [[], 'spec.mutations: FieldValueRequired'],
])('%j is refused when it is stored', async (mutations, cause) => {
  expect(causes(await api.post(POLICIES, named('wrong', { spec: specOf(mutations) })))).toEqual([cause]);
});

test('naming a kind of parameter needs the right to read it', async () => {
  const author = await holderOf(api, '', [rule('create', '*', { apiGroups: ['admissionregistration.k8s.io'] })]);
  const spec = specOf([applying('Object{}')], { paramKind: { apiVersion: 'v1', kind: 'Secret' } });
  expect(causes(await author.post(POLICIES, named('nosy', { spec })))).toEqual(['spec.paramKind: FieldValueForbidden']);
});

test.each([
  ['true', { a: '2' }],
  ['false', { a: '1' }],
])('in 1.34 the beta is served on request, and with its gate %s leaves %j', async (isOn, data) => {
  const server = await ownServer({
    flags: {
      'emulated-version': ['1.34'],
      'feature-gates': { MutatingAdmissionPolicy: isOn },
      'runtime-config': { 'admissionregistration.k8s.io/v1beta1': 'true' },
    },
  });
  const spec = specOf([applying('Object{data: {"a": "2"}}')]);
  expect(await statusOf(server.post(`${GROUP}/v1beta1/mutatingadmissionpolicies`, named('one', { spec })))).toBe(201);
  await server.post(`${GROUP}/v1beta1/mutatingadmissionpolicybindings`, named('one', { spec: { policyName: 'one' } }));
  expect((await offer(server)).body.data).toEqual(data);
  // The real 1.34 stores them in the version before.
  expect(String(server.core.cache.record('/registry/mutatingadmissionpolicies/one').bytes)).toContain('k8s.io/v1alpha1');
});

test('a policy that 1.34 stored as v1alpha1 is read', async () => {
  const [apiVersion, kind] = ['admissionregistration.k8s.io/v1alpha1', 'MutatingAdmissionPolicy'];
  const stored = named('old', { spec: specOf([applying('Object{}')]) });
  const value = encodeEnveloped(apiVersion, kind, builtinSchema(apiVersion, kind, 34), stored);
  await api.core.cache.commit([{ key: '/registry/mutatingadmissionpolicies/old', value, expectedRevision: 0 }]);
  expect((await api.get(`${POLICIES}/old`)).body).toMatchObject({ apiVersion: 'admissionregistration.k8s.io/v1', ...stored });
});
