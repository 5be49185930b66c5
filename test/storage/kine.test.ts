import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { silentLogger } from '../../src/base/log/logger.ts';
import { systemClock } from '../../src/base/runtime/clock.ts';
import { resolveFlags } from '../../src/config/flags.ts';
import { openStores } from '../../src/storage/open.ts';
import { scratchFolder } from '../support/files.ts';
import { launch, ownServer } from '../support/server.ts';
import { serveKine } from './kine.ts';

describe.each([{ isOld: true }, { isOld: false }])('on a stand-in for kine with %o', (habits) => {
  async function startKine() {
    const socket = join(scratchFolder(), 'kine.sock:12379');
    const kine = await serveKine(socket, habits);
    onTestFinished(kine.close);
    return { kine, flags: { 'etcd-servers': [`unix://${socket}`] } };
  }
  async function openStore() {
    const { kine, flags } = await startKine();
    const { main } = await openStores(resolveFlags(flags), { clock: systemClock, log: silentLogger });
    onTestFinished(() => main.close());
    return { kine, store: main };
  }
  const creation = (name) => ({ key: `/registry/things/${name}`, value: Buffer.from(name), expectedRevision: 0 });

  test('a server creates, updates and deletes, and a second one sees it', async () => {
    const { kine, flags } = await startKine();
    const [api, other] = [await ownServer({ flags }), await ownServer({ flags })];
    const path = '/api/v1/namespaces/default/configmaps';
    const { body } = await api.post(path, { metadata: { name: 'one' } });
    expect((await other.put(`${path}/one`, { ...body, data: { a: '1' } })).status).toBe(200);
    kine.append({ key: 'gap-1' });
    expect((await api.get(`${path}/one`)).body.data).toEqual({ a: '1' });
    expect((await api.delete(`${path}/one`)).status).toBe(200);
    expect([(await other.get(`${path}/one`)).status, (await other.get('/readyz')).status]).toEqual([404, 200]);
  }, 20_000);

  test('its cluster moves to the embedded store, with an object that was stored as JSON', async () => {
    const { kine, flags } = await startKine();
    const first = await launch({
      flags: { ...flags, 'endpoint-reconciler-type': 'none', 'storage-media-type': 'application/json' },
    });
    await first.post('/api/v1/namespaces/default/events', {
      metadata: { name: 'one' },
      involvedObject: { namespace: 'default' },
    });
    await first.stop();
    const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'one', namespace: 'default' }, data: { a: '1' } };
    kine.append({ key: '/registry/configmaps/default/one', value: Buffer.from(JSON.stringify(object)) });
    const folder = join(scratchFolder(), 'data');
    await promisify(execFile)(process.execPath, [
      'dist/pinnace.js',
      'migrate',
      '--to=embedded',
      `--etcd-servers=${flags['etcd-servers']}`,
      `--data-dir=${folder}`,
    ]);
    const api = await ownServer({ flags: { 'data-dir': folder } });
    expect((await api.get('/api/v1/namespaces/default/configmaps/one')).body.data).toEqual({ a: '1' });
    expect((await api.get('/api/v1/namespaces/default/events/one')).status).toBe(200);
    await expect(launch({ flags })).rejects.toThrow('was moved');
  }, 30_000);

  test('one key is found, with its expiry, and is not deleted unseen', async () => {
    const { store } = await openStore();
    await store.commit([{ ...creation('a'), ttlSeconds: 10 }]);
    expect((await store.commit([{ ...creation('a'), value: undefined }])).outcome).toBe('conflict');
    const { values } = await store.range('/registry/things/a', { withExpiry: true });
    expect(values[0].expiresAt).toBeGreaterThan(Date.now() + 5000);
    await expect(store.commit([creation('b'), creation('c')])).rejects.toThrow('several keys');
  });

  test('a page has the revision at which it was read', async () => {
    const { kine, store } = await openStore();
    await store.commit([creation('b')]);
    const { revision } = await store.commit([creation('c')]);
    kine.betweenQueries = () => kine.append(creation('a'));
    expect((await store.range('/registry/things/', { limit: 1 })).revision).toBe(revision);
  });
});
