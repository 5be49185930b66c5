import { once } from 'node:events';
import { expect, test, vi } from 'vitest';
import { silentLogger } from '../../src/base/log/logger.ts';
import { useServer } from '../support/server.ts';
import { bigConfigMap, CONFIG_MAPS, holdCreation, openRequests, own, secondClient, sendRaw } from './support.ts';

const api = useServer();
const PATIENCE = { timeout: 10_000 };

test.each([
  ['?timeout=', {}, '?timeout=200ms'],
  ['--request-timeout, which ?timeout= cannot raise', { 'request-timeout': 200 }, '?timeout=1h'],
])('a write that outlasts %s gets 504 and is never stored', async (_name, flags, query) => {
  const server = await own({ flags });
  const hold = holdCreation(server);
  const reply = await server.post(CONFIG_MAPS + query, { metadata: { name: 'held' } });
  expect(reply).toMatchObject({ status: 504, body: { reason: 'Timeout' } });
  hold.release();
  await server.core.objects.create('configmaps', { metadata: { namespace: 'default', name: 'later' } });
  expect(
    server.core.objects
      .view('configmaps')
      .entries('default')
      .map(({ name }) => name),
  ).toEqual(['later']);
});

test('a write whose client has gone is never stored', async () => {
  const server = await own();
  const hold = holdCreation(server);
  const { stream, response } = server.open('POST', CONFIG_MAPS, { body: { metadata: { name: 'held' } } });
  await hold.arrived;
  stream.destroy();
  await response.catch(() => {});
  await expect.poll(() => openRequests(server), PATIENCE).toBe(0);
  hold.release();
  await server.post(CONFIG_MAPS, { metadata: { name: 'later' } });
  expect((await server.get(`${CONFIG_MAPS}/held`)).status).toBe(404);
});

test.each([
  [504, '?timeout=50ms', '{'],
  [413, '', 'x'.repeat(4 * 1024 * 1024)],
  [400, '?timeout=soon', '{'],
])('an upload that never ends gets %i, and then holds nothing', async (status, query, start) => {
  const stream = api.session.request({ ':method': 'POST', ':path': CONFIG_MAPS + query }).on('error', () => {});
  stream.write(start);
  const [headers] = await once(stream, 'response');
  const [text] = await once(stream, 'data');
  expect([headers[':status'], JSON.parse(text).code]).toEqual([status, status]);

  const raw = await sendRaw(api, `POST ${CONFIG_MAPS}${query}`, 'Content-Length: 100000000\r\n');
  raw.socket.write(start);
  await expect.poll(() => raw.text, PATIENCE).toContain(`HTTP/1.1 ${status} `);
  await expect.poll(() => openRequests(api), PATIENCE).toBe(0);
});

test.each([
  ['an object', '/unread?'],
  ['a list', '?fieldSelector=metadata.name%3Dunread&'],
])('%s that is never read is broken off when its time is up', async (_name, rest) => {
  await api.post(CONFIG_MAPS, bigConfigMap('unread'));
  const { response } = secondClient(api).open('GET', `${CONFIG_MAPS}${rest}timeout=500ms`);
  await response;
  await expect.poll(() => openRequests(api), PATIENCE).toBe(0);
});

test('a watch outlives --request-timeout', async () => {
  const server = await own({ flags: { 'request-timeout': 100 } });
  const watch = await server.watch(`${CONFIG_MAPS}?watch=1`);
  holdCreation(server);
  expect((await server.post(CONFIG_MAPS, { metadata: { name: 'held' } })).status).toBe(504);
  await server.core.objects.create('configmaps', { metadata: { namespace: 'default', name: 'later' } });
  expect((await watch.next()).object.metadata.name).toBe('later');
});

test.each([
  ['admission', (server) => holdCreation(server)],
  ['storage', (server) => vi.spyOn(server.core.cache.store, 'commit').mockReturnValueOnce(new Promise(() => {}))],
])('the trace of a request that timed out in %s says so', async (place, stall) => {
  const info = vi.fn();
  const server = await own({ log: { ...silentLogger, info } });
  stall(server);
  expect((await server.post(`${CONFIG_MAPS}?timeout=600ms`, { metadata: { name: 'held' } })).status).toBe(504);
  await expect.poll(() => info.mock.calls).toContainEqual([expect.stringMatching(`"Time in ${place}" \\d{3,}ms`)]);
});
