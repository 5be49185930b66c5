import { gunzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { Reader } from '../../../src/model/codec/protobuf/reader.ts';
import { useServer } from '../../support/server.ts';

const api = useServer();
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const get = (path, headers) => api.request('GET', path, { headers });
const linkTo = async (path) => JSON.parse((await api.get('/openapi/v3')).bytes).paths[path]?.serverRelativeURL;

/** The occurrences of one field in a message that holds only strings and messages. */
function fields(message, number) {
  const found = [];
  for (const reader = new Reader(message); reader.hasMore(); ) {
    const [tag, bytes] = [reader.unsigned(), reader.bytes()];
    if (tag >>> 3 === number) found.push(bytes);
  }
  return found;
}

function danglingReferences(document) {
  const references = new Set(JSON.stringify(document).match(/(?<="\$ref":"#\/)[^"]+/g));
  return [...references].filter((reference) => !reference.split('/').reduce((at, step) => at?.[step], document));
}

test('v2 has the definitions and operations that kubectl reads', async () => {
  const { body } = await api.get('/openapi/v2');
  expect(body.definitions['io.k8s.api.core.v1.PodSpec'].properties.containers).toMatchObject({
    description: expect.stringContaining('containers'),
    'x-kubernetes-patch-merge-key': 'name',
    'x-kubernetes-patch-strategy': 'merge',
  });
  expect(body.paths['/apis/apps/v1/namespaces/{namespace}/deployments/{name}'].patch).toMatchObject({
    operationId: 'patchAppsV1NamespacedDeployment',
    'x-kubernetes-group-version-kind': { group: 'apps', version: 'v1', kind: 'Deployment' },
    parameters: expect.arrayContaining([expect.objectContaining({ name: 'fieldValidation' })]),
  });
  expect(danglingReferences(body)).toEqual([]);
});

test('v2 is the same as protobuf and compressed, and is revalidated by ETag', async () => {
  const json = await api.get('/openapi/v2');
  const { bytes } = await get('/openapi/v2', { accept: 'application/com.github.proto-openapi.spec.v2@v1.0+protobuf' });
  const names = fields(fields(bytes, 9)[0], 1).map((entry) => `${fields(entry, 1)}`);
  expect(names).toEqual(Object.keys(json.body.definitions));
  expect(gunzipSync((await get('/openapi/v2', { 'accept-encoding': 'gzip' })).bytes).equals(json.bytes)).toBe(true);
  expect((await get('/openapi/v2', { 'if-none-match': json.headers.etag })).status).toBe(304);
  expect((await get('/openapi/v2', { accept: 'text/html' })).status).toBe(406);
});

test('a v3 document stands alone, and its link can be cached for good', async () => {
  const link = await linkTo('apis/apps/v1');
  const { body, headers } = await api.get(link);
  expect(headers['cache-control']).toBe('public, immutable');
  expect(body.components.schemas['io.k8s.api.core.v1.ContainerPort'].properties.protocol).toMatchObject({
    default: 'TCP',
    enum: ['SCTP', 'TCP', 'UDP'],
  });
  expect(danglingReferences(body)).toEqual([]);
  expect(await api.get('/openapi/v3/apis/apps/v1?hash=OLD')).toMatchObject({ status: 301, headers: { location: link } });
  expect((await api.get('/openapi/v3/apis/apps/v9')).status).toBe(404);
});

test('a custom kind is published whole in v3 and loosened in v2, and follows its definition', async () => {
  const properties = { maybe: { type: 'string', nullable: true, default: 'x' }, port: { 'x-kubernetes-int-or-string': true } };
  const openAPIV3Schema = { type: 'object', properties: { spec: { type: 'object', required: ['maybe', 'port'], properties } } };
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }];
  const spec = { group: 'example.com', scope: 'Cluster', names: { plural: 'widgets', kind: 'Widget' }, versions };
  await api.post(CRDS, { metadata: { name: 'widgets.example.com' }, spec });
  const link = await vi.waitUntil(() => linkTo('apis/example.com/v1'));

  const v3 = (await api.get(link)).body;
  expect(v3.components.schemas['com.example.v1.Widget'].properties.spec.properties).toEqual({
    maybe: properties.maybe,
    port: { ...properties.port, anyOf: [{ type: 'integer' }, { type: 'string' }] },
  });
  expect(danglingReferences(v3)).toEqual([]);
  const inV2 = async () => (await api.get('/openapi/v2')).body.definitions['com.example.v1.Widget'];
  expect((await inV2()).properties.spec).toEqual({
    type: 'object',
    required: ['port'],
    properties: { ...properties, maybe: {} },
  });

  const describe = [{ op: 'add', path: '/spec/versions/0/schema/openAPIV3Schema/description', value: 'New.' }];
  await api.patch(`${CRDS}/widgets.example.com`, 'json', describe);
  await vi.waitUntil(async () => (await linkTo('apis/example.com/v1')) !== link);
  expect((await inV2()).description).toBe('New.');
});
