// An egress selector configuration, and a mock CONNECT proxy on a Unix socket that leads only to mocks which a case has named.
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { join } from 'node:path';
import { configMap, core, webhooks } from '../webhook/_admission.mjs';
import { backendService, serviceHost } from '../webhook/_mock.mjs';
import { atStop, file } from './_setup.mjs';

const socketIn = (dir) => join(dir, 'proxy.sock');

/** `selections` is `{name: 'Direct' or 'HTTPConnect'}`. */
export function egress(dir, selections, version = 'v1beta1') {
  const egressSelections = Object.entries(selections).map(([name, proxyProtocol]) => ({
    name,
    connection: { proxyProtocol, ...(proxyProtocol !== 'Direct' && { transport: { uds: { udsName: socketIn(dir) } } }) },
  }));
  return {
    'egress-selector-config-file': file(dir, 'egress.json', {
      apiVersion: `apiserver.k8s.io/${version}`,
      kind: 'EgressSelectorConfiguration',
      egressSelections,
    }),
  };
}

const routes = new Map();

export async function prepare(t) {
  const proxy = http.createServer().on('connect', (request, socket, head) => {
    socket.on('error', () => {});
    const [, host, port] = request.url.match(/^(.*):(\d+)$/);
    const route = routes.get(Number(port));
    route?.hosts.add(host);
    if (!route?.isOpen) return socket.end('HTTP/1.1 502 Bad Gateway\r\ncontent-length: 0\r\n\r\n');
    const onward = net.connect(Number(port), route.host, () => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      onward.write(head);
      socket.pipe(onward).pipe(socket);
    });
    onward.on('error', () => socket.destroy());
    socket.on('close', () => onward.destroy());
  });
  await once(proxy.listen(socketIn(t.server.dir)), 'listening');
  atStop(t, () => proxy.close());
}

/** Lets the proxy lead a CONNECT for `port` to the mock on that port of `host`. `record()` notes which hosts were asked for with that port. */
export function route(t, port, { host = '127.0.0.1', isOpen = true } = {}) {
  const entry = { host, isOpen, hosts: new Set() };
  routes.set(port, entry);
  t.defer(() => routes.delete(port));
  return Object.assign(entry, { record: () => t.record('the proxy was asked for', [...entry.hosts]) });
}

/** Calls a denying webhook, named by URL or through a Service, and records whether the proxy was used. */
export async function callWebhook(t, by) {
  const service = (hook, port) => ({ service: { namespace: t.ns, name: 'backend', port, path: `/${hook}` } });
  if (by === 'Service') await backendService(t);
  const hooks = await webhooks(t, by === 'Service' ? { hosts: [serviceHost(t)], clientConfig: service } : {});
  const way = route(t, hooks.port);
  await hooks.validating({ guard: { answer: () => ({ allowed: false, status: { message: 'the mock was reached' } }) } });
  await t.post(core(t, 'configmaps'), configMap('one'), { says: ['the mock was reached'] });
  way.record();
}
