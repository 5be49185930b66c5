// What a newer kube-apiserver stored in a shared etcd, when this server writes the object again.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { encodeEnveloped } from '../../src/model/codec/envelope.ts';
import { builtinSchema } from '../../src/model/schema/builtin.ts';
import { hasEtcd, startEtcd } from '../support/etcd.ts';
import { launch } from '../support/server.ts';

/** The schema with a string `future`, numbered 99, in the type at the path. */
function withFuture(schema, [name, ...rest]: string[]) {
  if (schema.type === 'list') return { ...schema, items: withFuture(schema.items, [name, ...rest]) };
  const future = {
    name: 'future',
    schema: { type: 'string' },
    presence: 'optional',
    isPointer: true,
    protobuf: { numbers: [99] },
  };
  const field = name ? { ...schema.fields.get(name), schema: withFuture(schema.fields.get(name).schema, rest) } : future;
  return { ...schema, fields: new Map([...schema.fields, [field.name, field]]) };
}

describe.skipIf(!hasEtcd)('on etcd', () => {
  let [etcd, api] = [];
  beforeAll(async () => {
    etcd = await startEtcd();
    api = await launch({ flags: { 'etcd-servers': etcd.urls, 'emulated-version': ['1.34'] } });
  }, 30_000);
  afterAll(async () => {
    await api?.stop();
    await etcd?.stop();
  });

  async function call(method, key, value?) {
    const body = JSON.stringify({ key: btoa(`/registry/${key}`), value: value?.toString('base64') });
    return (await fetch(`${etcd.urls[0]}/v3/kv/${method}`, { method: 'POST', body })).json();
  }
  const stored = async (key) => atob((await call('range', key)).kvs[0].value);
  const label = { metadata: { labels: { a: 'b' } } };

  /** Stores a PodTemplate as the newer server would. */
  async function storedByNewer(name, schema, change) {
    const path = '/api/v1/namespaces/default/podtemplates';
    const { body } = await api.post(path, {
      metadata: { name },
      template: { spec: { containers: [{ name: 'app', image: 'a:1' }] } },
    });
    change(body.template.spec);
    body.metadata.resourceVersion = undefined;
    await call('put', `podtemplates/default/${name}`, encodeEnveloped('v1', 'PodTemplate', schema, body));
    await api.get(`${path}/${name}`);
    return {
      patch: (patch) => api.patch(`${path}/${name}`, 'strategic', patch),
      bytes: () => stored(`podtemplates/default/${name}`),
    };
  }
  const template = builtinSchema('v1', 'PodTemplate', 34);
  const newImage = { template: { spec: { containers: [{ name: 'app', image: 'a:2' }] } } };

  test('an unknown field outlasts each write, and is not served', async () => {
    const object = await storedByNewer('kept', withFuture(template, ['template', 'spec']), (spec) => {
      spec.future = 'precious';
    });
    for (const patch of [label, newImage]) {
      const reply = await object.patch(patch);
      expect([reply.status, reply.bytes.includes('precious')]).toEqual([200, false]);
      expect((await object.bytes()).match(/precious/g)).toHaveLength(1);
    }
  });

  test('an item that has one is kept whole, and cannot be changed', async () => {
    const object = await storedByNewer('item', withFuture(template, ['template', 'spec', 'containers']), (spec) => {
      spec.containers[0].future = 'precious';
    });
    expect((await object.patch(label)).status).toBe(200);
    expect((await object.patch(newImage)).body).toMatchObject({ code: 500, message: expect.stringContaining('a newer server') });
    expect(await object.bytes()).toMatch(/a:1.*precious/s);
  });

  test('one of a later release that we know is lost only with a warning', async () => {
    const object = await storedByNewer('later', builtinSchema('v1', 'PodTemplate', 37), (spec) => {
      spec.containers[0].volumeMounts = [{ name: 'v', mountPath: '/v', bindMountOptions: ['precious'] }];
      spec.volumes = [{ name: 'v', emptyDir: {} }];
    });
    expect((await object.patch(label)).headers.warning).toBeUndefined();
    expect(await object.bytes()).toContain('precious');
    expect((await object.patch(newImage)).headers.warning).toMatch(/fields that 1.34 lacks/);
  });

  test('a kind that is stored as JSON is not written over one', async () => {
    const [key, path] = ['apiregistration.k8s.io/apiservices/v1.example.com', '/apis/apiregistration.k8s.io/v1/apiservices'];
    const spec = { group: 'example.com', version: 'v1', groupPriorityMinimum: 1, versionPriority: 1 };
    const { body: json } = await api.post(path, { metadata: { name: 'v1.example.com' }, spec });
    await call('put', key, Buffer.from(JSON.stringify(json)));
    await api.get(`${path}/v1.example.com`);
    expect((await api.patch(`${path}/v1.example.com`, 'merge', { spec: { versionPriority: 2 } })).status).toBe(200);
    await call('put', key, Buffer.from(JSON.stringify({ ...json, spec: { ...json.spec, future: 'precious' } })));
    await api.get(`${path}/v1.example.com`);
    expect((await api.patch(`${path}/v1.example.com`, 'merge', label)).status).toBe(500);
    expect(await stored(key)).toContain('precious');
  });
});
