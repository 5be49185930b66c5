// What has left the cache is read from the store.
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { type EtcdCluster, hasEtcd, startEtcd } from '../support/etcd.ts';
import { useFolder } from '../support/files.ts';
import { launch, ownServer } from '../support/server.ts';
import { configMaps, namesIn } from './objects.ts';

const files = useFolder();
const PATH = configMaps('default');
const providers = [{ secretbox: { keys: [{ name: 'a', secret: Buffer.alloc(32).toString('base64') }] } }];
const encryption = {
  apiVersion: 'apiserver.config.k8s.io/v1',
  kind: 'EncryptionConfiguration',
  resources: [{ resources: ['configmaps'], providers }],
};
const told = ({ type, object }) => `${type} ${object.metadata.name} ${object.data?.step ?? ''}`.trim();
const withText = (name, step, length) => ({
  metadata: { name },
  data: { step: String(step), text: String(step).padEnd(length, 'x') },
});

let etcd: EtcdCluster;
beforeAll(async () => {
  if (hasEtcd) etcd = await startEtcd();
}, 60_000);
afterAll(() => etcd?.stop());

const STORES = {
  embedded: () => ({ 'data-dir': files.path(randomUUID()) }),
  encrypted: () => ({ ...STORES.embedded(), 'encryption-provider-config': files.write('encryption.json', encryption) }),
  ...(hasEtcd && { etcd: () => ({ 'etcd-servers': etcd.urls, 'etcd-prefix': `/${randomUUID()}` }) }),
};

describe.each(Object.keys(STORES))('on the %s store', { timeout: 60_000 }, (store) => {
  test('a watch and a paged list go on across a restart', async () => {
    const flags = STORES[store]();
    const first = await launch({ flags });
    for (const name of 'abc') await first.post(PATH, { metadata: { name, labels: { on: '' } }, data: { step: '0' } });
    const { metadata } = (await first.get(`${PATH}?limit=1`)).body;
    await first.patch(`${PATH}/a`, 'merge', { data: { step: '1' } });
    await first.patch(`${PATH}/a`, 'merge', { metadata: { labels: null }, data: { step: '2' } });
    await first.delete(`${PATH}/b`);
    await first.post(PATH, { metadata: { name: 'b', labels: { on: '' } }, data: { step: '3' } });
    await first.stop();

    const api = await ownServer({ flags });
    const watch = await api.watch(`${PATH}?watch=1&labelSelector=on&resourceVersion=${metadata.resourceVersion}`);
    await api.delete(`${PATH}/c`);
    for (const event of ['MODIFIED a 1', 'DELETED a 1', 'DELETED b 0', 'ADDED b 3', 'DELETED c 0'])
      expect(told(await watch.next())).toBe(event);
    const page = await api.get(`${PATH}?limit=1&continue=${metadata.continue}`);
    expect([namesIn(page), page.body.items[0].data.step, page.body.metadata.remainingItemCount]).toEqual(['b', '0', 1]);
  });

  test('a kept value holds on to no memory but its own', async () => {
    const flags = STORES[store]();
    const first = await launch({ flags });
    const { body } = await first.post(PATH, withText('a', 0, 2000));
    await first.put(`${PATH}/a`, withText('a', 1, 2000));
    await first.stop();

    const { cache } = (await ownServer({ flags })).core;
    const collection = cache.collection('/registry/configmaps/');
    const { events } = await collection.changesAfter(Number(body.metadata.resourceVersion));
    const stored = collection.get('default/a');
    if (cache.residence) cache.residence.limitBytes = 0;
    // As from another server: the value comes through the feed, in memory that is not the cache's.
    const value = Buffer.concat([stored.bytes, Buffer.alloc(100)]).subarray(0, stored.size);
    const write = async (name, expectedRevision) => {
      const key = `/registry/configmaps/default/${name}`;
      await cache.commit([{ key, value, expectedRevision }]);
      return cache.record(key);
    };
    const replaced = await write('b', 0);
    await write('c', 0);
    const current = await write('b', replaced.revision);
    const kept = [events.find(({ current }) => current === stored).previous, replaced, current];
    expect(kept.map(({ held }) => held.buffer.byteLength)).toEqual(kept.map(({ size }) => size));
  });

  test('a watcher that stops reading loses nothing to a busy object', async () => {
    const api = await ownServer({ flags: STORES[store]() });
    const { body } = await api.post(PATH, withText('big', 0, 1e6));
    const { stream, response } = api.open('GET', `${PATH}?watch=1&resourceVersion=${body.metadata.resourceVersion}`);
    await response;
    const history = vi.spyOn(api.core.cache.store, 'history');
    for (let step = 1; step <= 24; step++) await api.put(`${PATH}/big`, withText('big', step, 1e6));
    await api.post(PATH, { metadata: { name: 'last' } });
    expect(api.core.cache.collection('/registry/configmaps/').history.horizon).toBeGreaterThan(
      Number(body.metadata.resourceVersion) + 3,
    );
    const events = [];
    for await (const line of createInterface({ input: stream })) if (events.push(told(JSON.parse(line))) === 25) break;
    expect(events).toEqual([...Array.from({ length: 24 }, (_, step) => `MODIFIED big ${step + 1}`), 'ADDED last']);
    expect(history).toHaveBeenCalled();
  });
});

test.each(['embedded', 'encrypted'])('on the %s store, values that are not held are read from the file', async (store) => {
  const api = await ownServer({ flags: STORES[store]() });
  const { residence } = api.core.cache;
  residence.limitBytes = 50_000;
  const created = [];
  for (let step = 0; step < 20; step++) created.push((await api.post(PATH, withText(`m${10 + step}`, step, 10_000))).body);
  const { metadata } = (await api.get(`${PATH}?limit=1`)).body;
  const watch = await api.watch(`${PATH}?watch=1&resourceVersion=${metadata.resourceVersion}`);
  expect(api.core.cache.record('/registry/configmaps/default/m12').held).toBeUndefined();
  await api.delete(`${PATH}/m12`);
  expect((await watch.next()).object.data).toEqual(created[2].data);
  const rest = (await api.get(`${PATH}?continue=${metadata.continue}`)).body.items;
  expect(rest.map(({ data }) => data)).toEqual(created.slice(1).map(({ data }) => data));
  const { bytes } = await api.get(PATH, { accept: 'application/vnd.kubernetes.protobuf' });
  expect((await api.get(PATH, { accept: 'application/vnd.kubernetes.protobuf' })).bytes.equals(bytes)).toBe(true);
  expect(residence.heldBytes).toBeLessThanOrEqual(50_000);
});

test('a short protobuf list reads a value from the file once, and does not count as its reuse', async () => {
  const api = await ownServer({ flags: STORES.embedded() });
  const { residence } = api.core.cache;
  residence.limitBytes = 50_000;
  const names = Array.from({ length: 20 }, (_, step) => `m${10 + step}`);
  for (const name of names) await api.post(PATH, withText(name, 0, 10_000));
  const notHeld = () => names.filter((name) => !api.core.cache.record(`/registry/configmaps/default/${name}`).held);
  const [before, fetches] = [notHeld(), residence.fetches];
  expect((await api.get(PATH, { accept: 'application/vnd.kubernetes.protobuf' })).status).toBe(200);
  expect(before.length).toBeGreaterThan(10);
  expect([residence.fetches - fetches, notHeld()]).toEqual([before.length, before]);
});

test('a start holds only a part of a large store, and serves all of it', { timeout: 60_000 }, async () => {
  const flags = STORES.embedded();
  const first = await launch({ flags });
  for (let step = 0; step < 72; step++) await first.post(PATH, withText(`m${step}`, step, 1e6));
  await first.stop();
  const api = await ownServer({ flags });
  expect(api.core.cache.record('/registry/configmaps/default/m0').held).toBeUndefined();
  expect((await api.get(`${PATH}/m0`)).body.data).toEqual(withText('m0', 0, 1e6).data);
  expect((await api.get('/readyz')).status).toBe(200);
});

test('a server that stops tells each watcher where to resume', async () => {
  const api = await ownServer();
  const watch = await api.watch(`${PATH}?watch=1&allowWatchBookmarks=true`);
  const { body } = await api.post('/api/v1/namespaces', { metadata: { name: 'unrelated' } });
  void api.server.stop();
  const { type, object } = await watch.next();
  expect([type, Number(object.metadata.resourceVersion) >= Number(body.metadata.resourceVersion)]).toEqual(['BOOKMARK', true]);
});
