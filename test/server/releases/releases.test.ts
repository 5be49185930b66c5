import { describe, expect, test } from 'vitest';
import { unwrap } from '../../../src/model/codec/envelope.ts';
import { Features } from '../../../src/model/release/features.ts';
import { builtinKinds } from '../../../src/server/kinds.ts';
import { kindsFor } from '../../../src/server/releases/index.ts';
import { causes, ownServer, useServer } from '../../support/server.ts';

const FLOW = 'flowcontrol.apiserver.k8s.io';
const levels = (version) => `/apis/${FLOW}/${version}/prioritylevelconfigurations`;
const level = (name, shares) => ({
  metadata: { name },
  spec: { type: 'Limited', limited: { ...shares, limitResponse: { type: 'Reject' } } },
});
const service = (name) => ({ metadata: { name }, spec: { ports: [{ port: 80 }], trafficDistribution: 'PreferClose' } });
const storedAs = (api, key) => unwrap(api.core.cache.record(`/registry/${key}`).bytes).apiVersion;

describe('1.28', () => {
  const api = useServer({ flags: { 'emulated-version': ['1.28'] } });

  test("it has that release's version, groups and resources", async () => {
    expect((await api.get('/version')).body.gitVersion).toMatch(/^v1\.28\./);
    expect((await api.get(`/apis/${FLOW}`)).body.versions.map(({ version }) => version)).toEqual(['v1beta3', 'v1beta2']);
    expect((await api.get('/apis/networking.k8s.io/v1/ipaddresses')).status).toBe(404);
    expect((await api.get('/api/v1')).body.resources.map(({ name }) => name)).not.toContain('pods/resize');
    const accept = 'application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList';
    expect((await api.request('GET', '/apis', { headers: { accept } })).headers['content-type']).toBe(accept);
  });

  test('a later field is unknown, in OpenAPI too', async () => {
    const { body } = await api.post('/api/v1/namespaces/default/services?fieldValidation=Strict', service('a'));
    expect(body.message).toContain('unknown field "spec.trafficDistribution"');
    const { schemas } = (await api.get('/openapi/v3/api/v1')).body.components;
    expect(schemas['io.k8s.api.core.v1.ServiceSpec'].properties).not.toHaveProperty('trafficDistribution');
  });

  test('tables and warnings are those of the release', async () => {
    const { body } = await api.get('/apis/batch/v1/jobs', { accept: 'application/json;as=Table;g=meta.k8s.io;v=v1' });
    expect(body.columnDefinitions.slice(0, 3).map(({ name }) => name)).toEqual(['Name', 'Completions', 'Duration']);
    expect((await api.get('/api/v1/endpoints')).headers.warning).toBeUndefined();
  });

  test('a field whose feature is off gets no default when an object is read', async () => {
    const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a' }] } };
    const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'a', namespace: 'default' }, spec: { template } };
    const value = Buffer.from(JSON.stringify(job));
    await api.core.cache.commit([{ key: '/registry/jobs/default/a', value, expectedRevision: 0 }]);
    const { spec } = (await api.get('/apis/batch/v1/namespaces/default/jobs/a')).body;
    expect([spec.backoffLimit, spec.podReplacementPolicy]).toEqual([6, undefined]);
  });

  test('a pod has no generation, and its /proc stays masked', async () => {
    const spec = { containers: [{ name: 'a', image: 'a', securityContext: { procMount: 'Unmasked' } }] };
    const { body } = await api.post(`/api/v1/namespaces/${await api.namespace()}/pods`, { metadata: { name: 'a' }, spec });
    expect([body.metadata.generation, body.spec.containers[0].securityContext]).toEqual([undefined, { procMount: 'Default' }]);
  });

  test("a Job ends as that release's controller ends it, with no condition before the last", async () => {
    const jobs = `/apis/batch/v1/namespaces/${await api.namespace()}/jobs`;
    const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a' }] } };
    await api.post(jobs, { metadata: { name: 'a' }, spec: { template } });
    const status = { conditions: [{ type: 'Complete', status: 'True' }] };
    expect((await api.patch(`${jobs}/a/status`, 'merge', { status })).status).toBe(200);
  });

  test('what was allowed only later is refused', async () => {
    const root = `/api/v1/namespaces/${await api.namespace()}`;
    const containers = [{ name: 'a', image: 'a', env: [{ name: 'a.B-1' }, { name: '1a' }] }];
    expect(causes(await api.post(`${root}/pods`, { metadata: { name: 'a' }, spec: { containers } }))).toEqual([
      'spec.containers[0].env[1].name: FieldValueInvalid',
    ]);
    const claim = `${root}/persistentvolumeclaims`;
    const asking = (storage) => ({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } });
    await api.post(claim, { metadata: { name: 'a' }, spec: asking('3Gi') });
    await api.patch(`${claim}/a/status`, 'merge', { status: { phase: 'Bound', capacity: { storage: '1Gi' } } });
    expect(causes(await api.patch(`${claim}/a`, 'merge', { spec: asking('2Gi') }))).toEqual([
      'spec.resources.requests.storage: FieldValueForbidden',
    ]);
  });

  const podSpec = { containers: [{ name: 'a', image: 'a' }] };
  const labels = { a: 'b' };
  const jobTemplate = { spec: { template: { spec: { ...podSpec, restartPolicy: 'Never' } } } };
  const replicated = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec } };
  test.each([
    ['/apis/batch/v1', 'cronjobs', { schedule: 'TZ=UTC * * * * *', jobTemplate }, 201],
    ['/apis/apps/v1', 'statefulsets', { ...replicated, serviceName: 'A_b' }, 201],
    ['/api/v1', 'pods', { ...podSpec, dnsConfig: { searches: ['_a.b'] } }, 422],
    ['/api/v1', 'pods', { ...podSpec, dnsConfig: { searches: ['a.b.'] } }, 201],
  ])('%s %s keep the rules of the release (%#)', async (root, resource, spec, status) => {
    const path = `${root}/namespaces/${await api.namespace()}/${resource}`;
    expect((await api.post(path, { metadata: { name: 'a' }, spec })).status).toBe(status);
  });

  test('later ways to select, watch and be known are absent', async () => {
    expect((await api.get('/api/v1/services?fieldSelector=spec.type=a')).status).toBe(400);
    expect((await api.get('/api/v1/services?watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan')).status).toBe(422);
    expect((await api.post('/apis/authentication.k8s.io/v1/selfsubjectreviews', {})).body.status.userInfo.extra).toBeUndefined();
  });

  test('the betas of flow control convert, default and validate', async () => {
    const created = await api.post(levels('v1beta2'), level('a', { assuredConcurrencyShares: 7 }));
    expect(`${created.headers.warning}`).toContain(`unavailable in v1.29+; use ${FLOW}/v1beta3`);
    expect((await api.get(`${levels('v1beta3')}/a`)).body.spec.limited.nominalConcurrencyShares).toBe(7);
    expect(storedAs(api, 'prioritylevelconfigurations/a')).toBe(`${FLOW}/v1beta3`);
    expect((await api.post(levels('v1beta2'), level('b', {}))).body.spec.limited.assuredConcurrencyShares).toBe(30);
    expect((await api.post(levels('v1beta2'), level('c', { assuredConcurrencyShares: -1 }))).status).toBe(422);
  });

  test('an EndpointSlice is stored as v1beta1, and reads as it was written', async () => {
    const path = '/apis/discovery.k8s.io/v1/namespaces/default/endpointslices';
    const endpoints = [{ addresses: ['10.0.0.1'], conditions: {}, nodeName: 'n', zone: 'z' }];
    await api.post(path, { metadata: { name: 'a' }, addressType: 'IPv4', endpoints });
    expect(storedAs(api, 'endpointslices/default/a')).toBe('discovery.k8s.io/v1beta1');
    expect((await api.get(`${path}/a`)).body.endpoints).toEqual(endpoints);
  });
});

describe('1.30', () => {
  const api = useServer({ flags: { 'emulated-version': ['1.30'] } });

  test('a field whose feature is off is accepted and dropped', async () => {
    const { status, body } = await api.post('/api/v1/namespaces/default/services?fieldValidation=Strict', service('a'));
    expect([status, body.spec.trafficDistribution]).toEqual([201, undefined]);
  });

  test('zero shares survive an update through v1beta3', async () => {
    await api.post(levels('v1'), level('a', { nominalConcurrencyShares: 0 }));
    expect((await api.patch(`${levels('v1beta3')}/a`, 'merge', { metadata: { labels: { a: 'b' } } })).status).toBe(200);
    const { metadata, spec } = (await api.get(`${levels('v1')}/a`)).body;
    expect([metadata.annotations, spec.limited.nominalConcurrencyShares]).toEqual([undefined, 0]);
  });
});

test('a field whose feature is off stays while the stored object has it', () => {
  const pod = kindsFor(builtinKinds, new Features(29)).served.find(({ kind }) => kind === 'PodTemplate');
  const template = () => ({
    metadata: {},
    template: { metadata: {}, spec: { containers: [{ resources: {}, lifecycle: { preStop: { sleep: {} } } }] } },
  });
  const [fresh, updated] = [template(), template()];
  pod.prepare(fresh, { old: undefined });
  pod.prepare(updated, { old: template() });
  expect(fresh.template.spec.containers[0].lifecycle).toEqual({});
  expect(updated).toEqual(template());
});

describe('1.34', () => {
  const api = useServer();

  test('a CustomResourceDefinition that a real server stored is read', async () => {
    const names = { plural: 'widgets', singular: 'widget', kind: 'Widget', listKind: 'WidgetList' };
    const schema = { openAPIV3Schema: { type: 'object' } };
    const version = { name: 'v1', served: true, storage: true };
    const additionalPrinterColumns = [{ name: 'Size', type: 'string', JSONPath: '.size' }];
    const spec = {
      group: 'example.com',
      scope: 'Cluster',
      names,
      versions: [version],
      validation: schema,
      additionalPrinterColumns,
      preserveUnknownFields: false,
    };
    const stored = {
      kind: 'CustomResourceDefinition',
      apiVersion: 'apiextensions.k8s.io/v1beta1',
      metadata: { name: 'widgets.example.com' },
      spec,
    };
    const key = '/registry/apiextensions.k8s.io/customresourcedefinitions/widgets.example.com';
    await api.core.cache.commit([{ key, value: Buffer.from(JSON.stringify(stored)), expectedRevision: 0 }]);

    const { body } = await api.get('/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com');
    expect(body.spec.versions).toEqual([
      { ...version, schema, additionalPrinterColumns: [{ name: 'Size', type: 'string', jsonPath: '.size' }] },
    ]);
  });
});

test.each([
  // The release, its number of ClusterRoles, and the verbs that the endpoint controller has on Endpoints.
  [28, 62, 'create delete get list update'],
  [29, 63, 'create delete get list update'],
  [30, 64, 'create delete get list update'],
  [31, 64, 'create delete get list update'],
  [32, 64, 'create delete get list update watch'],
  [33, 66, 'create delete get list update watch'],
])('1.%i has its own default roles', async (release, count, verbs) => {
  const api = await ownServer({ flags: { 'emulated-version': [`1.${release}`] } });
  const { items } = (await api.get('/apis/rbac.authorization.k8s.io/v1/clusterroles')).body;
  const { rules } = items.find(({ metadata }) => metadata.name === 'system:controller:endpoint-controller');
  expect([items.length, rules.find(({ resources }) => resources[0] === 'endpoints').verbs.join(' ')]).toEqual([count, verbs]);
});

test.each([
  [29, ['spec.size: FieldValueInvalid', 'spec: FieldValueInvalid']],
  [30, []],
])('in 1.%i, an unchanged value that a stricter schema refuses gives %j', async (release, expected) => {
  const api = await ownServer({ flags: { 'emulated-version': [`1.${release}`] } });
  const [DEFINITIONS, THINGS] = ['/apis/apiextensions.k8s.io/v1/customresourcedefinitions', '/apis/example.com/v1/things'];
  const versionsOf = (rules, size) => {
    const spec = { type: 'object', properties: { size: { type: 'integer', ...size } }, 'x-kubernetes-validations': rules };
    return [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object', properties: { spec } } } }];
  };
  const spec = { group: 'example.com', scope: 'Cluster', names: { plural: 'things', kind: 'Thing' }, versions: versionsOf() };
  await api.post(DEFINITIONS, { metadata: { name: 'things.example.com' }, spec });
  const thing = { apiVersion: 'example.com/v1', kind: 'Thing', metadata: { name: 'a' }, spec: { size: 9 } };
  await expect.poll(async () => (await api.post(THINGS, thing)).status).toBe(201);
  const versions = versionsOf([{ rule: 'self.size < 5' }], { maximum: 5 });
  await api.patch(`${DEFINITIONS}/things.example.com`, 'merge', { spec: { versions } });
  expect(causes(await api.patch(`${THINGS}/a`, 'merge', { metadata: { labels: { a: 'b' } } }))).toEqual(expected);
});
