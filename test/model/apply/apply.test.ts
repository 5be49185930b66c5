import { describe, expect, test } from 'vitest';
import { install, integer, keyedList, list, map, object, set, string } from '../../features/crd/definitions.ts';
import { causes, useServer } from '../../support/server.ts';

const api = useServer();

/** Each manager's fields, by `manager operation subresource`. */
const owners = ({ body }) =>
  Object.fromEntries(
    (body.metadata.managedFields ?? []).map(({ manager, operation, subresource = '', fieldsV1 }) => [
      `${manager} ${operation} ${subresource}`.trim(),
      fieldsV1,
    ]),
  );

/** The writes to one new object. */
async function objectOf(apiVersion, kind) {
  const path = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/namespaces/${await api.namespace()}/${kind.toLowerCase()}s`;
  const one = `${path}/one`;
  const make = (content) => ({ apiVersion, kind, ...content, metadata: { name: 'one', ...content.metadata } });
  return {
    one,
    make,
    create: (manager, content) => api.post(`${path}?fieldManager=${manager}`, make(content)),
    apply: (manager, content, query = '') => api.patch(`${one}?fieldManager=${manager}${query}`, 'apply', make(content)),
    merge: (manager, patch, subresource = '') => api.patch(`${one}${subresource}?fieldManager=${manager}`, 'merge', patch),
  };
}

const configMap = () => objectOf('v1', 'ConfigMap');
const data = (...keys) => ({ 'f:data': Object.fromEntries(keys.map((key) => [`f:${key}`, {}])) });
const workload = (container, spec?) => ({
  spec: {
    selector: { matchLabels: { app: 'web' } },
    template: { metadata: { labels: { app: 'web' } }, spec: { containers: [{ name: 'main', image: 'app:1', ...container }] } },
    ...spec,
  },
});

describe('apply', () => {
  test('creates, and then writes nothing when nothing changes', async () => {
    const web = await objectOf('apps/v1', 'Deployment');
    const configuration = workload({ ports: [{ containerPort: 80 }] });
    const [first, second] = [await web.apply('ann', configuration), await web.apply('ann', configuration)];
    expect([first.status, second.status, second.body]).toEqual([201, 200, first.body]);
  });

  test('conflicts, shares equal values, takes by force, and removes what the last owner drops', async () => {
    const { apply } = await configMap();
    await apply('ann', { data: { a: '1', b: '1', c: '1' } });
    expect(causes(await apply('bob', { data: { a: '2', b: '1' } }))).toEqual(['.data.a: FieldManagerConflict']);
    expect(owners(await apply('bob', { data: { a: '2', b: '1' } }, '&force=true'))).toEqual({
      'ann Apply': data('b', 'c'),
      'bob Apply': data('a', 'b'),
    });
    expect((await apply('ann', {})).body.data).toEqual({ a: '2', b: '1' });
  });

  test('lets kubectl, and only kubectl, take over what it applied client-side', async () => {
    const { create, apply, make } = await configMap();
    const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(make({ data: { a: '1' } })) };
    await create('kubectl-client-side-apply', { metadata: { annotations }, data: { a: '1' } });
    expect([(await apply('ann', { data: { a: '2' } })).status, (await apply('kubectl', { data: { a: '2' } })).status]).toEqual([
      409, 200,
    ]);
  });

  test('owns no managedFields', async () => {
    const { apply } = await configMap();
    expect(owners(await apply('ann', { metadata: { managedFields: null }, data: { a: '' } }))).toEqual({
      'ann Apply': data('a'),
    });
  });

  test('owns embedded raw data whole', async () => {
    const { apply } = await objectOf('apps/v1', 'ControllerRevision');
    expect(owners(await apply('ann', { revision: 1, data: { a: { b: 1 } } }))).toEqual({
      'ann Apply': { 'f:data': {}, 'f:revision': {} },
    });
  });

  test('removes a field that was applied in another version', async () => {
    const { one, apply, make } = await objectOf('autoscaling/v2', 'HorizontalPodAutoscaler');
    const spec = { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 3 };
    await apply('ann', { spec: { ...spec, minReplicas: 2 } });
    const reply = await api.patch(
      `${one.replace('/v2/', '/v1/')}?fieldManager=ann`,
      'apply',
      make({ apiVersion: 'autoscaling/v1', spec }),
    );
    expect(reply.body.spec.minReplicas).toBe(1);
  });
});

describe('apply to a custom resource', () => {
  const rows = keyedList('id', { id: integer(), a: string(), b: string() });

  test.each([
    [
      'a keyed list merges by key',
      rows,
      [{ id: 1, a: 'x' }],
      [{ id: 1, b: 'y' }, { id: 2 }],
      [{ id: 1, a: 'x', b: 'y' }, { id: 2 }],
    ],
    [
      'items take the order of the applier',
      rows,
      [{ id: 1, a: 'x' }, { id: 2 }],
      [{ id: 2 }, { id: 1 }],
      [{ id: 2 }, { id: 1, a: 'x' }],
    ],
    ['a set merges by value', set(string()), ['a'], ['b'], ['a', 'b']],
    ['a map merges by key', map(string()), { a: '' }, { b: '' }, { a: '', b: '' }],
    ['a plain list conflicts', list(string()), ['a'], ['b'], 409],
    ['an atomic map conflicts', map(string(), { 'x-kubernetes-map-type': 'atomic' }), { a: '' }, { b: '' }, 409],
    ['a repeated key is refused', rows, [], [{ id: 1 }, { id: 1 }], 500],
    ['an undeclared field is refused', object({ a: string() }), {}, { b: '' }, 500],
    ['a set of objects is refused', set(object({}, { 'x-kubernetes-map-type': 'atomic' })), [], [{}], 500],
    ['a null is not pruned, but refused', object({ a: string() }), {}, { a: null }, 422],
  ])('%s', async (_name, spec, first, second, expected) => {
    const widgets = await install(api, { spec });
    await widgets.apply('ann', first);
    const { status, body } = await widgets.apply('bob', second);
    expect(status === 200 ? body.spec : status).toEqual(expected);
  });

  test('who owned part of a list that has become atomic owns all of it', async () => {
    const widgets = await install(api, { spec: rows });
    await widgets.apply('ann', [{ id: 1 }]);
    await widgets.redefine({ spec: list(rows.items) });
    expect(causes(await widgets.apply('bob', [{ id: 2 }]))).toEqual(['.spec: FieldManagerConflict']);
  });
});

describe('other writes', () => {
  test('take the fields that they change', async () => {
    const { create, merge } = await configMap();
    await create('ann', { data: { a: '1', b: '1', c: '1' } });
    const expected = { 'ann Update': { 'f:data': { '.': {}, 'f:b': {} } }, 'bob Update': data('a') };
    expect(owners(await merge('bob', { data: { a: '2', b: '1', c: null } }))).toEqual(expected);
  });

  test('may clear the entries, which the next apply starts again', async () => {
    const { create, merge, apply } = await configMap();
    await create('ann', { data: { a: '1' } });
    expect(owners(await merge('ann', { metadata: { managedFields: [{}] } }))).toEqual({});
    expect(Object.keys(owners(await apply('bob', { data: { b: '1' } })))).toEqual(['bob Apply', 'before-first-apply Update']);
  });

  test('keep at most ten updaters', async () => {
    const { create, merge } = await configMap();
    let reply = await create('m0', { data: { k0: '' } });
    for (let index = 1; index < 12; index++) reply = await merge(`m${index}`, { data: { [`k${index}`]: '' } });
    expect(Object.keys(owners(reply))).toHaveLength(10);
    expect(owners(reply)).toHaveProperty('ancient-changes Update');
  });

  test('have entries of their own for status and scale', async () => {
    const { one, create, merge } = await objectOf('apps/v1', 'Deployment');
    await create('ann', workload({}, { replicas: 1 }));
    await merge('bob', { spec: { paused: true }, status: { observedGeneration: 1 } }, '/status');
    await merge('bob', { spec: { replicas: 2 } }, '/scale');
    const { 'ann Update': created, ...others } = owners(await api.get(one));
    expect(created['f:spec']).not.toHaveProperty('f:replicas');
    expect(others).toEqual({
      'bob Update status': { 'f:status': { 'f:observedGeneration': {} } },
      'bob Update scale': { 'f:spec': { 'f:replicas': {} } },
    });
  });

  test('own the items that repeat a key as one value', async () => {
    const { create } = await objectOf('apps/v1', 'Deployment');
    const fields = owners(await create('ann', workload({ env: [{ name: 'A' }, { name: 'A' }] })))['ann Update'];
    expect(fields['f:spec']['f:template']['f:spec']['f:containers']['k:{"name":"main"}']['f:env']).toEqual({
      '.': {},
      'k:{"name":"A"}': {},
    });
  });

  test('get the right fields when there are more than can be remembered', async () => {
    const keys = Array.from({ length: 8000 }, (_, index) => `k${index}`);
    for (const some of [keys, keys.slice(1), keys]) {
      const { apply } = await configMap();
      const reply = await apply('ann', { data: Object.fromEntries(some.map((key) => [key, ''])) });
      expect(Object.keys(owners(reply)['ann Apply']['f:data'])).toEqual(some.map((key) => `f:${key}`).sort());
    }
  });
});
