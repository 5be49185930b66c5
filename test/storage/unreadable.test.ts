// Values that cannot be decrypted or decoded, as a server meets them at start and while it runs.
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/base/runtime/clock.ts';
import { createMemoryStore } from '../../src/storage/memory.ts';
import { CONFIG_MAPS } from '../support/paths.ts';
import { ownServer, useServer } from '../support/server.ts';
import { put, recordingLogger } from './helpers.ts';

const ENCRYPTED = 'k8s:enc:aescbc:v1:lost:0123456789abcdef0123456789abcdef';

describe('an unreadable value', () => {
  const api = useServer();

  test.each([
    ['junk', 'junk', 'not Kubernetes protobuf'],
    ['encrypted', ENCRYPTED, '--encryption-provider-config'],
  ])('that is %s fails each verb by its key, and stays as it is', async (name, value, advice) => {
    const [key, path] = [`/registry/configmaps/default/${name}`, `${CONFIG_MAPS}/${name}`];
    const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } };
    const watch = await api.watch(`${CONFIG_MAPS}?watch=1`);
    const revision = await put(api.core.cache.store, key, value);
    const replies = await Promise.all([
      api.get(path),
      api.get(CONFIG_MAPS),
      api.get(`${CONFIG_MAPS}?labelSelector=a`),
      api.post(CONFIG_MAPS, object),
      api.put(path, object),
      api.patch(`${path}?fieldManager=a`, 'apply', object),
      api.delete(path),
    ]);
    for (const status of [...replies.map(({ body }) => body), (await watch.next()).object]) {
      expect(status).toMatchObject({ code: 500, message: expect.stringMatching(`${key}.*${advice}`) });
    }
    await put(api.core.cache.store, key, undefined, revision);
    expect((await api.get(CONFIG_MAPS)).status).toBe(200);
  });

  test("is not left out of a node's pods", async () => {
    const onNode = () => api.get('/api/v1/pods?fieldSelector=spec.nodeName=a');
    expect((await onNode()).status).toBe(200);
    const revision = await put(api.core.cache.store, '/registry/pods/default/junk', 'junk');
    expect((await onNode()).body.message).toContain('/registry/pods/default/junk');
    await put(api.core.cache.store, '/registry/pods/default/junk', undefined, revision);
    expect((await onNode()).status).toBe(200);
  });

  test('of a webhook refuses writes, since it may have refused them', async () => {
    const key = '/registry/validatingwebhookconfigurations/junk';
    const revision = await put(api.core.cache.store, key, 'junk');
    expect((await api.post(CONFIG_MAPS, { metadata: { name: 'a' } })).body.message).toContain(key);
    await put(api.core.cache.store, key, undefined, revision);
    expect((await api.post(CONFIG_MAPS, { metadata: { name: 'a' } })).status).toBe(201);
  });

  test.each([
    ['/registry/clusterrolebindings/cut', 500],
    ['/registry/apiextensions.k8s.io/customresourcedefinitions/cut.example.com', 500],
    ['/registry/example.com/unserved/cut', 200],
  ])('at %s gives /readyz %d until it is gone', async (key, status) => {
    const revision = await put(api.core.cache.store, key, status === 200 ? 'junk' : 'k8s\0\ncut short');
    await expect.poll(async () => (await api.get('/readyz')).status).toBe(status);
    await put(api.core.cache.store, key, undefined, revision);
    expect((await api.get('/readyz')).status).toBe(200);
  });

  test('of any resource lets a server start and serve the rest, but not be ready', async () => {
    const store = createMemoryStore({ clock: systemClock, compactionIntervalMs: 0 });
    const stored = api.core.catalog.resources();
    const keys = stored.map(({ collection, kind }) => `${collection.prefix}${kind.isNamespaced ? 'kube-system/' : ''}junk`);
    for (const key of new Set(keys)) await put(store, key, 'junk');
    const log = recordingLogger();
    const server = await ownServer({ stores: { main: store, overrides: new Map() }, log });
    for (const path of ['/livez', '/apis', '/metrics', CONFIG_MAPS])
      expect([path, (await server.get(path)).status]).toEqual([path, 200]);
    expect((await server.as({ user: 'system:kube-scheduler' }).get('/api/v1/namespaces/default/pods')).status).toBe(200);
    expect((await server.get('/readyz')).status).toBe(500);
    expect(log.lines).toContain('A stored object has no effect until it can be read');
  });
});
