import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { unwrap } from '../../src/model/codec/envelope.ts';
import { decodeProtobuf } from '../../src/model/codec/protobuf.ts';
import { parseYaml } from '../../src/model/codec/yaml.ts';
import { builtinSchema } from '../../src/model/schema/builtin.ts';
import { useServer } from '../support/server.ts';
import { configMaps, outcome, pod, pods } from './objects.ts';

const PROTOBUF = 'application/vnd.kubernetes.protobuf';
const shownAs = (kind) => ({ accept: `application/json;as=${kind};g=meta.k8s.io;v=v1` });

const api = useServer();

function fromProtobuf(bytes) {
  const { apiVersion, kind, message } = unwrap(bytes);
  return { apiVersion, kind, ...decodeProtobuf(builtinSchema(apiVersion, kind), message) };
}

test('an object and a list say the same in JSON, indented JSON, YAML and protobuf', async () => {
  const ns = await api.namespace();
  for (const name of 'ab') await api.post(pods(ns), pod(name, {}, { annotations: { text: 'naïve <b> "1"\n' } }));
  for (const path of [pods(ns, 'a'), pods(ns)]) {
    const { body } = await api.get(path);
    expect(JSON.parse((await api.get(`${path}?pretty=true`)).bytes)).toEqual(body);
    expect(parseYaml((await api.get(path, { accept: 'application/yaml' })).bytes)).toEqual(body);
    expect(fromProtobuf((await api.get(path, { accept: PROTOBUF })).bytes)).toEqual(body);
  }
});

test('a body may be protobuf or YAML', async () => {
  const ns = await api.namespace();
  const yaml = '\ufeffmetadata:\r\n  name: a\r\n\r\ndata: {key: "1"}\r\n';
  const { bytes } = await api.post(configMaps(ns), yaml, { 'content-type': 'application/yaml', accept: PROTOBUF });
  expect((await api.put(configMaps(ns, 'a'), bytes, { 'content-type': PROTOBUF })).body.data).toEqual({ key: '1' });
});

test('a 64-bit integer stays exact', async () => {
  const ns = await api.namespace();
  const body = JSON.stringify(pod('a', { terminationGracePeriodSeconds: 0 })).replace(':0', ':9007199254740993');
  await api.post(pods(ns), body);
  expect(String((await api.get(pods(ns, 'a'))).bytes)).toContain('"terminationGracePeriodSeconds":9007199254740993');
});

test('a list can be shown as a table or as metadata alone', async () => {
  const ns = await api.namespace();
  await api.post(configMaps(ns), { metadata: { name: 'a' }, data: { key: '1' } });
  const { body: table } = await api.get(configMaps(ns), shownAs('Table'));
  expect(table.columnDefinitions.map(({ name }) => name)).toEqual(['Name', 'Data', 'Age']);
  expect(table.rows).toMatchObject([{ cells: ['a', 1, expect.any(String)], object: { kind: 'PartialObjectMetadata' } }]);
  const { body: partial } = await api.get(configMaps(ns), shownAs('PartialObjectMetadataList'));
  expect(partial.items.map(Object.keys)).toEqual([['kind', 'apiVersion', 'metadata']]);
});

test('a long list is compressed for a client that asks', async () => {
  const ns = await api.namespace();
  for (const name of 'abcd') await api.post(configMaps(ns), { metadata: { name }, data: { key: name.repeat(200_000) } });
  const { headers, bytes } = await api.get(configMaps(ns), { 'accept-encoding': 'gzip' });
  expect(headers['content-encoding']).toBe('gzip');
  expect(JSON.parse(gunzipSync(bytes))).toEqual((await api.get(configMaps(ns))).body);
});

test('an unknown media type is refused before anything is written', async () => {
  const ns = await api.namespace();
  const body = { metadata: { name: 'a' } };
  expect((await api.post(configMaps(ns), body, { accept: 'text/html' })).body).toMatchObject({ code: 406, details: {} });
  expect((await api.post(configMaps(ns), body, shownAs('Nothing'))).body).not.toHaveProperty('details');
  expect(outcome(await api.post(configMaps(ns), body, { 'content-type': 'text/plain' }))).toBe('415 UnsupportedMediaType');
  expect((await api.get(configMaps(ns, 'a'))).status).toBe(404);
});
