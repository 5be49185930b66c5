import { describe, expect, test } from 'vitest';
import { causes } from '../../support/server.ts';
import { container, useKinds } from './fixtures.ts';

const { api, collection, change } = useKinds();
const pods = collection('/api/v1', 'pods');
const budgets = collection('/apis/policy/v1', 'poddisruptionbudgets');
const given = (spec = {}, status = undefined, metadata = {}) =>
  pods.given({ metadata, spec: { containers: [container], ...spec } }, status);
const read = async (path) => (await api.get(path)).body;
const nameOf = (path) => path.split('/').pop();
const placed = { nodeName: 'node-1' };
const ready = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };

describe('updates', () => {
  test('the image may change, and the command may not', async () => {
    const path = await given();
    expect((await change(path, { spec: { containers: [{ ...container, image: 'other:2' }] } })).body.metadata.generation).toBe(2);
    expect(causes(await change(path, { spec: { containers: [{ ...container, command: ['a'] }] } }))).toEqual([
      'spec: FieldValueForbidden',
    ]);
  });

  test('an amount may be spelled another way', async () => {
    const sized = (memory) => ({ containers: [{ ...container, resources: { requests: { memory } } }] });
    expect((await change(await given(sized('1Ki')), { spec: sized('1024') })).status).toBe(200);
  });

  test('tolerations only grow, and the deadline only comes nearer', async () => {
    const path = await given({ tolerations: [{ key: 'a', operator: 'Exists' }], activeDeadlineSeconds: 50 });
    expect(causes(await change(path, { spec: { tolerations: null } }))).toEqual(['spec.tolerations: FieldValueForbidden']);
    expect(causes(await change(path, { spec: { activeDeadlineSeconds: 60 } }))).toEqual([
      'spec.activeDeadlineSeconds: FieldValueInvalid',
    ]);
  });

  test('a gated pod can narrow where it runs', async () => {
    const path = await given({ schedulingGates: [{ name: 'wait' }], nodeSelector: { disk: 'ssd' } });
    expect((await change(path, { spec: { nodeSelector: { zone: 'east' } } })).status).toBe(200);
    expect(causes(await change(path, { spec: { nodeSelector: { disk: null } } }))).toEqual([
      'spec.nodeSelector: FieldValueInvalid',
    ]);
  });

  test('ephemeral containers are added and never removed', async () => {
    const path = `${await given()}/ephemeralcontainers`;
    const { body } = await change(path, { spec: { hostname: 'ignored', ephemeralContainers: [{ name: 'debug', image: 'a' }] } });
    expect([body.spec.hostname, body.spec.ephemeralContainers.length]).toEqual([undefined, 1]);
    expect(causes(await change(path, { spec: { ephemeralContainers: null } }))).toEqual([
      'spec.ephemeralContainers: FieldValueForbidden',
    ]);
  });

  test('a resize keeps the QoS class', async () => {
    const sized = (cpu) => ({ containers: [{ ...container, resources: { requests: { cpu } } }] });
    expect((await change(`${await given(sized('1'))}/resize`, { spec: sized('2') })).body.spec).toMatchObject(sized('2'));
    expect(causes(await change(`${await given()}/resize`, { spec: sized('2') }))).toEqual(['spec: FieldValueInvalid']);
  });

  test('a status keeps podIP and podIPs in step, and an ended container ended', async () => {
    const path = await given(
      { restartPolicy: 'Never' },
      { podIP: '192.0.2.5', containerStatuses: [{ name: 'app', state: { terminated: { exitCode: 1 } } }] },
    );
    expect((await read(path)).status.podIPs).toEqual([{ ip: '192.0.2.5' }]);
    const reply = await change(`${path}/status`, { status: { containerStatuses: [{ name: 'app', state: { running: {} } }] } });
    expect(causes(reply)).toEqual(['status.containerStatuses[0].state: FieldValueForbidden']);
  });
});

describe('binding', () => {
  const bind = (path, url = `${path}/binding`) =>
    api.post(url, { apiVersion: 'v1', kind: 'Binding', metadata: { name: nameOf(path) }, target: { name: 'node-7' } });

  test('assigns a pod once, without a new generation', async () => {
    const path = await given();
    expect((await bind(path)).status).toBe(201);
    expect(await read(path)).toMatchObject({
      metadata: { generation: 1 },
      status: { conditions: [{ type: 'PodScheduled', status: 'True' }] },
    });
    expect((await read(`${pods.url}?fieldSelector=spec.nodeName=node-7`)).items).toHaveLength(1);
    expect((await bind(path, '/api/v1/namespaces/default/bindings')).status).toBe(409);
  });

  test('waits for the scheduling gates', async () => {
    expect((await bind(await given({ schedulingGates: [{ name: 'wait' }] }))).status).toBe(409);
  });
});

describe('deletion and eviction', () => {
  const evict = (path, query = '') =>
    api.post(`${path}/eviction${query}`, { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: nameOf(path) } });
  const givenBudget = (app, disruptionsAllowed) =>
    budgets.given({ spec: { selector: { matchLabels: { app } } } }, { observedGeneration: 1, disruptionsAllowed });

  test('only a pod that a node runs gets a grace period', async () => {
    const paths = [await given(), await given(placed), await given(placed, { phase: 'Failed' })];
    for (const path of paths) await api.delete(path);
    expect(await Promise.all(paths.map(async (path) => (await api.get(path)).status))).toEqual([404, 200, 404]);
  });

  test('evictions at the same moment spend no more than the budget', async () => {
    const budget = await givenBudget('shop', 2);
    const paths = await Promise.all([1, 2, 3, 4].map(() => given(placed, ready, { labels: { app: 'shop' } })));
    expect((await evict(paths[0], '?dryRun=All')).status).toBe(201);
    const codes = (await Promise.all(paths.map((path) => evict(path)))).map(({ status }) => status);
    expect(codes.toSorted()).toEqual([201, 201, 429, 429]);
    expect((await read(budget)).status).toMatchObject({ disruptionsAllowed: 0, conditions: [{ reason: 'InsufficientPods' }] });
    expect((await read(paths[codes.indexOf(201)])).status.conditions.at(-1).type).toBe('DisruptionTarget');
  });

  test('a pending pod is evicted whatever the budget', async () => {
    await givenBudget('queue', 0);
    expect((await evict(await given({}, undefined, { labels: { app: 'queue' } }))).status).toBe(201);
  });
});

test.each([
  [
    { containerStatuses: [{ name: 'app', restartCount: 4, state: { waiting: { reason: 'CrashLoopBackOff' } } }] },
    ['0/1', 'CrashLoopBackOff', '4'],
  ],
  [{ initContainerStatuses: [{ name: 'setup', state: { terminated: { exitCode: 2 } } }] }, ['0/1', 'Init:ExitCode:2', '0']],
  [{ ...ready, containerStatuses: [{ name: 'app', ready: true, state: { running: {} } }] }, ['1/1', 'Running', '0']],
])('the table for %j', async (status, cells) => {
  const { body } = await api.get(await given({}, status), { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' });
  expect(body.rows[0].cells.slice(1, 4)).toEqual(cells);
});
