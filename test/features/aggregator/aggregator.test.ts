import { once } from 'node:events';
import { describe, expect, onTestFinished, test } from 'vitest';
import { askForUpgrade, clientFlags, eventually, sendJson, startBackend } from '../../kinds/proxy/backend.ts';
import { TestClock } from '../../support/clock.ts';
import { ca, causes, ownServer, useServer } from '../../support/server.ts';

const API_SERVICES = '/apis/apiregistration.k8s.io/v1/apiservices';
const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
const RESOURCES = [
  { name: 'gauges', singularName: 'gauge', namespaced: true, kind: 'Gauge', verbs: ['list'] },
  { name: 'gauges/status', namespaced: true, kind: 'Gauge', verbs: ['get'] },
];

const clock = new TestClock();
const proxyFlags = (write) => clientFlags(write, 'proxy-client-cert-file', 'proxy-client-key-file', 'front-proxy');
const shared = useServer({ clock, flags: proxyFlags });

/** An extension server for a group of its own. `documents` are served by path, and `handle` gets the requests for resources. */
async function register({
  api = shared,
  spec,
  documents = () => ({}),
  hosts,
  service = { type: 'ExternalName', externalName: '127.0.0.1' },
} = {}) {
  const namespace = await api.namespace();
  const group = `${namespace}.example.com`;
  const root = `/apis/${group}/v1`;
  const backend = await startBackend(hosts ?? [`backend.${namespace}.svc`]);
  const self = `${API_SERVICES}/v1.${group}`;
  const extension = Object.assign(backend, {
    namespace,
    group,
    root,
    self,
    gauges: `${root}/gauges`,
    documents: { [root]: { resources: RESOURCES }, ...documents(group) },
    handle: (response) => response.end('gauges'),
    requests: () => backend.seen.filter(({ url }) => url.startsWith(`${root}/`)),
    becomes: (reason) => eventually(async () => expect((await api.get(self)).body.status.conditions?.[0].reason).toBe(reason)),
    discovered: async () =>
      (await api.get('/apis', { accept: AGGREGATED })).body.items.find(({ metadata }) => metadata.name === group)?.versions[0],
  });
  backend.answer = (response, { url }) => {
    const document = extension.documents[url.split('?')[0]];
    if (url.startsWith(`${root}/`)) extension.handle(response);
    else sendJson(response, document, url === '/apis' ? { 'content-type': AGGREGATED } : {});
  };
  if (service) await api.post(`/api/v1/namespaces/${namespace}/services`, { metadata: { name: 'backend' }, spec: service });
  const reference = { namespace, name: 'backend', port: service?.externalName ? backend.port : 443 };
  await api.post(API_SERVICES, {
    metadata: { name: `v1.${group}` },
    spec: {
      group,
      version: 'v1',
      groupPriorityMinimum: 100,
      versionPriority: 10,
      service: reference,
      caBundle: btoa(ca.cert),
      ...spec,
    },
  });
  onTestFinished(() => api.delete(self));
  return extension;
}

async function available(options) {
  const extension = await register(options);
  await extension.becomes('Passed');
  return extension;
}

test.each([
  [{ group: 'other.example.com' }, ['metadata.name: FieldValueInvalid']],
  [
    { groupPriorityMinimum: 0, versionPriority: 1001 },
    ['spec.groupPriorityMinimum: FieldValueInvalid', 'spec.versionPriority: FieldValueInvalid'],
  ],
  [{ insecureSkipTLSVerify: true }, ['spec.insecureSkipTLSVerify: FieldValueInvalid']],
  [{ service: { name: 'a', port: 0 } }, ['spec.service.namespace: FieldValueRequired', 'spec.service.port: FieldValueInvalid']],
])('an APIService with %j is refused', async (change, expected) => {
  const spec = { group: 'example.com', version: 'v1', groupPriorityMinimum: 1, versionPriority: 1, ...change };
  expect(causes(await shared.post(API_SERVICES, { metadata: { name: 'v1.example.com' }, spec }))).toEqual(expected);
});

describe('forwarding', () => {
  test('names the caller under the proxy certificate, in place of what the caller claims', async () => {
    const extension = await available();
    const headers = {
      'impersonate-user': Buffer.from('zoë').toString('latin1'),
      'impersonate-group': 'system:masters',
      'impersonate-extra-example.com%2fteam': 'blue',
      'x-remote-user': 'root',
      'x-remote-extra-scope': 'all',
    };
    expect((await shared.post(`${extension.gauges}/a%2Fb?x=1`, 'anything', headers)).body).toBe('gauges');
    const [seen] = extension.requests();
    expect(seen).toMatchObject({ method: 'POST', url: `${extension.gauges}/a/b?x=1`, body: 'anything', caller: 'front-proxy' });
    expect(Object.fromEntries(Object.entries(seen.headers).filter(([name]) => /^(x-remote|impersonate)/.test(name)))).toEqual({
      'x-remote-user': [headers['impersonate-user']],
      'x-remote-group': ['system:masters', 'system:authenticated'],
      'x-remote-extra-example.com%2fteam': ['blue'],
    });
  });

  test.each([
    ['1.32', undefined],
    ['1.33', ['7']],
  ])('in %s gives the UID %j', async (release, uid) => {
    const api = await ownServer({ flags: (write) => ({ ...proxyFlags(write), 'emulated-version': [release] }) });
    const extension = await available({ api });
    await api.get(extension.gauges, { 'impersonate-user': 'ann', 'impersonate-group': 'system:masters', 'impersonate-uid': '7' });
    expect(extension.requests().map(({ headers }) => headers['x-remote-uid'])).toEqual([uid]);
  });

  test('comes after authorization', async () => {
    const extension = await available();
    expect((await shared.as({ user: 'ann' }).get(extension.gauges)).status).toBe(403);
    expect(extension.requests()).toEqual([]);
  });

  test('streams a watch, and passes an upgrade through', async () => {
    const extension = await available();
    extension.handle = (response) => response.write('{"type":"ADDED"}\n');
    const watch = await shared.watch(`${extension.gauges}?watch=true`);
    expect(await watch.next()).toEqual({ type: 'ADDED' });
    watch.close();
    const { socket } = await askForUpgrade(shared, `${extension.gauges}/one/console`);
    socket.write('ping');
    expect(String(await once(socket, 'data'))).toBe('ping');
    expect(extension.requests()[1].headers['x-remote-user']).toEqual(['admin']);
  });

  test('keeps connections, and reads again when a kept one has been closed', async () => {
    const extension = await available();
    await eventually(async () => expect((await extension.discovered()).freshness).toBe('Current'));
    for (let round = 0; round < 20; round++) await shared.get(extension.gauges);
    expect(extension.sockets.size).toBeLessThan(10);
    const { handle } = extension;
    extension.handle = (response) => {
      extension.handle = handle;
      response.destroy();
    };
    expect((await shared.get(extension.gauges)).status).toBe(200);
  });

  test('needs a certificate for the name of the Service, unless told otherwise', async () => {
    const extension = await available({ hosts: ['127.0.0.1'] });
    expect((await shared.get(extension.gauges)).status).toBe(503);
    expect(extension.requests()).toEqual([]);
    await shared.patch(extension.self, 'merge', { spec: { caBundle: null, insecureSkipTLSVerify: true } });
    expect((await shared.get(extension.gauges)).status).toBe(200);
  });

  test.each([
    [true, 502],
    [false, 302],
  ])('with --aggregator-reject-forwarding-redirect=%s answers a redirect with %i', async (rejects, status) => {
    const api = await ownServer({ flags: { 'aggregator-reject-forwarding-redirect': rejects } });
    const extension = await available({ api });
    extension.handle = (response) => response.writeHead(302, { location: '/elsewhere' }).end();
    expect((await api.get(extension.gauges)).status).toBe(status);
  });

  test('ends with the APIService', async () => {
    const extension = await available();
    await shared.delete(extension.self);
    expect([(await shared.get(extension.gauges)).status, await extension.discovered()]).toEqual([404, undefined]);
  });
});

describe('availability', () => {
  test('says what the Service lacks', async () => {
    const extension = await register({ service: null });
    const { namespace } = extension;
    await extension.becomes('ServiceNotFound');
    expect((await shared.get(extension.gauges)).status).toBe(503);
    await shared.post(`/api/v1/namespaces/${namespace}/services`, {
      metadata: { name: 'backend' },
      spec: { ports: [{ port: 80 }] },
    });
    await extension.becomes('ServicePortError');
    await shared.patch(`/api/v1/namespaces/${namespace}/services/backend`, 'merge', { spec: { ports: [{ port: 443 }] } });
    await extension.becomes('EndpointsNotFound');
    const metadata = { name: 'one', labels: { 'kubernetes.io/service-name': 'backend' } };
    await shared.post(`/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices`, { metadata, addressType: 'IPv4' });
    await extension.becomes('MissingEndpoints');
  });

  test('follows a server that fails and recovers', async () => {
    const extension = await available();
    const { documents } = extension;
    for (const [served, reason, freshness] of [
      [{}, 'FailedDiscoveryCheck', 'Stale'],
      [documents, 'Passed', 'Current'],
    ]) {
      extension.documents = served;
      await eventually(async () => {
        clock.advance(1000);
        expect((await shared.get(extension.self)).body.status.conditions[0].reason).toBe(reason);
        expect((await extension.discovered()).freshness).toBe(freshness);
      });
    }
  });

  test('of a server that hangs holds up no discovery, and fails in time', async () => {
    const extension = await register({ service: null });
    extension.answer = () => {};
    await shared.patch(extension.self, 'merge', { spec: { service: { port: extension.port } } });
    const alias = { type: 'ExternalName', externalName: '127.0.0.1' };
    await shared.post(`/api/v1/namespaces/${extension.namespace}/services`, { metadata: { name: 'backend' }, spec: alias });
    await eventually(() => expect(extension.seen).not.toEqual([]));
    expect(await extension.discovered()).toEqual({ version: 'v1', freshness: 'Stale' });
    expect((await shared.get('/openapi/v3')).status).toBe(200);
    await eventually(async () => {
      clock.advance(5000);
      expect((await shared.get(extension.self)).body.status.conditions[0].message).toContain('no reply');
    });
  });
});

describe('what an extension server describes', () => {
  const freshResources = (extension) =>
    eventually(async () => {
      const { freshness, resources } = await extension.discovered();
      expect(freshness).toBe('Current');
      return resources;
    });

  test('is merged into discovery from its resource list', async () => {
    const resources = await freshResources(await available());
    expect(resources).toMatchObject([{ resource: 'gauges', scope: 'Namespaced', subresources: [{ subresource: 'status' }] }]);
  });

  test('is merged into discovery from its aggregated form, when it has one', async () => {
    const versions = [{ version: 'v1', resources: [{ resource: 'dials' }] }];
    const documents = (name) => ({ '/apis': { items: [{ metadata: { name: 'other' } }, { metadata: { name }, versions }] } });
    expect(await freshResources(await available({ documents }))).toMatchObject([{ resource: 'dials' }]);
  });

  test('is in OpenAPI v3 though it publishes only v2', async () => {
    const schema = { $ref: '#/definitions/Gauge' };
    const post = {
      consumes: ['*/*'],
      produces: ['application/json'],
      parameters: [{ in: 'body', name: 'body', schema }, { $ref: '#/parameters/dry' }],
      responses: { 200: { description: 'OK', schema } },
    };
    const { root, gauges } = await available({
      documents: (group) => ({
        '/openapi/v2': {
          paths: { [`/apis/${group}/v1/gauges`]: { post } },
          parameters: { dry: { in: 'query', name: 'dryRun', type: 'string' } },
          definitions: { Gauge: { properties: { next: { ...schema, description: 'a' } } } },
        },
      }),
    });
    await eventually(async () => expect((await shared.get('/openapi/v3')).body).toContain(root));
    const { paths, components } = (await shared.get(`/openapi/v3${root}`)).body;
    const upgraded = { $ref: '#/components/schemas/Gauge' };
    expect(paths[gauges].post).toEqual({
      parameters: [{ in: 'query', name: 'dryRun', schema: { type: 'string' } }],
      requestBody: { content: { '*/*': { schema: upgraded } } },
      responses: { 200: { description: 'OK', content: { 'application/json': { schema: upgraded } } } },
    });
    expect(components.schemas.Gauge.properties.next).toEqual({ description: 'a', allOf: [upgraded] });
  });

  test('is merged into OpenAPI, where it replaces nothing', async () => {
    const pod = 'io.k8s.api.core.v1.Pod';
    const { root, gauges } = await available({
      documents: (group) => ({
        '/openapi/v2': {
          paths: { [`/apis/${group}/v1/gauges`]: {}, '/other': {} },
          definitions: { Gauge: { type: 'object' }, [pod]: {} },
        },
        '/openapi/v3': { paths: { [`apis/${group}/v1`]: { serverRelativeURL: `/openapi/v3/apis/${group}/v1?hash=AB` } } },
        [`/openapi/v3/apis/${group}/v1`]: { openapi: '3.0.0' },
      }),
    });
    await eventually(async () => expect((await shared.get('/openapi/v3')).body).toContain(`${root}?hash=AB`));
    expect((await shared.get(`/openapi/v3${root}?hash=AB`)).body).toEqual({ openapi: '3.0.0' });
    await eventually(async () => expect((await shared.get('/openapi/v2')).bytes.includes(gauges)).toBe(true));
    const { paths, definitions } = (await shared.get('/openapi/v2')).body;
    expect([paths['/other'], definitions.Gauge, definitions[pod].type]).toEqual([undefined, { type: 'object' }, 'object']);
  });
});

test('the priorities of a local APIService order discovery', async () => {
  await shared.patch(`${API_SERVICES}/v1.autoscaling`, 'merge', { spec: { versionPriority: 900 } });
  await eventually(async () => expect((await shared.get('/apis/autoscaling')).body.preferredVersion.version).toBe('v1'));
});

test('a local APIService that nothing serves is only in the list of groups', async () => {
  const { group, root, discovered } = await register({ spec: { service: null, caBundle: null } });
  await eventually(async () => expect((await shared.get(`/apis/${group}`)).status).toBe(200));
  expect([(await shared.get(root)).status, await discovered()]).toEqual([404, undefined]);
  expect((await shared.get('/openapi/v3')).body).not.toContain(group);
});
