// What each write asks of a real etcd. docs/high-availability.md has the same table.
import { expect, onTestFinished, test, vi } from 'vitest';
import { EtcdClient } from '../../src/storage/etcd/client.ts';
import { Watch } from '../../src/storage/etcd/watch.ts';
import { hasEtcd, startEtcd } from '../support/etcd.ts';
import { CONFIG_MAPS } from '../support/paths.ts';
import { ownServer } from '../support/server.ts';

const EVENTS = '/api/v1/namespaces/default/events';

/** The heartbeat does not pass here. Neither does the server's housekeeping, whose keys are elsewhere. */
function recordCalls() {
  const calls = [];
  for (const name of ['read', 'write']) {
    const real = EtcdClient.prototype[name];
    vi.spyOn(EtcdClient.prototype, name).mockImplementation(function (method, request, caller) {
      if (!method.endsWith('Txn') || request[1][0][3].includes('/default/')) calls.push(method.split('/').at(-1));
      return real.call(this, method, request, caller);
    });
  }
  onTestFinished(() => void vi.restoreAllMocks());
  return calls;
}

async function setUp() {
  const etcd = await startEtcd();
  onTestFinished(etcd.stop);
  const api = await ownServer({ flags: { 'etcd-servers': etcd.urls } });
  await api.get(CONFIG_MAPS);
  return api;
}

test.skipIf(!hasEtcd)('each write makes one call', async () => {
  const api = await setUp();
  const calls = recordCalls();
  const seen = {};
  async function note(name, send) {
    calls.length = 0;
    const { status, body } = await send();
    seen[name] = `${status} ${calls.join(' ')}`;
    return body;
  }
  const path = `${CONFIG_MAPS}/a`;
  const object = (value) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' }, data: { value } });
  const event = (name) => ({ metadata: { name }, involvedObject: { namespace: 'default' } });

  const created = await note('create', () => api.post(CONFIG_MAPS, object('1')));
  await note('create again', () => api.post(CONFIG_MAPS, object('1')));
  await note('update', () => api.put(path, { ...created, data: { value: '2' } }));
  await note('stale update', () => api.put(path, created));
  await note('patch', () => api.patch(path, 'merge', { data: { value: '3' } }));
  await note('patch that changes nothing', () => api.patch(path, 'merge', { data: { value: '3' } }));
  await note('apply', () => api.patch(`${path}?fieldManager=m&force=true`, 'apply', object('4')));
  await note('apply that changes nothing', () => api.patch(`${path}?fieldManager=m`, 'apply', object('4')));
  await note('dry run', () => api.patch(`${path}?dryRun=All`, 'merge', { data: { value: '5' } }));
  await note('delete', () => api.delete(path));
  await note('delete again', () => api.delete(path));
  await note('first event', () => api.post(EVENTS, event('a')));
  await note('next event', () => api.post(EVENTS, event('b')));

  expect(seen).toEqual({
    create: '201 Txn',
    'create again': '409 Txn',
    update: '200 Txn',
    'stale update': '409 Range',
    patch: '200 Txn',
    'patch that changes nothing': '200 Range',
    apply: '200 Txn',
    'apply that changes nothing': '200 Range',
    'dry run': '200 Range',
    delete: '200 Txn',
    'delete again': '404 Range',
    'first event': '201 LeaseGrant Txn',
    'next event': '201 Txn',
  });
});

test.skipIf(!hasEtcd)(
  'concurrent writes get a revision each and ask for no progress, and those that change nothing share reads',
  async () => {
    const api = await setUp();
    const [calls, progress] = [recordCalls(), vi.spyOn(Watch.prototype, 'requestProgress')];
    const names = Array.from({ length: 50 }, (_, index) => `c${index}`);
    const replies = await Promise.all(names.map((name) => api.post(CONFIG_MAPS, { metadata: { name } })));
    expect(new Set(replies.map(({ body }) => body.metadata.resourceVersion)).size).toBe(names.length);
    expect([calls.splice(0), progress.mock.calls]).toEqual([names.map(() => 'Txn'), []]);

    await Promise.all(names.map((name) => api.patch(`${CONFIG_MAPS}/${name}`, 'merge', {})));
    expect(new Set(calls)).toEqual(new Set(['Range']));
    expect(calls.length).toBeLessThan(names.length);
  },
);
