// Small requests that would cost far more than their size are refused, or answered in a cheaper form.
import { beforeAll, expect, test, vi } from 'vitest';
import { parseYaml } from '../../src/model/codec/yaml.ts';
import { useServer } from '../support/server.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
const TEMPLATES = '/api/v1/namespaces/default/podtemplates';
const THINGS = '/apis/limits.example/v1/things';
const api = useServer();

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const thing = (name, spec) => ({ apiVersion: 'limits.example/v1', kind: 'Thing', metadata: { name }, spec });
const template = (name, containers) => ({ metadata: { name }, template: { spec: { containers } } });
const listOf = (properties) => ({ type: 'array', items: { type: 'object', properties } });

beforeAll(async () => {
  const properties = {
    free: { 'x-kubernetes-preserve-unknown-fields': true },
    defaulted: listOf({ text: { type: 'string', default: 'x'.repeat(10_000) } }),
    lists: { type: 'object', additionalProperties: listOf({}) },
  };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties } } } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  const spec = { group: 'limits.example', scope: 'Cluster', names: { plural: 'things', kind: 'Thing' }, versions };
  await api.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: 'things.limits.example' },
    spec,
  });
  await vi.waitFor(async () => expect((await api.post(THINGS, thing('long', { free: Array(50_000).fill(0) }))).status).toBe(201));
  await api.post(TEMPLATES, template('one', [{ name: 'main', image: 'a' }]));
});

const naming = (count) =>
  template(
    'one',
    times(count, (index) => ({ name: 'main', env: [{ name: `V${index}` }] })),
  );
const shifting = (count) => times(count, () => ({ op: 'add', path: '/spec/free/0', value: 1 }));

test.each([
  [413, 'a body over 3 MiB', () => api.post(MAPS, 'x'.repeat(3 * 1024 * 1024 + 1))],
  [500, 'an object over 1.5 MiB', () => api.post(THINGS, thing('a', { free: 'x'.repeat(1_600_000) }))],
  [
    400,
    'a custom object over 1,000 deep',
    () => api.post(THINGS, thing('a', { free: times(1000, String).reduce((inner) => [inner], 0) })),
  ],
  [400, 'over 200,000 typed objects', () => api.post(TEMPLATES, template('a', Array(200_000).fill({})))],
  [201, 'a few long defaults', () => api.post(THINGS, thing('few', { defaulted: Array(10).fill({}) }))],
  [413, 'many long defaults', () => api.post(THINGS, thing('a', { defaulted: Array(1000).fill({}) }))],
  [200, 'a strategic patch that names an item thrice', () => api.patch(`${TEMPLATES}/one`, 'strategic', naming(3))],
  [413, 'a strategic patch that names an item endlessly', () => api.patch(`${TEMPLATES}/one`, 'strategic', naming(1000))],
  [200, 'a JSON patch that shifts a long list a few times', () => api.patch(`${THINGS}/long`, 'json', shifting(100))],
  [413, 'a JSON patch that shifts it endlessly', () => api.patch(`${THINGS}/long`, 'json', shifting(10_000))],
])('%i for %s', async (status, _name, send) => {
  expect((await send()).status).toBe(status);
});

test('a long key is not repeated for each mistake below it', async () => {
  const { status, bytes } = await api.post(THINGS, thing('a', { lists: { ['k'.repeat(100_000)]: Array(100).fill(0) } }));
  expect([status, bytes.length < 1_000_000]).toEqual([422, true]);
});

test('an object that is both deep and wide is printed without indentation', async () => {
  const spec = { free: times(500, String).reduce((inner) => [inner], [...Array(20_000).fill(0), '\x7f\u0085é😀"']) };
  await api.post(THINGS, thing('deep', spec));
  const [json, yaml] = [
    await api.get(`${THINGS}/deep?pretty=true`),
    await api.get(`${THINGS}/deep`, { accept: 'application/yaml' }),
  ];
  const list = await api.get(`${THINGS}?fieldSelector=metadata.name%3Ddeep`, { accept: 'application/yaml' });
  expect(Math.max(json.bytes.length, yaml.bytes.length, list.bytes.length)).toBeLessThan(50_000);
  expect([json.body.spec, parseYaml(yaml.bytes).spec, parseYaml(list.bytes).items[0].spec]).toEqual([spec, spec, spec]);
});
