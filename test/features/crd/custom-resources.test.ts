import { describe, expect, test } from 'vitest';
import { causes, useServer } from '../../support/server.ts';
import { install, integer, keyedList, list, map, number, object, open, rules, set, string } from './definitions.ts';

const api = useServer();
const brief = (reply) => causes(reply).map((cause) => cause.replace('FieldValue', ''));

test.each([
  [
    'unknown fields are pruned',
    object({ rows: list(object({ a: string() })) }),
    { rows: [{ a: 'x', b: 1 }], c: 1 },
    { rows: [{ a: 'x' }] },
  ],
  ['open content is kept', open({ properties: { a: object({}) } }), { a: { x: 1 }, b: { y: null } }, { a: {}, b: { y: null } }],
  ['defaults fill in defaults', object({ a: object({ n: integer({ default: 1 }) }, { default: {} }) }), {}, { a: { n: 1 } }],
  [
    'null is kept, defaulted or dropped',
    object({ a: string({ nullable: true }), b: string({ default: 'x' }), c: string() }),
    { a: null, b: null, c: null },
    { a: null, b: 'x' },
  ],
  ['__proto__ is an ordinary key', map(string()), JSON.parse('{"__proto__":"a"}'), JSON.parse('{"__proto__":"a"}')],
])('%s', async (_name, spec, sent, stored) => {
  const widgets = await install(api, { spec });
  expect((await widgets.create(sent)).body.spec).toEqual(stored);
  expect((await api.get(widgets.one)).body.spec).toEqual(stored);
});

test.each([
  [integer(), 1, 1.5, ['spec: TypeInvalid']],
  [string({ enum: ['a'] }), 'a', 'b', ['spec: NotSupported']],
  [string({ maxLength: 1 }), '😀', 'ab', ['spec: TooLong']],
  [string({ pattern: '^(a+)+$' }), 'aa', `${'a'.repeat(100)}b`, ['spec: Invalid']],
  [string({ format: 'date' }), '2000-02-29', '2001-02-29', ['spec: TypeInvalid']],
  [string({ anyOf: [{ format: 'ipv4' }, { format: 'ipv6' }] }), '::1', 'x', ['<nil>: Invalid', 'spec: TypeInvalid']],
  [number({ multipleOf: 0.01 }), 0.07, -0.07, ['spec: Invalid']],
  [number({ maximum: 5, exclusiveMaximum: true }), 4.9, 5, ['spec: Invalid']],
  [object({ a: string() }, { required: ['a'] }), { a: '' }, { a: null }, ['spec.a: Required']],
  [set(string()), ['a', 'b'], ['a', 'a'], ['spec[1]: Duplicate']],
  [keyedList('id', { id: integer() }), [{ id: 1 }, { id: 2 }], [{ id: 1 }, { id: 1 }], ['spec[1]: Duplicate']],
  [
    open({ 'x-kubernetes-embedded-resource': true }),
    { apiVersion: 'v1', kind: 'Pod' },
    { kind: 'Pod' },
    ['spec.apiVersion: Required'],
  ],
  [integer(rules({ rule: 'self > 0', reason: 'FieldValueForbidden' })), 1, 0, ['spec: Forbidden']],
])('%j', async (spec, good, bad, expected) => {
  const widgets = await install(api, { spec });
  expect((await widgets.attempt(good)).status).toBe(201);
  expect(brief(await widgets.attempt(bad))).toEqual(expected);
});

test('an object of another type is refused under that type', async () => {
  const widgets = await install(api);
  expect((await widgets.create({}, { kind: 'Gadget' })).body).toMatchObject({ code: 422, details: { kind: 'Gadget' } });
});

describe('a stricter schema spares what an update leaves alone', () => {
  const rows = keyedList('id', { id: integer() }, { maxItems: 1 });
  test.each([
    ['a value', { a: 'long' }, string({ maxLength: 1 }), { n: 1 }, 200],
    ['but not a changed one', { a: 'long' }, string({ maxLength: 1 }), { a: 'longer' }, 422],
    ['a rule', { a: 0 }, integer(rules('self > 0')), { n: 1 }, 200],
    ['but not a transition rule', { a: 0 }, integer(rules('self > oldSelf')), { n: 1 }, 422],
    ['a keyed list in another order', { a: [{ id: 1 }, { id: 2 }] }, rows, { a: [{ id: 2 }, { id: 1 }] }, 200],
    ['but not a set in another order', { a: [1, 2] }, set(integer(), { maxItems: 1 }), { a: [2, 1] }, 422],
    ['nor undeclared content', { a: { x: 1, y: 1 } }, open({ maxProperties: 1 }), { n: 1 }, 422],
  ])('%s', async (_name, stored, a, change, status) => {
    const widgets = await install(api);
    await widgets.create(stored);
    await widgets.redefine({ spec: object({ a, n: integer() }) });
    expect((await widgets.change(change)).status).toBe(status);
  });
});

test.each([{}, { data: { metadata: {} } }])('an object with %j is served with its resourceVersion', async (more) => {
  const widgets = await install(api, { schema: { openAPIV3Schema: open() } });
  const { body } = await widgets.create({}, more);
  expect(body).toMatchObject({ ...more, metadata: { name: 'one', resourceVersion: expect.stringMatching(/^[1-9]/) } });
  expect((await api.get(widgets.path)).body.items).toEqual([body]);
});

test('a new default shows on read, without a write', async () => {
  const widgets = await install(api);
  const { body: before } = await widgets.create({});
  await widgets.redefine({ spec: object({ n: integer({ default: 7 }) }) });
  expect((await api.get(widgets.one)).body).toMatchObject({ spec: { n: 7 }, metadata: before.metadata });
});

describe('subresources', () => {
  const subresources = { status: {}, scale: { specReplicasPath: '.spec.n', statusReplicasPath: '.status.n' } };

  test('status is written only there, and nothing else is', async () => {
    const widgets = await install(api, { subresources });
    expect((await widgets.create({ n: 1 }, { status: { n: 1 } })).body.status).toBeUndefined();
    const { body } = await api.patch(`${widgets.one}/status`, 'merge', { spec: { n: 2 }, status: { n: 3 } });
    expect([body.spec, body.status, body.metadata.generation]).toEqual([{ n: 1 }, { n: 3 }, 1]);
  });

  test('what a write leaves unpruned or undefaulted is read as the schema says', async () => {
    const openAPIV3Schema = object({ spec: object({}), status: object({ n: integer() }, { default: { n: 0 } }) });
    const widgets = await install(api, { subresources, schema: { openAPIV3Schema } });
    expect((await widgets.create({})).body.status).toEqual({ n: 0 });
    await api.patch(`${widgets.one}/scale`, 'merge', { spec: { replicas: 2 } });
    expect((await api.get(widgets.one)).body.spec).toEqual({});
  });

  test('scale sets a missing count, and refuses a patch that gives none', async () => {
    const widgets = await install(api, { subresources });
    await widgets.create({});
    expect((await api.patch(`${widgets.one}/scale`, 'merge', {})).status).toBe(400);
    expect((await api.patch(`${widgets.one}/scale`, 'merge', { spec: { replicas: 2 } })).body.spec).toEqual({ replicas: 2 });
    expect((await api.get(widgets.one)).body.spec).toEqual({ n: 2 });
  });
});

test('tables and field selectors read the declared paths', async () => {
  const widgets = await install(api, {
    spec: object({ colour: string() }),
    additionalPrinterColumns: [{ name: 'Colour', type: 'string', jsonPath: '.spec.colour' }],
    selectableFields: [{ jsonPath: '.spec.colour' }],
  });
  for (const colour of ['red', 'blue']) await widgets.create({ colour }, { metadata: { name: `${colour}-one` } });
  const { body } = await api.get(`${widgets.path}?fieldSelector=spec.colour%3Dred`, {
    accept: 'application/json;as=Table;v=v1;g=meta.k8s.io',
  });
  expect(body.rows.map(({ cells }) => cells)).toEqual([['red-one', 'red']]);
});

describe('heavy objects', () => {
  const numbers = (count) => Array(count).fill(1);

  test('rules that take several turns of the event loop all run', async () => {
    const row = list(integer(), { maxItems: 200, ...rules('self.all(a, self.all(b, a + b > 0))') });
    const widgets = await install(api, { spec: list(row, { maxItems: 5 }) });
    expect(brief(await widgets.attempt([numbers(200), numbers(200), numbers(200), [-1]]))).toEqual(['spec[3]: Invalid']);
  });

  test('only the first thousand problems are looked for', async () => {
    const widgets = await install(api, { spec: list(integer({ minimum: 2 })) });
    expect(causes(await widgets.attempt(numbers(5000)))).toHaveLength(1000);
  });

  test('junctors cannot multiply the work without end', async () => {
    const widgets = await install(api, { spec: list(integer({ allOf: Array(1000).fill({ minimum: 0 }) })) });
    expect(brief(await widgets.attempt(numbers(1000)))).toEqual(['<nil>: TooLong']);
  });
});
