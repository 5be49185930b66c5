import { expect, test } from 'vitest';
import { apiDirectory } from '../../../src/features/discovery/directory.ts';
import { compareVersions } from '../../../src/features/discovery/order.ts';
import { useServer } from '../../support/server.ts';

const api = useServer();
const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
const get = (path, headers) => api.request('GET', path, { headers });
const aggregated = async (path) => JSON.parse((await get(path, { accept: AGGREGATED })).bytes);

test('anyone may ask for the version', async () => {
  const { body } = await api.as({}).get('/version');
  expect(body).toMatchObject({ major: '1', minor: '34', gitVersion: expect.stringMatching(/^v1\.34\.\d+\+pinnace/) });
});

test('the root lists the paths, and /api where to find the server', async () => {
  expect((await api.get('/')).body.paths).toEqual(expect.arrayContaining(['/api/v1', '/apis/apps/v1', '/openapi/v3', '/readyz']));
  expect((await api.get('/api')).body.serverAddressByClientCIDRs[0].serverAddress).toMatch(/^192\.0\.2\.1:\d+$/);
});

test('groups come by priority, each with its preferred version first', async () => {
  const { groups } = (await api.get('/apis')).body;
  const names = groups.map(({ name }) => name).filter((name) => ['policy', 'batch', 'apps', 'autoscaling'].includes(name));
  expect(names).toEqual(['apps', 'autoscaling', 'batch', 'policy']);
  expect((await api.get('/apis/autoscaling')).body.versions.map(({ version }) => version)).toEqual(['v2', 'v1']);
});

test('versions of equal priority go by maturity', () => {
  const sorted = ['v10', 'v2', 'v1', 'v11beta2', 'v3beta1', 'v12alpha1', 'v11alpha2', 'foo1', 'foo10'];
  expect(sorted.toReversed().sort(compareVersions)).toEqual(sorted);
});

test('a group version lists its resources and subresources', async () => {
  const { resources } = (await api.get('/apis/apps/v1')).body;
  const named = (name) => resources.find((resource) => resource.name === name);
  expect(named('deployments')).toMatchObject({ shortNames: ['deploy'], namespaced: true, storageVersionHash: '8aSe+NMegvE=' });
  expect(named('deployments/scale')).toMatchObject({ group: 'autoscaling', version: 'v1', kind: 'Scale' });
});

test('what is not served is not found, and discovery cannot be written', async () => {
  for (const path of ['/api/v2', '/apis/apps/v9', '/apis/example.com']) expect((await api.get(path)).status).toBe(404);
  expect((await api.post('/apis/apps/v1', {})).status).toBe(405);
});

test('aggregated discovery is negotiated, and revalidated by ETag', async () => {
  const { headers } = await get('/apis', { accept: `${AGGREGATED},application/json` });
  expect(headers['content-type']).toBe(AGGREGATED);
  expect((await get('/apis', { accept: AGGREGATED, 'if-none-match': headers.etag })).status).toBe(304);
  expect((await get('/apis', { accept: `${AGGREGATED.replace('v2', 'v2beta1')},application/json` })).body.kind).toBe(
    'APIGroupList',
  );
  expect((await aggregated('/api')).items[0].versions[0].resources).toContainEqual(expect.objectContaining({ resource: 'pods' }));
});

test('an extension server is merged into discovery and OpenAPI for as long as it is registered', async () => {
  const paths = { '/apis/example.com/v1/gauges': {}, '/api/v1/pods': {} };
  const definitions = { 'com.example.v1.Gauge': { type: 'object' }, 'io.k8s.api.core.v1.Pod': { type: 'string' } };
  const remote = {
    resources: [{ resource: 'gauges' }],
    isStale: true,
    openApiV2: { hash: 'A', document: { paths, definitions } },
    openApiV3: { hash: 'B', serve: (exchange) => exchange.send(200, 'text/plain', 'forwarded') },
  };
  const directory = api.core.use(apiDirectory);
  directory.register([{ group: 'example.com', version: 'v1', groupPriority: 20_000, versionPriority: 1, remote }]);

  expect((await aggregated('/apis')).items[0].versions).toEqual([
    { version: 'v1', resources: remote.resources, freshness: 'Stale' },
  ]);
  const link = JSON.parse((await api.get('/openapi/v3')).bytes).paths['apis/example.com/v1'].serverRelativeURL;
  expect(`${(await api.get(link)).bytes}`).toBe('forwarded');
  const { body } = await api.get('/openapi/v2');
  expect(Object.keys(definitions).map((name) => body.definitions[name].type)).toEqual(['object', 'object']);
  expect(Object.keys(paths).map((path) => Object.keys(body.paths[path]).length > 0)).toEqual([false, true]);

  directory.register([]);
  expect((await api.get('/apis/example.com')).status).toBe(404);
  expect((await api.get('/openapi/v2')).body.definitions).not.toHaveProperty(['com.example.v1.Gauge']);
});
