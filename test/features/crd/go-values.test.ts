// Numbers, durations, bytes and paths in custom resources, where Go reads them in a way of its own.
import { expect, test } from 'vitest';
import { causes, useServer } from '../../support/server.ts';
import { CRDS, definition, install, integer, list, number, object, open, rules, string } from './definitions.ts';

const api = useServer();
const TABLE = { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' };
const written = (widgets, spec) => JSON.stringify(widgets.make('SPEC')).replace('"SPEC"', spec);
const define = (spec) => api.post(`${CRDS}?dryRun=All`, definition({ spec }));

test.each([
  [number({ multipleOf: 0.5 }), { 1: 422, '1.0': 201, '1e0': 201 }],
  [number({ minimum: 1.5 }), { 1: 201, '1.0': 422 }],
  [integer(), { '1.0': 201 }],
  [integer(rules('self > 0')), { 1: 201, '1.0': 422 }],
  [object({ a: integer() }, rules('self.a > 0')), { '{"a":1}': 201, '{"a":1.00}': 422 }],
  [list(integer(), { maxItems: 2, ...rules('self.all(n, n > 0)') }), { '[1,2]': 201, '[1,2.0]': 422 }],
  [string({ format: 'duration' }), { '"999999d"': 201, '"9999999h"': 201, '"9223372036854775808ns"': 422 }],
  [string({ format: 'byte', maxLength: 8, ...rules('size(self) > 0') }), { '"YWJj"': 201, '"+/+/"': 422 }],
  [string({ format: 'date-time', ...rules('self == self') }), { '"0000-01-01T00:00:00Z"': 201, '"2020-01-01t00:00:00z"': 422 }],
])('%j judges values by how they are written', async (spec, statuses) => {
  const widgets = await install(api, { spec });
  for (const [text, status] of Object.entries(statuses))
    expect((await api.post(`${widgets.path}?dryRun=All`, written(widgets, text))).status, text).toBe(status);
});

test('YAML has no whole fractions', async () => {
  const widgets = await install(api, { spec: integer(rules('self > 0')) });
  const reply = await api.post(widgets.path, written(widgets, '1.0'), { 'content-type': 'application/yaml' });
  expect(reply.status).toBe(201);
});

test('each write of 1.0 raises the generation, and it is no count of replicas', async () => {
  const scale = { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' };
  const { one, create } = await install(api, { subresources: { scale } });
  await create({ ratio: 1 });
  const generationAfter = async (type, patch) => (await api.patch(one, type, patch)).body.metadata.generation;
  expect(await generationAfter('merge', '{"spec":{"ratio":1}}')).toBe(1);
  expect(await generationAfter('merge', '{"spec":{"ratio":1.0}}')).toBe(2);
  expect(await generationAfter('json', '[{"op":"replace","path":"/spec/ratio","value":1.0}]')).toBe(3);
  expect(causes(await api.patch(one, 'merge', '{"spec":{"replicas":1.0}}'))).toEqual(['.spec.replicas: FieldValueInvalid']);
});

test('a failed rule shows the type of its field', async () => {
  const never = rules({ rule: 'self != self', message: 'no' });
  const { attempt } = await install(api, { spec: object({ text: string(never), items: list(integer(), never) }) });
  expect((await attempt({ text: 'a' })).body.message).toContain('spec.text: Invalid value: "string": no');
  expect((await attempt({ items: [1] })).body.message).toContain('spec.items: Invalid value: "array": no');
});

test.each([
  [list(string(), { maxItems: 1 }), ['a', 'b'], /must have at most 1 item$/],
  [
    string({ maxLength: 1, ...rules('true') }),
    'ab',
    '1 byte, <nil>: Invalid value: null: some validation rules were not checked',
  ],
  [string({ maxLength: 9, ...rules('duration(self) > duration("1s")') }), 'soon', 'type conversion error from'],
  [string({ maxLength: 9, ...rules('url(self).getHost() != ""') }), 'here', 'invalid URI for request evaluating rule'],
  [string({ maxLength: 99_999, ...rules(`!self.matches('${'y'.repeat(500)}')`) }), 'x'.repeat(99_999), 'call cost exceeds limit'],
])('refusal %# has the phrase that other suites assert', async (spec, value, phrase) => {
  expect((await (await install(api, { spec })).attempt(value)).body.message).toMatch(phrase);
});

test.each([
  [integer(rules('self = 7')), 'Syntax error'],
  [string({ pattern: '\\p{Emoji}' }), 'must be a valid regular expression'],
  [object({ aqb: string() }, rules({ rule: 'true', fieldPath: "['a\\qb']" })), 'fieldPath'],
])('the schema %j is refused', async (spec, phrase) => expect((await define(spec)).body.message).toContain(phrase));

test('a fieldPath may escape a control character', async () => {
  expect((await define(object({ 'a\tb': string() }, rules({ rule: 'true', fieldPath: "['a\\tb']" })))).status).toBe(201);
});

test('a column with an unquoted word is empty, and fractions are printed as Go prints them', async () => {
  const paths = ['.spec.items[?(@.type==Ready)].type', '.spec.small', '.spec.large'];
  const additionalPrinterColumns = paths.map((jsonPath) => ({ name: jsonPath, type: 'string', jsonPath }));
  const { one, create } = await install(api, { additionalPrinterColumns });
  await create({ items: [{ type: 'Ready' }], small: 0.00001, large: 1234567.5 });
  expect((await api.get(one, TABLE)).body.rows[0].cells).toEqual(['one', null, '1e-05', '1.2345675e+06']);
});

test('an embedded object is checked on every kind of write', async () => {
  const { create, change, apply } = await install(api, { spec: open({ 'x-kubernetes-embedded-resource': true }) });
  const pod = (metadata) => ({ apiVersion: 'v1', kind: 'Pod', metadata });
  expect((await create(pod({ generateName: '.' }))).status).toBe(201);
  expect(causes(await change(pod({ name: '..' })))).toEqual(['spec.metadata.name: FieldValueInvalid']);
  expect(causes(await apply('ann', pod({ creationTimestamp: 'null' })))).toEqual(['spec.metadata: FieldValueInvalid']);
});

test('unknown fields are named in a fixed order', async () => {
  const inner = open({ 'x-kubernetes-embedded-resource': true });
  const { path, make } = await install(api, { spec: object({ inner }) });
  const sent = make({ z: 1, inner: { apiVersion: 'v1', kind: 'A', metadata: { q: 1 } }, b: 1 }, { metadata: { y: 1 } });
  const { message } = (await api.post(`${path}?fieldValidation=Strict`, sent)).body;
  expect(message.match(/(?<=field ")[^"]+/g)).toEqual(['metadata.y', 'spec.b', 'spec.z', 'spec.inner.metadata.q']);
});

test("unknown fields in the defaults of an embedded object's metadata are dropped without a warning", async () => {
  const embedded = (metadata, more?) => object({ metadata }, { 'x-kubernetes-embedded-resource': true, ...more });
  const [type, metadata] = [
    { apiVersion: 'v1', kind: 'Pod' },
    { name: 'a', later: 'b' },
  ];
  const spec = object({
    field: embedded(object({ name: string({ default: 'a' }), later: string({ default: 'b' }) })),
    part: embedded({ type: 'object', default: metadata }),
    whole: embedded({ type: 'object' }, { default: { ...type, metadata } }),
  });
  const { body, headers } = await (await install(api, { spec })).create({ field: { ...type, metadata: {} }, part: type });
  expect(Object.values(body.spec)).toEqual(Array(3).fill({ ...type, metadata: { name: 'a' } }));
  expect(headers.warning).toBeUndefined();
});

test("a rule's message is given a plain oldSelf, even if the rule's is optional", async () => {
  const rule = { rule: 'self == oldSelf.orValue(self)', optionalOldSelf: true, message: 'fixed' };
  const messages = ['oldSelf.orValue("none")', 'oldSelf.value()'].map((messageExpression) => ({ ...rule, messageExpression }));
  const { create, change } = await install(api, { spec: string({ maxLength: 9, ...rules(...messages) }) });
  await create('before');
  expect((await change('after')).body.details.causes.map(({ message }) => message.split(': ').at(-1))).toEqual([
    'before',
    'fixed',
  ]);
});
