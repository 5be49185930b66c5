// What a server says about itself: discovery, version, OpenAPI and health.
import { accept, configMaps, must, only, statusOnly } from './_objects.mjs';
import { field, PROTOBUF, repeated, unwrap } from './_wire.mjs';

export const concurrency = 2;

const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
const OPENAPI_V2_PROTOBUF = 'application/com.github.proto-openapi.spec.v2@v1.0+protobuf';
const META = 'io.k8s.apimachinery.pkg.apis.meta.v1';

const keyedBy = (key, list) => Object.fromEntries(list.map((item) => [item[key], item]));
const read = (t, path) => must(t.quietly.get(path));
const sortedVerbs = ({ verbs, ...rest }) => ({ ...rest, verbs: verbs.toSorted() });
const resourceList = { pick: ({ resources, ...rest }) => ({ ...rest, resources: keyedBy('name', resources.map(sortedVerbs)) }) };
const aggregatedResource = ({ subresources = [], ...rest }) => ({
  ...sortedVerbs(rest),
  subresources: keyedBy('subresource', subresources.map(sortedVerbs)),
});
const aggregatedVersion = ({ resources, ...rest }) => ({
  ...rest,
  resources: keyedBy('resource', resources.map(aggregatedResource)),
});
const aggregatedGroup = ({ versions, ...rest }) => ({ ...rest, versions: versions.map(aggregatedVersion) });

/** A schema without its prose. A property that is itself named "description" holds an object, and stays. */
const structure = (schema) =>
  JSON.parse(JSON.stringify(schema, (key, value) => (key === 'description' && typeof value === 'string' ? undefined : value)));
const schemasNamed = (schemas, names) => Object.fromEntries(names.map((name) => [name, structure(schemas[name] ?? null)]));

/** What kubectl reads from a path: per method, the kind, the action, the query parameters and the body types. */
function operations(document, path) {
  const resolve = (parameter) => (parameter.$ref ? document.parameters[parameter.$ref.split('/').at(-1)] : parameter);
  const methods = Object.entries(document.paths[path]).filter(([method]) => method !== 'parameters');
  return Object.fromEntries(
    methods.map(([method, operation]) => [
      method,
      {
        id: operation.operationId,
        action: operation['x-kubernetes-action'],
        kind: operation['x-kubernetes-group-version-kind'],
        parameters: (operation.parameters ?? []).map((parameter) => resolve(parameter).name).sort(),
        bodies: (operation.consumes ?? Object.keys(operation.requestBody?.content ?? {})).toSorted(),
        statuses: Object.keys(operation.responses),
      },
    ]),
  );
}

/** It retries because the documents of a server that has just started may still change. */
async function revalidate(t, path, send) {
  const seen = await t.eventually('a 304 for the present ETag', async () => {
    const { etag } = (await t.quietly.get(path, { send })).headers;
    const { status, bytes } = await t.quietly.get(path, { send: { ...send, 'if-none-match': etag } });
    return status === 304 && { isQuoted: /^".+"$/.test(etag), length: bytes.length };
  });
  t.record('the ETag and the body of the 304', seen);
  await t.get(path, { send: { ...send, 'if-none-match': '"other"' }, ...statusOnly });
}

export default {
  async '/api names the core version and /apis the groups in order of priority'(t) {
    await t.get('/api', only('kind', 'versions', 'serverAddressByClientCIDRs.0.clientCIDR'));
    await t.get('/apis');
    await t.get('/apis/', only('kind'));
  },

  async 'a group lists its versions and prefers one'(t) {
    for (const group of ['apps', 'autoscaling', 'apiextensions.k8s.io', 'apiregistration.k8s.io', 'batch/'])
      await t.get(`/apis/${group}`);
  },

  async 'the core group lists its resources and subresources'(t) {
    await t.get('/api/v1', resourceList);
  },

  async 'the workload groups list their resources and subresources'(t) {
    for (const group of ['apps/v1', 'batch/v1', 'autoscaling/v1', 'autoscaling/v2', 'policy/v1']) {
      await t.get(`/apis/${group}`, resourceList);
    }
  },

  async 'the access groups list their resources and subresources'(t) {
    for (const group of ['authentication', 'authorization', 'rbac.authorization', 'certificates']) {
      await t.get(`/apis/${group}.k8s.io/v1`, resourceList);
    }
  },

  async 'groups and versions that are not served are not found'(t) {
    for (const path of [
      '/api/v2',
      '/apis/example.com',
      '/apis/extensions',
      '/apis/apps/v1beta1',
      '/apis/batch/v1beta1',
      '/nothing',
    ]) {
      await t.get(path);
    }
  },

  async 'discovery is read-only, and speaks YAML and protobuf'(t) {
    await t.post('/apis/apps/v1', {});
    await t.get('/apis/apps', accept('application/yaml'));
    await t.get(
      '/apis/apps/v1',
      accept(PROTOBUF, { pick: (_body, { bytes }) => [unwrap(bytes).type, `${field(unwrap(bytes).raw, 1)}`] }),
    );
  },

  async 'aggregated discovery describes the core group in one reply'(t) {
    await t.get('/api', accept(AGGREGATED, { pick: ({ items, ...rest }) => ({ ...rest, items: items.map(aggregatedGroup) }) }));
  },

  async 'aggregated discovery describes the named groups in order of priority'(t) {
    const pick = ({ items }) =>
      items.map(({ metadata, versions }) => [metadata.name, ...versions.map((entry) => `${entry.version} ${entry.freshness}`)]);
    const { body } = await t.get('/apis', accept(AGGREGATED, { pick }));
    for (const name of ['apps', 'autoscaling'])
      t.record(name, aggregatedGroup(body.items.find(({ metadata }) => metadata.name === name)));
  },

  async 'aggregated discovery is negotiated, with the legacy form as the fallback'(t) {
    const unknown = AGGREGATED.replace('v=v2', 'v=v9');
    for (const offer of [`${AGGREGATED},application/json`, `${unknown},${AGGREGATED}`, `${unknown},application/json`]) {
      await t.get('/apis', accept(offer, only('kind')));
    }
    await t.get('/apis/apps', accept(`${AGGREGATED},application/json`, only('kind')));
  },

  async 'aggregated discovery is revalidated by ETag'(t) {
    await revalidate(t, '/apis', { accept: AGGREGATED });
  },

  async '/version names the release'(t) {
    const pick = (body) => ({
      ...only('major', 'minor', 'emulationMajor', 'emulationMinor').pick(body),
      release: body.gitVersion.match(/^v\d+\.\d+\./)?.[0],
    });
    await t.get('/version', { pick });
    await t.as({}).get('/version/', { pick });
  },

  async 'the root lists the paths below it'(t) {
    const wanted = [
      '/api',
      '/api/v1',
      '/apis',
      '/apis/apps',
      '/apis/apps/v1',
      '/healthz',
      '/livez',
      '/readyz',
      '/openapi/v2',
      '/openapi/v3',
      '/version',
    ];
    await t.get('/', { pick: ({ paths }) => wanted.filter((path) => paths.includes(path)) });
  },

  async 'OpenAPI v2 defines kinds, their merge keys and the special scalars'(t) {
    const { body } = await t.get('/openapi/v2', only('swagger', 'info.title'));
    const scalars = [
      'io.k8s.apimachinery.pkg.api.resource.Quantity',
      'io.k8s.apimachinery.pkg.util.intstr.IntOrString',
      `${META}.Time`,
    ];
    const kinds = [
      'io.k8s.api.apps.v1.Deployment',
      'io.k8s.api.core.v1.Container',
      'io.k8s.api.core.v1.Secret',
      `${META}.ObjectMeta`,
    ];
    t.record('definitions', schemasNamed(body.definitions, [...scalars, ...kinds]));
  },

  async 'OpenAPI v2 describes the operations of each path'(t) {
    const document = await read(t, '/openapi/v2');
    for (const path of ['configmaps', 'configmaps/{name}'])
      t.record(path, operations(document, `/api/v1/namespaces/{namespace}/${path}`));
  },

  async 'OpenAPI v2 is served as protobuf and revalidated by ETag'(t) {
    const pick = (_body, { bytes }) => ({
      swagger: `${field(bytes, 1)}`,
      definesPod: repeated(field(bytes, 9), 1).some((entry) => `${field(entry, 1)}` === 'io.k8s.api.core.v1.Pod'),
    });
    await t.get('/openapi/v2', accept(OPENAPI_V2_PROTOBUF, { pick }));
    await revalidate(t, '/openapi/v2', { accept: OPENAPI_V2_PROTOBUF });
  },

  async 'the OpenAPI v3 index links to a document per group version'(t) {
    const paths = await t.eventually('the extension groups are indexed', async () => {
      const index = JSON.parse((await t.quietly.get('/openapi/v3')).bytes).paths;
      return index['apis/apiextensions.k8s.io/v1'] && index['apis/apiregistration.k8s.io/v1'] && index;
    });
    t.record(
      'group versions',
      Object.keys(paths)
        .filter((path) => /^api.*\/v\d/.test(path))
        .sort(),
    );
    const link = paths['apis/apps/v1'].serverRelativeURL;
    t.record('link', link.replace(/=\w+$/, '=<hash>'));
    await t.get(link, { headers: ['cache-control'], ...only('openapi', 'info.title') });
    const stale = await t.quietly.get('/openapi/v3/apis/apps/v1?hash=STALE');
    t.record('a stale hash redirects', [stale.status, stale.headers.location === link]);
    t.record('an unknown group', (await t.quietly.get('/openapi/v3/apis/example.com/v1')).status);
  },

  async 'OpenAPI v3 schemas carry defaults, enums and list types'(t) {
    const { components } = await read(t, '/openapi/v3/apis/apps/v1');
    const names = ['apps.v1.DeploymentSpec', 'apps.v1.DeploymentStrategy', 'core.v1.ContainerPort', 'core.v1.PodSpec'].map(
      (name) => `io.k8s.api.${name}`,
    );
    t.record(
      'schemas',
      schemasNamed(components.schemas, [...names, 'io.k8s.apimachinery.pkg.util.intstr.IntOrString', `${META}.LabelSelector`]),
    );
  },

  async 'an OpenAPI v3 document holds its own paths and every schema they need'(t) {
    const document = await read(t, '/openapi/v3/apis/coordination.k8s.io/v1');
    t.record('paths', Object.keys(document.paths).sort());
    t.record('schemas', Object.keys(document.components.schemas).sort());
    t.record('operations', operations(document, '/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases/{name}'));
  },

  async 'the health endpoints answer "ok" to anyone'(t) {
    const pick = (text) =>
      text
        .trim()
        .split('\n')
        .slice(0, -1)
        .every((line) => /^\[\+\]\S+ ok$/.test(line));
    for (const path of ['/healthz', '/livez', '/readyz']) {
      await t.as({}).get(path);
      await t.get(`${path}?verbose`, { pick, says: ['check passed'] });
    }
    await t.get('/readyz?exclude=etcd');
    await t.get('/livez/no-such-check');
  },

  async 'every reply has an Audit-Id, and a given one is echoed'(t) {
    const options = { headers: ['cache-control'], ...statusOnly };
    const replies = [
      await t.get(configMaps(t), options),
      await t.get(configMaps(t, 'absent'), options),
      await t.as({}).get(configMaps(t), options),
    ];
    t.record(
      'ids',
      replies.map(({ headers }) => headers['audit-id']),
    );
    t.record('distinct ids', new Set(replies.map(({ headers }) => headers['audit-id'])).size);
    await t.get(configMaps(t), { send: { 'audit-id': 'chosen-by-the-client' }, headers: ['audit-id'], ...statusOnly });
  },
};
