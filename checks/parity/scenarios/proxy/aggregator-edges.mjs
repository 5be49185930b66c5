// The aggregator with unusual requests, unusual extension servers and APIServices that change.
import { AS_DISCOVERY, AS_TABLE, gone, groupOf, install, served, succeeded, version } from '../crd/_custom.mjs';
import { backendService, mock, reply, serviceHost } from '../webhook/_mock.mjs';
import { API_SERVICES, apiService, extension, recordAvailability, registerApi, resourceList } from './_backends.mjs';
import { asSpdy, asWebSocket, recordConversation, upgrade } from './_streams.mjs';

export const concurrency = 4;

const ownPath = (t) => `${API_SERVICES}/v1.${groupOf(t)}`;
const legacyGroup = (t) => ({ pick: ({ groups }) => groups.find(({ name }) => name === groupOf(t)) ?? 'absent' });

async function recordAggregated(t, wanted) {
  const mine = ({ items }) =>
    items.find(({ metadata, versions }) => metadata.name === groupOf(t) && versions[0].freshness === wanted);
  t.record('aggregated', mine(await served(t, '/apis', mine, { send: AS_DISCOVERY })));
}

async function recordType(t, path) {
  const { status, headers } = await t.quietly.get(path);
  t.record(path, [status, headers['content-type']]);
}

export default {
  async 'a redirect is not passed on'(t) {
    const backend = await extension(t);
    backend.answer = (response) => reply(response, 302, '', { location: '/elsewhere' });
    await recordType(t, backend.gauges);
    backend.answer = (response) => response.writeHead(304).end();
    t.record('not modified', (await t.quietly.get(backend.gauges)).status);
  },

  async 'a server that hangs up or goes down gives 503'(t) {
    const backend = await extension(t);
    backend.answer = (response) => response.destroy();
    await recordType(t, backend.gauges);
    backend.stop();
    await recordType(t, backend.gauges);
  },

  async 'a server that does not answer meets the time limit of the request'(t) {
    const backend = await extension(t);
    backend.answer = () => {};
    t.record('status', [503, 504].includes((await t.quietly.get(`${backend.gauges}?timeout=1s`)).status));
  },

  async 'paths and queries arrive as they were authorized'(t) {
    const backend = await extension(t);
    for (const rest of ['/a%20b', '/a%2Fb', '/a:b@c', '/one/', '?a=1&a=2&b', '/%C3%A9?x=%C3%A9+y'])
      await t.get(backend.gauges + rest);
    await t.delete(`${backend.gauges}/one`, { body: { gracePeriodSeconds: 0 } });
    await t.send('OPTIONS', backend.gauges);
    backend.recordSeen();
  },

  async 'the extension server is told where the request came from'(t) {
    const backend = await extension(t);
    backend.answer = (response, { headers }) => {
      const { 'x-forwarded-host': host, 'user-agent': agent, ...rest } = headers;
      const shown = Object.entries(rest).filter(([name]) => /^(x-forwarded|audit-id|accept$)/.test(name));
      reply(response, 200, { ...Object.fromEntries(shown), hasHost: Boolean(host), agent });
    };
    await t.get(backend.gauges, { send: { 'audit-id': 'mine', 'user-agent': 'probe', 'x-forwarded-for': '192.0.2.7' } });
  },

  async 'a name with accents and a uid are forwarded'(t) {
    const backend = await extension(t);
    const name = Buffer.from('zoë').toString('latin1');
    await t.get(backend.gauges, {
      send: { 'impersonate-user': name, 'impersonate-uid': 'u-1', 'impersonate-group': 'system:masters' },
    });
    backend.recordSeen();
  },

  async 'a WebSocket passes through, and a refused upgrade is relayed'(t) {
    const backend = await extension(t);
    await recordConversation(t, await upgrade(t, 'GET', `${backend.gauges}/one/console`, asWebSocket('chat')));
    backend.upgraded = (_request, socket) => socket.end('HTTP/1.1 403 Forbidden\r\nContent-Length: 2\r\n\r\nno');
    const { status, body } = await upgrade(t, 'POST', `${backend.gauges}/one/console`, asSpdy('x'));
    t.record('refusal', { status, body });
    backend.recordSeen();
  },

  async 'aggregated discovery of an extension server is preferred'(t) {
    const resources = [
      {
        resource: 'dials',
        responseKind: { group: groupOf(t), version: 'v1', kind: 'Dial' },
        scope: 'Cluster',
        singularResource: 'dial',
        verbs: ['get'],
      },
    ];
    const items = [{ metadata: { name: groupOf(t) }, versions: [{ version: 'v1', resources, freshness: 'Current' }] }];
    const body = { kind: 'APIGroupDiscoveryList', apiVersion: 'apidiscovery.k8s.io/v2', metadata: {}, items };
    await extension(t, { documents: { '/apis': { body, headers: { 'content-type': AS_DISCOVERY.accept } } } });
    await recordAggregated(t, 'Current');
  },

  async 'subresources without a parent and kinds of other groups are merged'(t) {
    const resources = [
      { name: 'pods/cpu', namespaced: true, kind: 'MetricValueList', verbs: ['get'] },
      { name: 'dials/scale', namespaced: false, group: 'autoscaling', version: 'v1', kind: 'Scale', verbs: ['get'] },
      { name: 'dials', namespaced: false, kind: 'Dial', verbs: [], categories: ['all'] },
    ];
    await extension(t, { documents: { [`/apis/${groupOf(t)}/v1`]: { ...resourceList(t), resources } } });
    await recordAggregated(t, 'Current');
  },

  async 'a resource list that is not JSON leaves discovery stale'(t) {
    await extension(t, { documents: { [`/apis/${groupOf(t)}/v1`]: 'words' } });
    await recordAvailability(t, 'Passed');
    await recordAggregated(t, 'Stale');
  },

  async 'the OpenAPI v2 document of an extension server is merged'(t) {
    const path = `/apis/${groupOf(t)}/v1/gauges`;
    const get = {
      operationId: 'listGauges',
      responses: { 200: { description: 'OK', schema: { $ref: '#/definitions/com.example.Gauge' } } },
    };
    const definitions = { 'com.example.Gauge': { type: 'object', properties: { value: { type: 'integer' } } } };
    await extension(t, {
      documents: {
        '/openapi/v2': { swagger: '2.0', info: { title: 'x', version: '1' }, paths: { [path]: { get } }, definitions },
      },
    });
    const merged = await served(t, '/openapi/v2', ({ paths }) => paths[path]);
    t.record('merged', [merged.paths[path], merged.definitions['com.example.Gauge']]);
  },

  async 'an API stops being available when its service is deleted'(t) {
    const backend = await extension(t);
    succeeded(await t.quietly.delete(`/api/v1/namespaces/${t.ns}/services/backend`));
    await recordAvailability(t, 'ServiceNotFound');
    await t.get(backend.gauges);
    await t.get(ownPath(t), { send: AS_TABLE, pick: ({ rows }) => rows[0].cells.slice(0, 3) });
    await t.get('/apis', legacyGroup(t));
    await backendService(t);
    await recordAvailability(t, 'Passed');
  },

  async 'an APIService that loses its service becomes local'(t) {
    const backend = await extension(t);
    succeeded(await t.quietly.patch(ownPath(t), 'merge', { spec: { service: null, caBundle: null } }));
    await recordAvailability(t, 'Local');
    await gone(t, backend.gauges);
    await t.get(ownPath(t), { ignore: ['message'] });
  },

  async 'a status that a client writes is corrected'(t) {
    await registerApi(t);
    await recordAvailability(t, 'ServiceNotFound');
    const conditions = (status) => ({ status: { conditions: [{ type: 'Available', status, reason: 'Mine' }] } });
    await t.patch(`${ownPath(t)}/status`, 'merge', conditions('Maybe'));
    succeeded(await t.quietly.patch(`${ownPath(t)}/status`, 'merge', conditions('True')));
    await recordAvailability(t, 'ServiceNotFound');
  },

  async 'an APIService takes a version from a custom resource, and gives it back'(t) {
    const backend = await extension(t);
    await install(t, { versions: [version('v2', { storage: true }), version('v1', { storage: false })] }).catch(() => {});
    await t.get(`${backend.root}/namespaces/${t.ns}/widgets`);
    succeeded(await t.quietly.delete(ownPath(t)));
    await served(t, ownPath(t), ({ spec }) => !spec.service);
    await t.get(ownPath(t), { ignore: ['message'] });
  },

  async 'the APIService of a custom resource is kept as it should be'(t) {
    await install(t);
    await served(t, ownPath(t));
    succeeded(await t.quietly.patch(ownPath(t), 'merge', { spec: { versionPriority: 7 } }));
    t.record('spec', (await served(t, ownPath(t), ({ spec }) => spec.versionPriority !== 7)).spec);
  },

  async 'discovery and OpenAPI are fetched in the names of the aggregator'(t) {
    const callers = {};
    const backend = await mock(
      t,
      ({ url, headers }, response) => {
        callers[url.split('?')[0]] = [headers['x-remote-user'], headers['x-remote-group']];
        reply(response, url.startsWith('/apis/') ? 200 : 404, resourceList(t));
      },
      { hosts: [serviceHost(t)] },
    );
    await backendService(t);
    await registerApi(t, { service: { namespace: t.ns, name: 'backend', port: backend.port }, caBundle: backend.caBundle });
    await recordAggregated(t, 'Current');
    await t.eventually('OpenAPI is asked for', () => callers['/openapi/v2'] && callers['/openapi/v3'], 70_000);
    for (const path of ['/apis', '/openapi/v2', '/openapi/v3']) t.record(path, callers[path]);
  },

  async 'a bundle that is no certificate leaves the API out of reach'(t) {
    const backend = await extension(t, { spec: { caBundle: btoa('words') }, ready: false });
    await served(t, ownPath(t), ({ status }) => status.conditions);
    await t.eventually('the API is refused', async () => (await t.quietly.get(backend.gauges)).status >= 500);
    backend.recordSeen();
  },

  async 'a missing name or group is refused'(t) {
    await t.post(API_SERVICES, { ...apiService(t), metadata: {} });
    await t.post(API_SERVICES, apiService(t, { group: '', version: 'v2' }));
  },
};
