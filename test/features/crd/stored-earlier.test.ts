// Definitions and objects that an earlier release of Kubernetes stored, and that could not be created today.
import { expect, test } from 'vitest';
import { causes, useServer } from '../../support/server.ts';
import {
  awaitDefinition,
  CRDS,
  conditionOf,
  definition,
  install,
  integer,
  isEstablished,
  list,
  object,
  open,
  rules,
  set,
  string,
  version,
} from './definitions.ts';

const api = useServer();
const UNTYPED = { properties: { depth: integer() } };
const DESCRIBE = [{ op: 'add', path: '/spec/versions/0/schema/openAPIV3Schema/description', value: 'Changed.' }];

async function store(key, object) {
  const write = { key: `/registry/${key}`, value: Buffer.from(JSON.stringify(object)), expectedRevision: 0 };
  await api.core.catalog.find('', 'v1', 'pods').cache.commit([write]);
}

async function storeDefinition(spec, more?) {
  const { metadata, spec: given } = definition({ spec, names: { singular: 'widget', listKind: 'WidgetList' } });
  delete given.versions[0].schema.openAPIV3Schema.properties.status;
  await store(`apiextensions.k8s.io/customresourcedefinitions/${metadata.name}`, {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { ...metadata, uid: metadata.name, generation: 1 },
    spec: { ...given, ...more },
    status: { storedVersions: ['v1'] },
  });
  await awaitDefinition(api, metadata.name, isEstablished);
  return { name: metadata.name, path: `${CRDS}/${metadata.name}` };
}

test.each([
  ['no type', UNTYPED, { preserveUnknownFields: true }],
  ['an unknown type', { type: 'odd' }, { preserveUnknownFields: true }],
  ['an unpruned default', object({ a: string() }, { default: { b: 1 } })],
  ['a set of objects', set(object({ a: string() }))],
  ['an optional key', list(object({ a: string() }), { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['a'] })],
])('a schema with %s may keep it, and no other may gain it', async (_, spec, more?) => {
  const flawed = await storeDefinition(spec, more);
  expect((await api.patch(flawed.path, 'json', DESCRIBE)).status).toBe(200);
  const sound = await storeDefinition(string(), more);
  const spoil = [{ op: 'add', path: '/spec/versions/0/schema/openAPIV3Schema/properties/spec', value: spec }];
  expect((await api.patch(sound.path, 'json', spoil)).status).toBe(422);
});

test('a rule that costs too much may stay while its schema does', async () => {
  const spec = list(string({ maxLength: 100 }), { maxItems: 700, ...rules('self.all(x, self.all(y, x == y))') });
  const { path } = await storeDefinition(spec);
  expect((await api.patch(path, 'json', [{ op: 'add', path: '/spec/versions/-', value: version('v2') }])).status).toBe(200);
  expect((await api.patch(path, 'json', DESCRIBE)).body.message).toContain('exceeds budget');
});

test('a condition lists what is not structural, until that is mended', async () => {
  const { name, path } = await storeDefinition(UNTYPED, { preserveUnknownFields: true });
  const violations = (crd) => conditionOf(crd, 'NonStructuralSchema');
  expect(violations(await awaitDefinition(api, name, violations))).toMatchObject({
    status: 'True',
    reason: 'Violations',
    message: expect.stringContaining('properties[spec].type: Required value: must not be empty for specified object fields'),
  });
  expect((await api.patch(path, 'merge', { spec: { preserveUnknownFields: false } })).status).toBe(422);
  const defaulted = [version('v1', { spec: string({ default: 'a' }) })];
  expect(causes(await api.patch(path, 'merge', { spec: { versions: defaulted } }))).toEqual([
    'spec.preserveUnknownFields: FieldValueInvalid',
  ]);
  await api.patch(path, 'merge', { spec: { preserveUnknownFields: false, versions: [version('v1')] } });
  expect(await awaitDefinition(api, name, (crd) => !violations(crd))).toBeDefined();
});

test('a stored pattern that does not compile refuses the value', async () => {
  const { name } = await storeDefinition(string({ pattern: '(' }), { preserveUnknownFields: true });
  const group = name.replace('widgets.', '');
  const widget = { apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name: 'one' }, spec: 'a' };
  expect(causes(await api.post(`/apis/${group}/v1/namespaces/default/widgets`, widget))).toEqual(['spec: FieldValueInvalid']);
});

test('a definition is not established until its caBundle holds a certificate', async () => {
  const clientConfig = { url: 'https://127.0.0.1:1/', caBundle: btoa('placeholder') };
  const crd = definition({ conversion: { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } } });
  const { name } = (await api.post(CRDS, crd)).body.metadata;
  const established = (stored) => conditionOf(stored, 'Established');
  expect(established(await awaitDefinition(api, name, established))).toMatchObject({
    status: 'False',
    reason: 'InvalidCABundle',
  });
  await api.patch(`${CRDS}/${name}`, 'json', [{ op: 'remove', path: '/spec/conversion/webhook/clientConfig/caBundle' }]);
  expect(await awaitDefinition(api, name, isEstablished)).toBeDefined();
});

test('malformed metadata is dropped on reading, and a missing generation is 1', async () => {
  const { group, one, make } = await install(api, { spec: open({ 'x-kubernetes-embedded-resource': true }) });
  const odd = { annotations: { count: 7 }, colour: 'red' };
  const spec = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'inner', ...odd } };
  await store(`${group}/widgets/default/one`, make(spec, { metadata: { namespace: 'default', uid: 'u', ...odd } }));
  const { body } = await api.get(one);
  expect(body.metadata).toEqual({
    name: 'one',
    namespace: 'default',
    uid: 'u',
    generation: 1,
    resourceVersion: expect.any(String),
  });
  expect(body.spec.metadata).toEqual({ name: 'inner' });
  expect((await api.patch(one, 'merge', { metadata: { labels: { a: 'b' } } })).status).toBe(200);
});
