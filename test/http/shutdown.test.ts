import { expect, test } from 'vitest';
import { TestClock } from '../support/clock.ts';
import { bigConfigMap, CONFIG_MAPS, holdCreation, own, secondClient, sendRaw } from './support.ts';

test('requests finish, and watches see their writes and then end cleanly', async () => {
  const server = await own();
  const hold = holdCreation(server);
  const watch = await server.watch(`${CONFIG_MAPS}?watch=1`);
  const raw = await sendRaw(server, `GET ${CONFIG_MAPS}?watch=1`);
  await expect.poll(() => raw.text).toContain('200 OK');
  const write = server.post(CONFIG_MAPS, { metadata: { name: 'held' } });
  await hold.arrived;

  const stopped = server.server.stop();
  hold.release();
  expect((await write).status).toBe(201);
  expect([(await watch.next()).type, await watch.next()]).toEqual(['ADDED', undefined]);
  await Promise.all([stopped, raw.closed]);
  expect(raw.text).toMatch(/"held"[\s\S]*\r\n0\r\n\r\n$/);
});

test('during the delay only /readyz fails', async () => {
  const clock = new TestClock();
  const server = await own({ clock, flags: { 'shutdown-delay-duration': 3_600_000 } });
  const stopped = server.server.stop();
  const late = secondClient(server);
  expect(await late.get('/readyz')).toMatchObject({ status: 500, body: expect.stringContaining('[-]shutdown failed') });
  expect((await late.get('/livez')).status).toBe(200);
  expect((await late.post(CONFIG_MAPS, { metadata: { name: 'late' } })).status).toBe(201);
  clock.advance(3_600_000);
  await stopped;
});

test('with --shutdown-send-retry-after, new requests are told to come back while open ones finish', async () => {
  const server = await own({ flags: { 'shutdown-send-retry-after': true } });
  const hold = holdCreation(server);
  const write = server.post(CONFIG_MAPS, { metadata: { name: 'held' } });
  await hold.arrived;
  const stopped = server.server.stop();
  expect((await secondClient(server).get('/livez')).status).toBe(200);
  expect(await secondClient(server).get(CONFIG_MAPS)).toMatchObject({ status: 429, headers: { 'retry-after': '5' } });
  hold.release();
  expect((await write).status).toBe(201);
  await stopped;
});

test('clients that never read or never finish sending do not hold up the exit', async () => {
  const server = await own({ flags: { 'request-timeout': 300 } });
  await server.core.objects.create('configmaps', { ...bigConfigMap(), metadata: { namespace: 'default', name: 'big' } });
  const stalled = secondClient(server);
  stalled.session
    .request({ ':method': 'POST', ':path': CONFIG_MAPS })
    .on('error', () => {})
    .write('{');
  await stalled.open('GET', `${CONFIG_MAPS}?watch=1`).response;
  await expect(server.server.stop()).resolves.toBeUndefined();
});
