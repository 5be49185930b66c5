// APIServices: availability, forwarding to an extension server, and merged discovery.
import { AS_DISCOVERY, gone, groupOf, install, openApiUrl, served, succeeded, version } from '../crd/_custom.mjs';
import { backendService, grant, reply } from '../webhook/_mock.mjs';
import { API_SERVICES, apiService, extension, recordAvailability, registerApi } from './_backends.mjs';
import { asSpdy, recordConversation, upgrade } from './_streams.mjs';

export const concurrency = 4;

/** Records the case's group in aggregated discovery once its first version passes `check`. */
async function recordAggregated(t, check) {
  const mine = ({ items }) => items.find(({ metadata, versions }) => metadata.name === groupOf(t) && check(versions[0]));
  t.record('aggregated', mine(await served(t, '/apis', mine, { send: AS_DISCOVERY })));
}

export default {
  async 'an APIService gets port 443, and a local one is available at once'(t) {
    await t.post(`${API_SERVICES}?dryRun=All`, apiService(t));
    await t.post(`${API_SERVICES}?dryRun=All`, apiService(t, { service: undefined }), { ignore: ['message'] });
  },

  async 'an APIService needs a matching name, priorities and one way of trusting'(t) {
    await t.post(API_SERVICES, { ...apiService(t), metadata: { name: 'other' } });
    const changes = [
      { groupPriorityMinimum: 0, versionPriority: 1001 },
      { insecureSkipTLSVerify: true, caBundle: 'YQ==' },
      { service: undefined, insecureSkipTLSVerify: true },
      { service: { port: 0 } },
    ];
    for (const spec of changes) await t.post(API_SERVICES, apiService(t, spec));
  },

  async 'a missing service makes the API unavailable and its discovery stale'(t) {
    await registerApi(t);
    await recordAvailability(t, 'ServiceNotFound');
    await recordAggregated(t, ({ freshness }) => freshness === 'Stale');
    await t.get(`/apis/${groupOf(t)}/v1/gauges`);
    await t.get(`/apis/${groupOf(t)}`);
  },

  async 'a service without the port makes the API unavailable'(t) {
    await backendService(t, { ports: [{ port: 80 }] });
    await registerApi(t);
    await recordAvailability(t, 'ServicePortError');
  },

  async 'an API behind a cluster IP becomes available when its service has a ready endpoint'(t) {
    const backend = await extension(t, { clusterIP: '10.96.0.72', ready: false });
    await recordAvailability(t, 'EndpointsNotFound');
    const slices = `/apis/discovery.k8s.io/v1/namespaces/${t.ns}/endpointslices`;
    const endpoints = (ready) => [{ addresses: ['10.96.0.72'], conditions: { ready } }];
    const metadata = { name: 'one', labels: { 'kubernetes.io/service-name': 'backend' } };
    succeeded(
      await t.quietly.post(slices, {
        metadata,
        addressType: 'IPv4',
        ports: [{ name: 'https', port: backend.port }],
        endpoints: endpoints(false),
      }),
    );
    await recordAvailability(t, 'MissingEndpoints');
    succeeded(await t.quietly.patch(`${slices}/one`, 'merge', { endpoints: endpoints(true) }));
    await recordAvailability(t, 'Passed');
    await served(t, backend.root);
    await t.get(backend.gauges);
  },

  async 'a server that refuses discovery is unavailable and gets no requests'(t) {
    const backend = await extension(t, { documents: { [`/apis/${groupOf(t)}/v1`]: undefined }, ready: false });
    await recordAvailability(t, 'FailedDiscoveryCheck');
    await t.eventually('the API is refused', async () => (await t.quietly.get(backend.root)).status === 503);
    await t.get(backend.gauges);
    backend.recordSeen();
  },

  async 'a certificate for another name gives 503 unless verification is skipped'(t) {
    const backend = await extension(t, { hosts: ['DNS:localhost'], ready: false });
    await t.eventually('the API is refused', async () => (await t.quietly.get(backend.root)).status === 503);
    t.record('status', (await t.quietly.get(backend.gauges)).status);
    succeeded(
      await t.quietly.patch(`${API_SERVICES}/v1.${groupOf(t)}`, 'merge', {
        spec: { caBundle: null, insecureSkipTLSVerify: true },
      }),
    );
    await served(t, backend.root);
    await t.get(backend.gauges);
  },

  async 'a server that goes down gives 503'(t) {
    const backend = await extension(t);
    await recordAvailability(t, 'Passed');
    backend.stop();
    t.record('status', (await t.quietly.get(backend.gauges)).status);
  },

  async 'the caller is named in headers under the front-proxy certificate, and the token stays behind'(t) {
    const backend = await extension(t);
    await t.as({ token: 'admin-token' }).get(`${backend.gauges}?labelSelector=a%3Db&limit=5`);
    backend.recordSeen();
  },

  async 'identity headers sent by the caller are replaced'(t) {
    const backend = await extension(t);
    const reader = await grant(t, 'reader', ['list'], ['gauges'], ['team-a']);
    await reader.get(backend.gauges, {
      send: { 'x-remote-user': 'admin', 'x-remote-group': 'system:masters', 'x-remote-extra-scope': 'all', 'x-custom': 'kept' },
    });
    backend.recordSeen();
  },

  async 'an impersonated identity is forwarded with its escaped extras'(t) {
    const backend = await extension(t);
    await t.get(backend.gauges, {
      send: { 'impersonate-user': 'ann', 'impersonate-group': 'system:masters', 'impersonate-extra-example.com%2fteam': 'blue' },
    });
    backend.recordSeen();
  },

  async 'a request is authorized before it is forwarded'(t) {
    const backend = await extension(t);
    await t.as({ token: 'user-token' }).get(backend.gauges, { says: ['cannot list resource "gauges"'] });
    backend.recordSeen();
  },

  async 'bodies, status codes and headers pass through unchanged'(t) {
    const backend = await extension(t);
    backend.answer = (response) => reply(response, 202, { any: ['thing'] }, { warning: '299 - "from afar"', 'x-custom': 'back' });
    await t.patch(`${backend.gauges}/one/status?dryRun=All`, 'merge', 'not even JSON', { headers: ['x-custom', 'warning'] });
    backend.recordSeen();
  },

  async 'a watch is streamed as it is written'(t) {
    const backend = await extension(t);
    let stream;
    backend.answer = (response) => {
      stream = response.writeHead(200, { 'content-type': 'application/json' });
      stream.write('{"type":"ADDED"}\n');
    };
    const watch = await t.watch(`${backend.gauges}?watch=1`);
    t.record('first', await watch.next());
    stream.end('{"type":"DELETED"}\n');
    t.record('rest', [await watch.next(), await watch.next()]);
  },

  async 'an upgraded connection reaches the extension server with the identity'(t) {
    const backend = await extension(t);
    await recordConversation(t, await upgrade(t, 'POST', `${backend.gauges}/one/console`, asSpdy('console.example.com')));
    backend.recordSeen();
  },

  async 'a resource list is merged into aggregated discovery'(t) {
    const backend = await extension(t);
    await recordAggregated(t, ({ freshness }) => freshness === 'Current');
    await t.get('/apis', { pick: ({ groups }) => groups.find(({ name }) => name === groupOf(t)) });
    await t.get(backend.root);
  },

  async 'the OpenAPI v3 document of an extension server is listed and forwarded'(t) {
    const name = `apis/${groupOf(t)}/v1`;
    const document = { openapi: '3.0.0', info: { title: 'Gauges', version: '1' }, paths: {} };
    await extension(t, {
      documents: {
        '/openapi/v3': { paths: { [name]: { serverRelativeURL: `/openapi/v3/${name}?hash=AB` } } },
        [`/openapi/v3/${name}`]: document,
      },
    });
    await t.get(await openApiUrl(t, name));
  },

  async 'a group can mix a custom resource with an aggregated version, ordered by priority'(t) {
    await extension(t, { spec: { versionPriority: 200 } });
    const widgets = await install(t, { versions: [version('v2', { storage: true })] });
    t.record('group', await served(t, `/apis/${groupOf(t)}`, ({ versions }) => versions.length === 2));
    await t.get(widgets.path);
  },

  async 'deleting an APIService removes its paths and its group'(t) {
    const backend = await extension(t);
    await t.delete(`${API_SERVICES}/v1.${groupOf(t)}`);
    await gone(t, backend.root);
    await gone(t, `/apis/${groupOf(t)}`);
    await t.get(backend.gauges);
    backend.recordSeen();
  },
};
