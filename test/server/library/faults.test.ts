import { once } from 'node:events';
import { expect, test } from 'vitest';
import { CONFIG_MAPS, clientFor, configMap, named, serve, WIDGETS, widget, widgets } from './support.ts';

const SETTINGS = `${CONFIG_MAPS}/settings`;
const SECRETS = '/api/v1/namespaces/default/secrets';

test.each([
  [{}, 'get list status ann'],
  [{ verb: 'list' }, 'list'],
  [{ resource: 'configmaps' }, 'get list ann'],
  [{ resource: 'widgets' }, ''],
  [{ resource: ['secrets', 'widgets.example.com/status'] }, 'status'],
  [{ user: 'ann' }, 'ann'],
  [{ verb: 'get', name: 'settings', user: 'admin' }, 'get'],
  [{ namespace: 'kube-system' }, ''],
  [{ times: 2 }, 'get list'],
])('a fault for %o is met by: %s', async (match, expected) => {
  const { server, api } = await serve({ manifests: [widgets(), widget('w'), configMap('settings')] });
  const ann = clientFor(server, server.as('ann', ['system:masters']));
  const fault = server.faults.error(match);
  const replies = {
    get: await api.get(SETTINGS),
    list: await api.get(CONFIG_MAPS),
    status: await api.get(`${WIDGETS}/w/status`),
    ann: await ann.get(SETTINGS),
  };
  const failed = Object.keys(replies).filter((name) => replies[name].status === 500);
  expect([failed.join(' '), fault.hits]).toEqual([expected, failed.length]);
  fault[Symbol.dispose]();
  expect((await ann.get(SETTINGS)).status).toBe(200);
});

test('an error has its code, reason and Retry-After, and changes nothing', async () => {
  const { server, api } = await serve();
  server.faults.error({ verb: 'create', code: 429, message: 'slow down', retryAfterSeconds: 2 });
  const { status, headers, body } = await api.post(CONFIG_MAPS, named('settings'));
  expect([status, headers['retry-after'], body.reason, body.message]).toEqual([429, '2', 'TooManyRequests', 'slow down']);
  expect((await api.get(SETTINGS)).status).toBe(404);
});

test('a conflict looks like a real one', async () => {
  const { server, api } = await serve({ manifests: configMap('settings') });
  const real = await api.put(SETTINGS, { metadata: { name: 'settings', resourceVersion: '1' } });
  server.faults.conflict({ times: 1 });
  expect((await api.get(SETTINGS)).status).toBe(200);
  expect((await api.put(SETTINGS, named('settings'))).body).toEqual(real.body);
  expect((await api.put(SETTINGS, named('settings'))).status).toBe(200);
});

test('a delay holds a request by the clock of the server', async () => {
  const { server, api } = await serve();
  const delay = server.faults.delay({ verb: 'create', milliseconds: 50_000 });
  const creating = api.post(CONFIG_MAPS, named('settings'));
  await expect.poll(() => delay.hits).toBe(1);
  expect((await api.get(SETTINGS)).status).toBe(404);
  await server.clock.advance(50_000);
  expect((await creating).status).toBe(201);
});

test('during a stall writes wait and reads go on, and a write that times out is not stored', async () => {
  const { server, api } = await serve();
  const stall = server.faults.stallStorage({ resource: 'configmaps' });
  const creating = api.post(CONFIG_MAPS, named('settings'));
  expect((await api.post(`${CONFIG_MAPS}?timeout=50ms`, named('impatient'))).status).toBe(504);
  expect([(await api.get(SETTINGS)).status, (await api.post(SECRETS, named('other'))).status]).toEqual([404, 201]);
  expect(stall.hits).toBeGreaterThan(0);
  server.faults.clear();
  expect([(await creating).status, (await api.get(`${CONFIG_MAPS}/impatient`)).status]).toEqual([201, 404]);
});

test('only the matching watches are dropped', async () => {
  const { server, api } = await serve();
  const { stream, response } = api.open('GET', `${CONFIG_MAPS}?watch=true`);
  const [kept] = await Promise.all([api.watch(`${SECRETS}?watch=true`), response]);
  const broken = once(stream.resume(), 'close').catch(() => {});
  expect(server.faults.dropWatches({ resource: 'configmaps' })).toBe(1);
  await broken;
  await api.post(SECRETS, named('news'));
  expect((await kept.next()).type).toBe('ADDED');
});

test('expired history ends watches, and refuses even the latest version that a client has seen', async () => {
  const { server, api } = await serve({ manifests: configMap('settings') });
  const { resourceVersion, continue: token } = (await api.get(`${CONFIG_MAPS}?limit=1`)).body.metadata;
  const watchFrom = (path, version) => api.watch(`${path}?watch=true&resourceVersion=${version}`);
  const open = await watchFrom(CONFIG_MAPS, resourceVersion);
  await server.faults.expireHistory({ resource: 'configmaps' });
  for (const watch of [open, await watchFrom(CONFIG_MAPS, resourceVersion)])
    expect(await watch.next()).toMatchObject({ type: 'ERROR', object: { code: 410, reason: 'Expired' } });
  expect((await api.get(`${CONFIG_MAPS}?limit=1&continue=${token}`)).status).toBe(410);

  const fresh = await watchFrom(CONFIG_MAPS, (await api.get(CONFIG_MAPS)).body.metadata.resourceVersion);
  const other = await watchFrom(SECRETS, resourceVersion);
  for (const path of [CONFIG_MAPS, SECRETS]) await api.post(path, named('news'));
  expect([(await fresh.next()).type, (await other.next()).type]).toEqual(['ADDED', 'ADDED']);
});

test('a fault that could never be met is refused', async () => {
  const { faults } = (await serve()).server;
  expect(() => faults.error({ verb: 'POST' })).toThrow(/faults.error.verb must be one of get, list/);
  for (const resource of ['pod', 'Pod', 'pods/state', 'deployment.apps'])
    expect(() => faults.conflict({ resource })).toThrow(/is not served/);
  expect(() => faults.delay({})).toThrow(/faults.delay.milliseconds must be/);
  expect(() => faults.error({ code: 200 })).toThrow(/from 400 to 599/);
  expect(() => faults.dropWatches({ resources: 'pods' })).toThrow(/resources is unknown/);
});
