// The rules that 1.35 to 1.37 add to the kinds of 1.34.
import { describe, expect, test } from 'vitest';
import { named, pod } from '../../access/support.ts';
import { causes, useServer } from '../../support/server.ts';

const serverOf = (release) =>
  useServer({ flags: { 'emulated-version': [`1.${release}`], 'disable-admission-plugins': ['ServiceAccount'] } });
const servers = { 34: serverOf(34), 35: serverOf(35), 36: serverOf(36), 37: serverOf(37) };
const NS = '/api/v1/namespaces/default';
const TABLE = { accept: 'application/json;as=Table;g=meta.k8s.io;v=v1' };
const sized = (name, cpu) => ({ name, image: 'app:1', resources: { requests: { cpu } } });
const HPA = named('one', { spec: { maxReplicas: 2, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'a' } } });

/** What is asked, the first release that answers anew, and the answers before and from then. */
const CHANGES = [
  [
    'the columns of ServiceAccounts',
    35,
    3,
    2,
    async (api) => (await api.get(`${NS}/serviceaccounts`, TABLE)).body.columnDefinitions.length,
  ],
  [
    'malformed delete options',
    35,
    500,
    400,
    async (api) =>
      (await api.request('DELETE', `${NS}/secrets/a`, { body: '{"dryRun":7}', headers: { 'content-type': 'application/json' } }))
        .status,
  ],
  [
    'tokens in secrets, with no tokens',
    35,
    201,
    422,
    async (api) =>
      (await api.post('/apis/storage.k8s.io/v1/csidrivers', named('a', { spec: { serviceAccountTokenInSecrets: false } })))
        .status,
  ],
  [
    'declared features out of order',
    36,
    201,
    422,
    async (api) => (await api.post('/api/v1/nodes?dryRun=All', named('a', { status: { declaredFeatures: ['B', 'A'] } }))).status,
  ],
  [
    'the resources of a suspended Job',
    36,
    422,
    200,
    async (api) => {
      const JOBS = '/apis/batch/v1/namespaces/default/jobs';
      const template = (cpu) => ({ spec: { restartPolicy: 'Never', containers: [sized('app', cpu)] } });
      await api.post(JOBS, named('one', { spec: { suspend: true, template: template('1') } }));
      return (await api.patch(`${JOBS}/one`, 'strategic', { spec: { template: template('2') } })).status;
    },
  ],
  [
    'the status of a new ServiceCIDR',
    36,
    1,
    undefined,
    async (api) => {
      const conditions = [
        { type: 'Ready', status: 'True', reason: 'A', message: '', lastTransitionTime: '2026-01-01T00:00:00Z' },
      ];
      const range = named('more', { spec: { cidrs: ['10.200.0.0/24'] }, status: { conditions } });
      return (await api.post('/apis/networking.k8s.io/v1/servicecidrs?dryRun=All', range)).body.status.conditions?.length;
    },
  ],
  [
    'the status page in JSON',
    36,
    undefined,
    'Statusz',
    async (api) => (await api.get('/statusz', { accept: 'application/json;as=Statusz;g=config.k8s.io;v=v1beta1' })).body.kind,
  ],
  [
    "an autoscaler's generation",
    37,
    undefined,
    1,
    async (api) =>
      (await api.post('/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers', HPA)).body.metadata.generation,
  ],
  [
    "a pod's own limit, from its containers",
    37,
    undefined,
    { cpu: '2' },
    async (api) => {
      const containers = [{ name: 'app', image: 'app:1', resources: { limits: { cpu: '2' } } }];
      const { body } = await api.post(`${NS}/pods?dryRun=All`, pod('one', { containers, resources: { requests: { cpu: '2' } } }));
      return body.spec.resources.limits;
    },
  ],
  [
    'a delete that is to ignore read errors',
    37,
    404,
    422,
    async (api) => (await api.delete(`${NS}/secrets/a?ignoreStoreReadErrorWithClusterBreakingPotential=true`)).status,
  ],
  [
    'slices by their pool',
    37,
    400,
    200,
    async (api) => (await api.get('/apis/resource.k8s.io/v1/resourceslices?fieldSelector=spec.pool.name%3Da')).status,
  ],
];

test.each(CHANGES)('%s: a change in 1.%i', async (_, release, before, after, ask) => {
  expect([await ask(servers[release - 1]), await ask(servers[release])]).toEqual([before, after]);
});

test('a gated field inside a map is dropped too', async () => {
  const devices = [{ name: 'a', attributes: { size: { int: 1, ints: [1] } } }];
  const spec = { driver: 'gpu.example.com', nodeName: 'a', pool: { name: 'a', resourceSliceCount: 1 }, devices };
  const { body } = await servers[36].post('/apis/resource.k8s.io/v1/resourceslices', named('a', { spec }));
  expect(body.spec.devices[0].attributes).toEqual({ size: { int: 1 } });
});

describe('a resize in 1.36', () => {
  const api = servers[36];
  let count = 0;
  async function resize(node, spec, change) {
    const name = `sized-${++count}`;
    if (node)
      await api.post('/api/v1/nodes', named(name, { status: { capacity: { cpu: '4', memory: '1Gi' }, ...node } }, node.metadata));
    await api.post(`${NS}/pods`, pod(name, { nodeName: name, containers: [sized('app', '1')], ...spec }));
    const reply = await api.patch(`${NS}/pods/${name}/resize`, 'strategic', { spec: change });
    return [reply.status, ...causes(reply)].join(' ');
  }
  const grown = (cpu) => ({ containers: [sized('app', cpu)] });
  const budget = (cpu) => ({ resources: { requests: { cpu } } });
  const init = (cpu) => ({ initContainers: [sized('setup', cpu)] });

  test.each([
    [{}, {}, grown('2'), '200'],
    [{}, {}, grown('5'), '403 undefined: NodeCapacity'],
    [{ metadata: { labels: { 'kubernetes.io/os': 'windows' } } }, {}, grown('2'), '403 undefined: UnsupportedPlatform'],
    [undefined, {}, grown('2'), '403'],
    [{}, budget('2'), budget('3'), '403'],
    [{ declaredFeatures: ['InPlacePodLevelResourcesVerticalScaling'] }, budget('2'), budget('3'), '200'],
    [{}, budget('2'), { resources: null }, '422 spec.resources: FieldValueForbidden'],
    [{}, init('1'), init('2'), '403'],
    [{ declaredFeatures: ['InPlacePodVerticalScalingInitContainers'] }, init('1'), init('2'), '200'],
  ])('on the node %j, of %j to %j: %s', async (node, spec, change, expected) => {
    expect(await resize(node, spec, change)).toBe(expected);
  });
});
