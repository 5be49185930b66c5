// The mocks that a server proxies to: an extension API server, a kubelet, and an application in a pod.
import { groupOf, served, succeeded } from '../crd/_custom.mjs';
import { backendService, claimAddress, mock, reply, serviceHost } from '../webhook/_mock.mjs';
import { shout } from './_streams.mjs';

export const API_SERVICES = '/apis/apiregistration.k8s.io/v1/apiservices';
export const podPath = (t, rest = '') => `/api/v1/namespaces/${t.ns}/pods/one${rest}`;

/** What a mock was asked: the query as sorted pairs, the caller's certificate if trusted, and the headers that `wanted` matches. */
function describe({ method, url, headersDistinct, socket }, body, wanted) {
  const [path, query] = url.split('?');
  const parameters = new URLSearchParams(query);
  parameters.sort();
  const headers = Object.entries(headersDistinct).filter(([name]) => wanted.test(name) && !name.endsWith('credential-id'));
  const caller = socket.authorized ? socket.getPeerCertificate().subject.CN : undefined;
  return {
    method,
    path,
    query: [...parameters].map((pair) => pair.join('=')),
    caller,
    headers: Object.fromEntries(headers),
    body,
  };
}

/** A mock that notes requests in `seen`. `answer(response, request)` and `upgraded(request, socket)` can be replaced. */
async function recorder(t, { wanted, intercept, ...serving }) {
  const seen = [];
  const backend = await mock(
    t,
    (request, response, body) => {
      if (intercept?.(request, response)) return;
      seen.push(describe(request, body, wanted));
      backend.answer(response, request);
    },
    serving,
  );
  backend.server.on('upgrade', (request, socket) => {
    seen.push(describe(request, '', wanted));
    backend.upgraded(
      request,
      socket.on('error', () => {}),
    );
  });
  return Object.assign(backend, {
    answer: (response) => reply(response, 200, 'from the mock\n'),
    upgraded: shout,
    recordSeen: () => t.record('the mock saw', seen.splice(0)),
  });
}

export const resourceList = (t) => ({
  kind: 'APIResourceList',
  apiVersion: 'v1',
  groupVersion: `${groupOf(t)}/v1`,
  resources: [
    {
      name: 'gauges',
      singularName: 'gauge',
      namespaced: true,
      kind: 'Gauge',
      verbs: ['get', 'list', 'watch'],
      shortNames: ['gg'],
    },
    { name: 'gauges/status', singularName: '', namespaced: true, kind: 'Gauge', verbs: ['get'] },
  ],
});

export const apiService = (t, spec) => ({
  metadata: { name: `${spec?.version ?? 'v1'}.${groupOf(t)}` },
  spec: {
    group: groupOf(t),
    version: 'v1',
    groupPriorityMinimum: 100,
    versionPriority: 10,
    service: { namespace: t.ns, name: 'backend' },
    ...spec,
  },
});

export async function registerApi(t, spec) {
  const body = apiService(t, spec);
  succeeded(await t.quietly.post(API_SERVICES, body));
  t.defer(() => t.quietly.delete(`${API_SERVICES}/${body.metadata.name}`));
}

/** Waits for the Available condition to have `reason`, and records it. */
export async function recordAvailability(t, reason) {
  const { status } = await served(t, `${API_SERVICES}/v1.${groupOf(t)}`, (body) => body.status.conditions?.[0].reason === reason);
  t.record('conditions', status.conditions, { ignore: ['message'] });
}

/**
 * Starts an extension server and registers it for the case's group.
 *   documents   further `{path: JSON}` that it serves, besides its resource list
 *   clusterIP   puts it behind an ordinary Service, which has no endpoints yet
 *   ready       false does not wait until requests reach it
 */
export async function extension(t, { documents, clusterIP, spec, hosts = [serviceHost(t)], ready = true } = {}) {
  const root = `/apis/${groupOf(t)}/v1`;
  const all = { [root]: resourceList(t), ...documents };
  const backend = await recorder(t, {
    hosts,
    address: clusterIP && claimAddress(t, clusterIP),
    clientCa: t.server.pki.frontProxyCa,
    wanted: /^(x-remote-|impersonate-|authorization|content-type|x-custom|upgrade)/,
    intercept({ url }, response) {
      const [path] = url.split('?');
      if (path.startsWith(`${root}/`)) return false;
      reply(response, all[path] ? 200 : 404, all[path]?.body ?? all[path] ?? 'not found', all[path]?.headers);
      return true;
    },
  });
  await backendService(t, clusterIP && { clusterIP, ports: [{ name: 'https', port: backend.port }] });
  await registerApi(t, {
    service: { namespace: t.ns, name: 'backend', port: backend.port },
    caBundle: backend.caBundle,
    ...spec,
  });
  if (ready) await served(t, root);
  return Object.assign(backend, { root, gauges: `${root}/namespaces/${t.ns}/gauges` });
}

export async function createPod(t, spec) {
  succeeded(
    await t.quietly.post(`/api/v1/namespaces/${t.ns}/pods`, {
      metadata: { name: 'one' },
      spec: { containers: [{ name: 'main', image: 'app' }], ...spec },
    }),
  );
}

/** Starts a kubelet, registers its Node under the case's name, and puts the pod "one" on it. */
export async function kubelet(t, { address, addresses, pod } = {}) {
  const backend = await recorder(t, {
    address: address && claimAddress(t, address),
    clientCa: t.server.pki.ca,
    wanted: /^(authorization|impersonate-|upgrade|x-stream-protocol-version|sec-websocket-protocol|x-custom)/,
  });
  const status = {
    addresses: addresses ?? [{ type: 'InternalIP', address: address ?? '127.0.0.1' }],
    daemonEndpoints: { kubeletEndpoint: { Port: backend.port } },
  };
  succeeded(await t.quietly.post('/api/v1/nodes', { metadata: { name: t.ns }, status }));
  await createPod(t, { nodeName: t.ns, ...pod });
  return backend;
}

/** Starts a web server as the pod "one", whose IP is `address`, behind the port "web" of the Service "backend". */
export async function application(t, address, { plain = true } = {}) {
  const isLoopback = address === '127.0.0.1';
  const backend = await recorder(t, {
    address: isLoopback ? address : claimAddress(t, address),
    plain,
    wanted: /^(authorization|content-type|upgrade|x-custom)/,
  });
  await createPod(t, { containers: [{ name: 'main', image: 'app', ports: [{ containerPort: backend.port }] }] });
  succeeded(await t.quietly.patch(podPath(t, '/status'), 'merge', { status: { podIP: address, podIPs: [{ ip: address }] } }));
  await backendService(t, { clusterIP: 'None', ports: [{ name: 'web', port: 80, targetPort: backend.port }] });
  if (isLoopback) return backend;
  const subset = {
    addresses: [{ ip: address, targetRef: { kind: 'Pod', namespace: t.ns, name: 'one' } }],
    ports: [{ name: 'web', port: backend.port }],
  };
  succeeded(await t.quietly.post(`/api/v1/namespaces/${t.ns}/endpoints`, { metadata: { name: 'backend' }, subsets: [subset] }));
  return backend;
}
