// Whole servers that share an etcd.
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { hasEtcd, startEtcd } from '../support/etcd.ts';
import { launch } from '../support/server.ts';

const PATIENCE_MS = 30_000;

describe.skipIf(!hasEtcd)('two servers on one etcd (needs etcd on the PATH, or ETCD_BINARY)', () => {
  let [etcd, one, two] = [];
  beforeAll(async () => {
    etcd = await startEtcd();
    const at = (address) => launch({ flags: { 'etcd-servers': etcd.urls, 'advertise-address': address } });
    [one, two] = await Promise.all([at('192.0.2.1'), at('192.0.2.2')]);
  }, 60_000);
  afterAll(async () => {
    await Promise.all([one?.stop(), two?.stop()]);
    await etcd.stop();
  });
  const onBoth = (times, send) => Promise.all(Array.from({ length: times }, (_, at) => send(at % 2 ? one : two, at)));
  const root = async () => `/api/v1/namespaces/${await one.namespace()}`;

  test("each sees the other's write at once, and continues its watch and its list", async () => {
    const path = `${await root()}/configmaps`;
    const created = [];
    for (let at = 0; at < 10; at++) {
      created.push((await one.post(path, { metadata: { name: `c${at}` } })).body);
      expect((await two.get(`${path}/c${at}`)).body).toEqual(created[at]);
    }
    const watch = await two.watch(`${path}?watch=1&resourceVersion=${created[7].metadata.resourceVersion}`);
    expect([(await watch.next()).object, (await watch.next()).object]).toEqual(created.slice(8));
    const { metadata } = (await one.get(`${path}?limit=7`)).body;
    await one.delete(`${path}/c9`);
    expect((await two.get(`${path}?continue=${metadata.continue}`)).body.items).toHaveLength(3);
    expect((await two.get(`${path}/c9`)).status).toBe(404);
  });

  test('an object that a server wrote is held once', async () => {
    await one.post('/api/v1/namespaces/default/configmaps', { metadata: { name: 'once' } });
    const { memo } = one.core.cache.record('/registry/configmaps/default/once');
    expect(memo.protobuf).toBe(true);
  });

  test('together they keep to a quota', async () => {
    const namespace = await root();
    const hard = { configmaps: '5' };
    await one.post(`${namespace}/resourcequotas`, { metadata: { name: 'a' }, spec: { hard } });
    await one.patch(`${namespace}/resourcequotas/a/status`, 'merge', { status: { hard, used: { configmaps: '0' } } });
    await two.get(`${namespace}/resourcequotas/a`);
    const replies = await onBoth(20, (api, at) => api.post(`${namespace}/configmaps`, { metadata: { name: `c${at}` } }));
    expect(replies.map(({ status }) => status).sort()).toEqual([...Array(5).fill(201), ...Array(15).fill(403)]);
  });

  test('they hand out each address and port once', async () => {
    const path = `${await root()}/services`;
    const spec = { type: 'NodePort', ports: [{ port: 80 }] };
    const replies = await onBoth(20, (api, at) => api.post(path, { metadata: { name: `s${at}` }, spec }));
    expect(new Set(replies.flatMap(({ body }) => [body.spec.clusterIP, body.spec.ports[0].nodePort])).size).toBe(40);
  });

  test('both serve a definition that one was given', async () => {
    const schema = { openAPIV3Schema: { type: 'object' } };
    const versions = [{ name: 'v1', served: true, storage: true, schema }];
    await one.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
      metadata: { name: 'oars.example.com' },
      spec: { group: 'example.com', scope: 'Cluster', names: { plural: 'oars', kind: 'Oar' }, versions },
    });
    await vi.waitFor(async () => expect((await two.get('/apis/example.com/v1/oars')).status).toBe(200), PATIENCE_MS);
    // As kube-apiserver stores it.
    const { bytes } = two.core.objects.view('customresourcedefinitions.apiextensions.k8s.io').entry('', 'oars.example.com');
    expect(JSON.parse(bytes)).toMatchObject({ apiVersion: 'apiextensions.k8s.io/v1beta1', spec: { validation: schema } });
    const { body } = await two.get('/apis/apiextensions.k8s.io/v1/customresourcedefinitions/oars.example.com');
    expect(body.spec).toEqual({ ...body.spec, versions, preserveUnknownFields: undefined });
  });

  test('both stand in the kubernetes Endpoints', async () => {
    const addresses = async () => (await one.get('/api/v1/namespaces/default/endpoints/kubernetes')).body.subsets[0].addresses;
    await vi.waitFor(async () => expect(await addresses()).toEqual([{ ip: '192.0.2.1' }, { ip: '192.0.2.2' }]), PATIENCE_MS);
  });

  test('what is too large for etcd loses its managedFields, or is refused', async () => {
    const namespace = await root();
    const data = Object.fromEntries(Array.from({ length: 4000 }, (_, at) => [`${at}`.padEnd(200, 'k'), 'v']));
    const { status, body } = await one.post(`${namespace}/configmaps`, { metadata: { name: 'a' }, data });
    expect([status, body.metadata.managedFields]).toEqual([201, undefined]);
    const template = { spec: { containers: [{ name: 'a', image: 'a', args: ['x'.repeat(1_700_000)] }] } };
    const refusal = await one.post(`${namespace}/podtemplates`, { metadata: { name: 'a' }, template });
    expect(refusal.body).toMatchObject({ code: 500, message: 'etcdserver: request is too large' });
  });

  test('while etcd is stalled, what needs it times out and the rest goes on', async () => {
    const path = `${await root()}/configmaps`;
    etcd.members[0].pause();
    onTestFinished(() => etcd.members[0].resume());
    const late = [one.get(`${path}?timeout=50ms`), one.post(`${path}?timeout=50ms`, { metadata: { name: 'a' } })];
    for (const { body } of await Promise.all(late)) expect(body).toMatchObject({ code: 504, reason: 'Timeout' });
    expect((await one.get(`${path}?resourceVersion=0`)).status).toBe(200);
    expect((await one.get('/livez?exclude=etcd')).status).toBe(200);
    const patient = one.post(path, { metadata: { name: 'b' } });
    etcd.members[0].resume();
    expect((await patient).status).toBe(201);
  });

  test('an override keeps its resource in another etcd', async () => {
    const other = await startEtcd();
    onTestFinished(other.stop);
    const three = await launch({ flags: { 'etcd-servers': etcd.urls, 'etcd-servers-overrides': [`/events#${other.urls}`] } });
    const event = { metadata: { name: 'a' }, involvedObject: { namespace: 'default' } };
    expect((await three.post('/api/v1/namespaces/default/events', event)).status).toBe(201);
    const path = '/apis/events.k8s.io/v1/namespaces/default/events/a';
    expect([(await three.get(path)).status, (await one.get(path)).status]).toEqual([200, 404]);
    await three.stop();
  });
});
