// What changes for definitions from 1.35 to 1.37. Each case runs in the release before its change too.
import { expect, test } from 'vitest';
import { useServer } from '../../support/server.ts';
import { CRDS, definition, install, integer, list, number, object, rules, set, string } from './definitions.ts';

const servers = Object.fromEntries(
  [34, 35, 36, 37].map((minor) => [minor, useServer({ flags: { 'emulated-version': [`1.${minor}`] } })]),
);
const around = (minor, ask) => Promise.all([minor - 1, minor].map((release) => ask(servers[release])));

async function offer(api, schema, value) {
  return (await install(api, { spec: object({ value: schema }) })).attempt({ value });
}

test.each([
  [35, string({ format: 'k8s-short-name' }), 'a.b', 'a-b'],
  [35, string({ format: 'k8s-long-name' }), 'A.b', 'a.b'],
  [36, integer({ format: 'int32' }), 2 ** 31, -(2 ** 31)],
  [36, number({ format: 'float' }), 1e39, 3e38],
])('from 1.%i, %j refuses %j and takes %j', async (minor, schema, wrong, right) => {
  expect(await around(minor, async (api) => (await offer(api, schema, wrong)).status)).toEqual([201, 422]);
  expect((await offer(servers[minor], schema, right)).status).toBe(201);
});

test.each([
  [integer(rules('self < 5')), 7, ['Invalid value: "integer": failed', 'Invalid value: 7: failed']],
  [list(integer(), rules('self.size() > 1')), [7], ['Invalid value: "array": failed', 'Invalid value: failed']],
])('from 1.35 a failed rule of %j shows a scalar', async (schema, value, messages) => {
  const seen = await around(35, async (api) => (await offer(api, schema, value)).body.details.causes[0].message);
  expect(seen).toEqual(messages.map((message) => expect.stringContaining(message)));
});

test('a library is for new rules a release after its first', async () => {
  const statusWith = (rule) => async (api) =>
    (await api.post(CRDS, definition({ spec: list(integer(), { maxItems: 9, ...rules(rule) }) }))).status;
  expect(await around(35, statusWith('self.sort() == self'))).toEqual([422, 201]);
  expect(await statusWith('self.includes(1)')(servers[37])).toBe(422);
});

test('from 1.37 the cost of a rule counts on the longest name', async () => {
  const crd = definition();
  Object.assign(crd.spec.versions[0].schema.openAPIV3Schema, rules('self.metadata.name.contains(self.metadata.name)'));
  expect(await around(37, async (api) => (await api.post(CRDS, crd)).status)).toEqual([422, 201]);
});

test('1.37 warns of a set of objects, and has a table of definitions', async () => {
  const crd = definition({ spec: set(object({}, { 'x-kubernetes-map-type': 'atomic' })) });
  expect(await around(37, async (api) => 'warning' in (await api.post(CRDS, crd)).headers)).toEqual([false, true]);
  const accept = 'application/json;as=Table;v=v1;g=meta.k8s.io';
  const rows = await around(37, async (api) => (await api.get(`${CRDS}/${crd.metadata.name}`, { accept })).body.rows[0].cells);
  expect(rows[0]).toHaveLength(2);
  expect(rows[1].slice(1, 3)).toEqual(['Namespaced', 'v1(storage)']);
});

test('from 1.36 an apply to the status does not come to own metadata', async () => {
  async function owned(api) {
    const widgets = await install(api, { subresources: { status: {} } });
    await widgets.create({});
    const applied = widgets.make(undefined, { metadata: { labels: { a: 'b' } }, status: { ready: true } });
    const { body } = await api.patch(`${widgets.one}/status?fieldManager=reporter`, 'apply', applied);
    return Object.keys(body.metadata.managedFields.find(({ manager }) => manager === 'reporter').fieldsV1);
  }
  expect(await around(36, owned)).toEqual([['f:metadata', 'f:status'], ['f:status']]);
});
