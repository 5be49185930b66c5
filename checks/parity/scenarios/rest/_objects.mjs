// Paths, sample objects and small reducers for the cases about generic API machinery.
const inNamespace = (prefix, resource) => (t, name) => `${prefix}/namespaces/${t.ns}/${resource}${name ? `/${name}` : ''}`;

export const configMaps = inNamespace('/api/v1', 'configmaps');
export const endpoints = inNamespace('/api/v1', 'endpoints');
export const events = inNamespace('/api/v1', 'events');
export const pods = inNamespace('/api/v1', 'pods');
export const quotas = inNamespace('/api/v1', 'resourcequotas');
export const replicationControllers = inNamespace('/api/v1', 'replicationcontrollers');
export const secrets = inNamespace('/api/v1', 'secrets');
export const serviceAccounts = inNamespace('/api/v1', 'serviceaccounts');
export const services = inNamespace('/api/v1', 'services');
export const deployments = inNamespace('/apis/apps/v1', 'deployments');
export const replicaSets = inNamespace('/apis/apps/v1', 'replicasets');
export const jobs = inNamespace('/apis/batch/v1', 'jobs');
export const leases = inNamespace('/apis/coordination.k8s.io/v1', 'leases');
export const budgets = inNamespace('/apis/policy/v1', 'poddisruptionbudgets');
export const roles = inNamespace('/apis/rbac.authorization.k8s.io/v1', 'roles');
export const clusterRoles = '/apis/rbac.authorization.k8s.io/v1/clusterroles';
export const nodes = '/api/v1/nodes';

export const OTHER_UID = '11111111-2222-4333-8444-555555555555';
export const PAST = '2001-02-03T04:05:06Z';

export const object = (apiVersion, kind, name, rest, metadata) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...rest,
});
export const configMap = (name, data = { a: '1' }, metadata) => object('v1', 'ConfigMap', name, { data }, metadata);
export const lease = (name, spec = { holderIdentity: 'a' }, metadata) =>
  object('coordination.k8s.io/v1', 'Lease', name, { spec }, metadata);
export const service = (name, spec, metadata) =>
  object('v1', 'Service', name, { spec: { clusterIP: 'None', ports: [{ name: 'web', port: 80 }], ...spec } }, metadata);
export const container = (name, rest) => ({ name, image: `${name}:1`, ...rest });
export const pod = (name, spec, metadata) =>
  object(
    'v1',
    'Pod',
    name,
    { spec: { automountServiceAccountToken: false, containers: [container('main')], ...spec } },
    metadata,
  );
export const template = (spec) => ({ metadata: { labels: { app: 'web' } }, spec: { containers: [container('main')], ...spec } });
export const workload = (kind, name, podSpec, spec) =>
  object('apps/v1', kind, name, { spec: { selector: { matchLabels: { app: 'web' } }, template: template(podSpec), ...spec } });
export const deployment = (name, podSpec, spec) => workload('Deployment', name, podSpec, spec);
export const owner = (name, rest) => ({ apiVersion: 'v1', kind: 'ConfigMap', name, uid: `uid-of-${name}`, ...rest });

export const query = (parameters) => `?${new URLSearchParams(parameters)}`;
export const accept = (type, options) => ({ ...options, send: { accept: type } });
export const sending = (type, options) => ({ ...options, send: { 'content-type': type } });
export const version = (body) => body.metadata.resourceVersion;

/** Reply options that record only the given dotted paths of the body. */
export const only = (...paths) => ({
  pick: (body) => Object.fromEntries(paths.map((path) => [path, path.split('.').reduce((node, key) => node?.[key], body)])),
});
export const statusOnly = { pick: () => 'succeeded' };
export const names = { pick: (list) => list.items.map((item) => item.metadata.name) };

/** The body of a reply that a case depends on; a failure ends the case. */
export async function must(request) {
  const { status, body } = await request;
  if (status >= 300) throw new Error(`set-up was refused with ${status}: ${body.message ?? body}`);
  return body;
}

/** Creates objects without recording, and returns the last as stored. */
export async function seed(t, path, ...objects) {
  let stored;
  for (const body of objects) stored = await must(t.quietly.post(path, body));
  return stored;
}

export const presentVersion = async (t, path) => version(await must(t.quietly.get(path)));

/** Waits until even the reads that may be stale include the write that returned `written`. */
export const catchUp = (t, path, written) =>
  must(t.quietly.get(path + query({ resourceVersion: version(written), resourceVersionMatch: 'NotOlderThan' })));

/** Records only that a request fails, where the reference's status depends on how it is configured. */
export const refused = async (t, what, request) => t.record(`${what} is refused`, (await request).status >= 400);

/** The next `count` watch events, without periodic bookmarks; it stops early at 'closed' or 'silent'. */
export async function take(watch, count) {
  const taken = [];
  while (taken.length < count && typeof taken.at(-1) !== 'string') {
    const event = await watch.next(10_000);
    if (event.type !== 'BOOKMARK' || event.object.metadata.annotations) taken.push(event);
  }
  return taken;
}

export const brief = (taken) =>
  taken.map((event) => (event.type ? `${event.type} ${event.object.metadata.name ?? ''}`.trim() : event));
