// Where the proxies of pods, Services and nodes lead. A relay on loopback stands in for the network, so nothing else is dialled.
import { once } from 'node:events';
import http from 'node:http';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { named, pod } from '../../access/support.ts';
import { useServer } from '../../support/server.ts';
import { startBackend } from './backend.ts';

const api = useServer({ flags: { 'kubelet-preferred-address-types': ['InternalIP', 'Hostname'] } });
const relay = http.createServer(({ url, headers }, response) => response.end(`${url} ${headers.authorization ?? ''}`.trim()));
const [ONE, OTHER] = ['192.0.2.7', '192.0.2.8'];

beforeAll(async () => {
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  for (const name of ['HTTP_PROXY', 'HTTPS_PROXY']) vi.stubEnv(name, `127.0.0.1:${relay.address().port}`);
  vi.stubEnv('NO_PROXY', 'nothing.test');
});
afterAll(() => {
  vi.unstubAllEnvs();
  relay.close();
});

async function podAt(ip) {
  const core = `/api/v1/namespaces/${await api.namespace()}`;
  await api.post(`${core}/pods`, pod('web'));
  await api.patch(`${core}/pods/web/status`, 'merge', { status: { podIP: ip, podIPs: [{ ip }] } });
  return core;
}

const outcomeOf = ({ status, body }) => (status === 200 ? body : status);

test.each([
  ['web/proxy/a%20b/?c=d', `http://${ONE}/a%20b/?c=d`],
  ['web:81/proxy/../../x', `http://${ONE}:81/x`],
  ['web:http/proxy/', 400],
  ['web:65536/proxy/', 400],
  ['ftp:web:21/proxy/', 400],
])("a pod's %s leads to %s, with no credential", async (path, expected) => {
  expect(outcomeOf(await api.get(`${await podAt(ONE)}/pods/${path}`, { authorization: 'Bearer mine' }))).toBe(expected);
});

test('a proxy takes only the usual methods', async () => {
  expect((await api.request('TRACE', `${await podAt(ONE)}/pods/web/proxy/`)).status).toBe(405);
});

test.each([
  ["its pod's address", ONE, { ip: ONE, targetRef: { kind: 'Pod', name: 'web' } }, `http://${ONE}:8080/`],
  ['another address', ONE, { ip: OTHER, targetRef: { kind: 'Pod', name: 'web' } }, 503],
  ['something else of that name', ONE, { ip: ONE, targetRef: { kind: 'Node', name: 'web' } }, 503],
  ['no pod', ONE, { ip: ONE }, 503],
  ["its pod's address for multicast tests", '233.252.0.1', { ip: '233.252.0.1', targetRef: { kind: 'Pod', name: 'web' } }, 400],
])('a Service whose endpoint names %s', async (_, podIp, address, expected) => {
  const core = await podAt(podIp);
  await api.post(`${core}/endpoints`, named('web', { subsets: [{ addresses: [address], ports: [{ port: 8080 }] }] }));
  expect(outcomeOf(await api.get(`${core}/services/web/proxy/`))).toBe(expected);
});

test("neither a pod nor a node can lead to the server's own machine", async () => {
  const { port, seen } = await startBackend();
  const paths = [`${await podAt('127.0.0.1')}/pods/https:web:${port}`];
  for (const [type, address] of [
    ['InternalIP', '127.0.0.1'],
    ['Hostname', 'localhost'],
  ]) {
    const status = { addresses: [{ type, address }], daemonEndpoints: { kubeletEndpoint: { Port: port } } };
    await api.post('/api/v1/nodes', named(address, { status }));
    paths.push(`/api/v1/nodes/${address}`);
  }
  for (const path of paths) expect((await api.get(`${path}/proxy/`)).body.message).toBe('address not allowed');
  expect(seen).toEqual([]);
});

test("a node's other ports are not taken for its kubelet", async () => {
  await api.post('/api/v1/nodes', named('far', { status: { addresses: [{ type: 'InternalIP', address: ONE }] } }));
  expect(outcomeOf(await api.get('/api/v1/nodes/far:9100/proxy/metrics'))).toBe(`http://${ONE}:9100/metrics`);
});
