// What is authorized is what is served.
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { authorizer } from '../../src/access/authz/index.ts';
import { ApiError } from '../../src/base/errors.ts';
import { admissionChain } from '../../src/features/admission/chain.ts';
import { holderOf, pod, rule } from '../access/support.ts';
import { CONFIG_MAPS } from '../support/paths.ts';
import { useServer } from '../support/server.ts';

const api = useServer();
const guarded = useServer();
const asked = [];
const admitted = [];
const STOPPED = 418;

/** Every object says where it lives, so that a reply shows which were read. */
const labelled = (resource, namespace, name, rest = {}) => ({
  ...rest,
  metadata: { name, labels: { at: `${resource}_${namespace}_${name}_x` } },
});

beforeAll(async () => {
  const versions = [
    { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } }, subresources: { status: {} } },
  ];
  await api.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: 'boats.example.test' },
    spec: { group: 'example.test', scope: 'Namespaced', names: { plural: 'boats', kind: 'Boat' }, versions },
  });
  for (const name of ['a', 'b']) {
    await api.post('/api/v1/namespaces', labelled('namespaces', name, name));
    await api.post(`/api/v1/namespaces/${name}/serviceaccounts`, { metadata: { name: 'default' } });
    await api.post('/api/v1/nodes', labelled('nodes', '', name));
  }
  for (const [namespace, name] of ['aa', 'ab', 'ba']) {
    await api.post(`/api/v1/namespaces/${namespace}/pods`, labelled('pods', namespace, name, pod(name)));
    const boat = labelled('boats', namespace, name, { apiVersion: 'example.test/v1', kind: 'Boat' });
    expect((await api.post(`/apis/example.test/v1/namespaces/${namespace}/boats`, boat)).status).toBe(201);
  }
  const allow = (access) => asked.push(access) && { verdict: 'allow', reason: '' };
  api.core.use(authorizer).authorizers = [{ authorize: allow }];
  // Each write and each connection is stopped here, so nothing changes and nothing is dialled.
  api.core.use(admissionChain).append('Witness', {
    resources: ['pods', 'nodes', 'namespaces', 'boats.example.test'],
    mutate(request) {
      if (request.caller.user.name !== 'traveller') return;
      admitted.push(request);
      throw new ApiError(STOPPED, 'Stopped', 'seen');
    },
  });
});

const segments = (...choices) => fc.constantFrom(...choices);
const NAME = segments('/a', '/a', '/b', '/b', '', '', '/', '/%61', '/a%2Fproxy', '/..', '/watch', '/status', '/namespaces');
const paths = fc
  .tuple(
    segments('/api/v1', '/api/v1', '/api/v1', '/apis/example.test/v1', '/apis//v1', '//api/v1'),
    segments('', '', '', '', '/watch', '/proxy', '/w%61tch', '/'),
    segments('', '/namespaces/a', '/namespaces/a', '/namespaces/b', '/namespaces/'),
    segments('/pods', '/pods', '/pods', '/nodes', '/boats', '/namespaces', ''),
    NAME,
    segments('', '', '', '/status', '/proxy', '/proxy/x', '/proxy/../..', '/exec', '/finalize', '/', '//proxy'),
  )
  .map((parts) => parts.join(''));
const queries = fc.array(
  segments(
    ...['watch=1', 'watch=false', 'watch', 'w%61tch=1', 'watch=1;x', 'fieldSelector=', 'fieldSelector=metadata.name=a'],
    ...[
      'fieldSelector=metadata.name!=a',
      'fieldSelector=metadata.name==b,metadata.namespace=b',
      'fieldSelector=metadata.name=a;',
    ],
  ),
  { maxLength: 2 },
);
const methods = segments('GET', 'GET', 'GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS', 'WATCH', 'get');

const VERB_OF_METHOD = { GET: 'get', HEAD: 'get', POST: 'create', PUT: 'update', PATCH: 'patch', DELETE: 'delete' };
const OPERATION_OF_VERB = { create: 'CREATE', update: 'UPDATE', patch: 'UPDATE', delete: 'DELETE', deletecollection: 'DELETE' };

/** The status and the start of the body. Of a watch, that is its first events. */
async function send(client, method, target) {
  const boat = target.includes('/boats') && { apiVersion: 'example.test/v1', kind: 'Boat' };
  const body = ['POST', 'PUT', 'PATCH'].includes(method) ? { ...boat, metadata: { name: 'a' } } : undefined;
  const headers = method === 'PATCH' ? { 'content-type': 'application/merge-patch+json' } : {};
  const { stream, response } = client.open(method, target, { body, headers });
  const chunks = [];
  const ended = new Promise((resolve) => stream.on('data', (chunk) => chunks.push(chunk)).on('close', resolve));
  const reply = await response;
  if (reply['content-length'] === undefined) await Promise.race([ended, api.get('/livez')]);
  else await ended;
  stream.close();
  return { status: reply[':status'], text: Buffer.concat(chunks).toString() };
}

test('for any method, path and query, the attributes that were authorized are those of the handler that ran', async () => {
  const client = api.as({ user: 'traveller' });
  const reached = new Set();
  const property = fc.asyncProperty(methods, paths, queries, async (method, path, query) => {
    asked.length = 0;
    admitted.length = 0;
    const { status, text } = await send(client, method, `${path}?${query.join('&')}`);
    if (status !== STOPPED && status >= 300) return admitted.length === 0;
    const [{ isResource, verb, resource, subresource, namespace, name }] = asked;
    if (!isResource) return !text.includes('"at":');
    const read = [...text.matchAll(/"at":"([a-z]+)_(\w?)_(\w)_x"/g)].map(([, ...place]) => place);
    const touched = admitted.map((request) => [request.resource.resource, request.namespace || request.name, request.name]);
    for (const [itsResource, itsNamespace, itsName] of [...read, ...touched]) {
      expect(itsResource).toBe(resource);
      expect(['', itsNamespace]).toContain(namespace);
      expect(['', itsName]).toContain(name);
    }
    for (const request of admitted) {
      expect(request.subresource ?? '').toBe(subresource);
      if (request.operation === 'CONNECT') expect(verb).toBe(VERB_OF_METHOD[method] ?? '');
      else expect(request.operation).toBe(OPERATION_OF_VERB[verb]);
      reached.add(request.operation);
    }
    if (read.length === 0) return;
    expect(verb).toBe(text.startsWith('{"type":') ? 'watch' : /^\{[^{]*"(kind":"\w+List"|items":)/.test(text) ? 'list' : 'get');
    reached.add(verb);
  });
  await fc.assert(property, { seed: 13, numRuns: 4000 });
  expect([...reached].sort()).toEqual(['CONNECT', 'CREATE', 'DELETE', 'UPDATE', 'get', 'list', 'watch']);
});

test.each(['GET', 'POST', 'DELETE'])('the right to watch opens no proxy to %s', async (method) => {
  const watcher = await holderOf(guarded, '', [rule('watch', '*')]);
  for (const path of ['namespaces/default/pods/web/proxy/x', 'namespaces/default/services/web/proxy', 'nodes/one/proxy/pods']) {
    const { status, body } = await watcher.request(method, `/api/v1/watch/${path}`);
    expect([status, body.details]).toEqual([404, {}]);
  }
});

test('a parameter that Go cannot read is passed over, unless a write would then do more', async () => {
  await guarded.post(CONFIG_MAPS, { metadata: { name: 'kept' } });
  for (const query of ['labelSelector=a;limit=1', 'labelSelector=a%3D1%']) {
    expect((await guarded.get(`${CONFIG_MAPS}?${query}`)).body.items).toHaveLength(1);
    expect((await guarded.delete(`${CONFIG_MAPS}?${query}`)).status).toBe(400);
  }
  expect((await guarded.post(`${CONFIG_MAPS}?a=b;dryRun=All`, { metadata: { name: 'new' } })).status).toBe(400);
  expect((await guarded.get(CONFIG_MAPS)).body.items).toHaveLength(1);
  expect((await guarded.post(`${CONFIG_MAPS}?fieldManager=a;b`, { metadata: { name: 'new' } })).status).toBe(201);
});

test('a broken escape in a path is refused', async () => {
  expect((await guarded.get('/version/%zz')).status).toBe(400);
});

test.each([
  '//api/v1/pods',
  '/apis//v1/pods',
  '/api/v1/namespaces/default/nodes',
  '/api/v1/namespaces/default/namespaces/default',
])('%s is not served', async (path) => {
  expect((await guarded.get(path)).status).toBe(404);
});
