import { describe, expect, test } from 'vitest';
import { causes, useServer } from '../../support/server.ts';
import {
  awaitDefinition,
  CRDS,
  conditionOf,
  definition,
  install,
  integer,
  isEstablished,
  keyedList,
  list,
  object,
  open,
  rules,
  set,
  string,
  version,
} from './definitions.ts';

const api = useServer();
const propose = (options) => api.post(`${CRDS}?dryRun=All`, definition(options));
const SPEC = 'spec.validation.openAPIV3Schema.properties[spec]';
const RULE = '.x-kubernetes-validations[0].rule';
const hook = (clientConfig) => ({
  conversion: { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } },
});

describe('a definition is refused with the path of its mistake', () => {
  test.each([
    ['a node without a type', {}, '.type: FieldValueRequired'],
    ['a reference', string({ $ref: '#/a' }), '.$ref: FieldValueForbidden'],
    ['a look-ahead', string({ pattern: 'a(?=b)' }), '.pattern: FieldValueInvalid'],
    ['a type in a junctor', string({ anyOf: [{ type: 'string' }] }), '.anyOf[0].type: FieldValueForbidden'],
    ['a default of the wrong type', string({ default: 1 }), '.default: FieldValueTypeInvalid'],
    ['a default that would be pruned', object({}, { default: { a: 1 } }), '.default: FieldValueInvalid'],
    ['a default that breaks a rule', integer({ default: 1, ...rules('self > 1') }), '.default: FieldValueInvalid'],
    ['a set of granular objects', set(object({})), '.items.x-kubernetes-map-type: FieldValueInvalid'],
    ['a list key that is not declared', keyedList('id', { name: string() }), '.x-kubernetes-list-map-keys: FieldValueInvalid'],
    ['a rule about an undeclared field', object({ a: string() }, rules('self.b == ""')), `${RULE}: FieldValueInvalid`],
    [
      'oldSelf in a list without keys',
      list(integer(rules('self == oldSelf')), { maxItems: 3 }),
      `.items${RULE}: FieldValueInvalid`,
    ],
    [
      'a costly rule',
      list(integer(), { maxItems: 2000, ...rules('self.all(a, self.all(b, a <= b))') }),
      `${RULE}: FieldValueForbidden`,
    ],
    [
      'a flaw below a rule, which is then not compiled',
      object({ a: list(string(), { uniqueItems: true }) }, rules('1')),
      '.properties[a].uniqueItems: FieldValueForbidden',
    ],
  ])('%s', async (_name, spec, cause) => {
    expect(causes(await propose({ spec }))).toEqual([SPEC + cause]);
  });

  test.each([
    [{ group: 'example' }, 'spec.group: FieldValueInvalid'],
    [{ group: 'a.k8s.io' }, 'metadata.annotations[api-approved.kubernetes.io]: FieldValueRequired'],
    [{ versions: [version('v1'), version('v2', { storage: true })] }, 'spec.versions: FieldValueInvalid'],
    [hook({}), 'spec.conversion.webhookClientConfig: FieldValueRequired'],
    [hook({ url: 'http://localhost/convert' }), 'spec.conversion.webhookClientConfig.url: FieldValueInvalid'],
    [
      hook({ service: { namespace: 'a', name: 'b', path: 'c' } }),
      'spec.conversion.webhookClientConfig.service.path: FieldValueInvalid',
    ],
  ])('%j', async (options, cause) => {
    expect(causes(await propose(options))).toContain(cause);
  });
});

test('optional items of a literal may be of a type that is not known yet', async () => {
  const reply = await propose({ spec: string(rules('[?optional.none(), ?optional.of(1)] == [1]')) });
  expect(reply.status).toBe(201);
});

test('a name that is taken keeps a definition from being established, until it comes free', async () => {
  const first = await install(api);
  const second = definition({ group: first.group, names: { plural: 'others', singular: 'other', listKind: 'OtherList' } });
  const { name } = second.metadata;
  await api.post(CRDS, second);
  const refused = await awaitDefinition(api, name, (crd) => conditionOf(crd, 'NamesAccepted'));
  expect([conditionOf(refused, 'NamesAccepted').reason, isEstablished(refused)]).toEqual(['KindConflict', false]);
  expect((await api.get(`/apis/${first.group}/v1/others`)).status).toBe(404);

  await api.delete(first.crdPath);
  await awaitDefinition(api, name, isEstablished);
  expect((await api.get(`/apis/${first.group}/v1/others`)).status).toBe(200);
});

test('establishing a definition leaves its schema as it was', async () => {
  const spec = open({ description: 'Anything.', default: { a: 1 } });
  const { crdPath } = await install(api, { spec });
  const { body } = await api.get(crdPath);
  expect([body.metadata.generation, body.spec.versions[0].schema.openAPIV3Schema.properties.spec]).toEqual([1, spec]);
});

test('deletion removes the objects, waits for their finalizers, and ends watches', async () => {
  const widgets = await install(api);
  const { body: created } = await widgets.create({}, { metadata: { finalizers: ['example.com/hold'] } });
  const watch = await api.watch(`${widgets.path}?watch=true&resourceVersion=${created.metadata.resourceVersion}`);
  const { body: marked } = await api.delete(`${widgets.crdPath}?propagationPolicy=Foreground`);
  expect(marked.metadata.finalizers).toEqual(['customresourcecleanup.apiextensions.k8s.io']);
  expect((await watch.next()).object.metadata.deletionTimestamp).toBeDefined();
  expect((await widgets.create({}, { metadata: { name: 'late' } })).status).toBe(403);
  expect((await api.get(`/apis/${widgets.group}/v1`)).body.resources[0].verbs).not.toContain('create');

  await api.patch(widgets.one, 'merge', { metadata: { finalizers: null } });
  expect([(await watch.next()).type, await watch.next()]).toEqual(['DELETED', undefined]);
  expect([(await api.get(widgets.crdPath)).status, (await api.get(widgets.path)).status]).toEqual([404, 404]);
});
