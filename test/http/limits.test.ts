import { once } from 'node:events';
import { expect, test } from 'vitest';
import { TestClock } from '../support/clock.ts';
import { CONFIG_MAPS, own, secondClient, sendRaw } from './support.ts';

test('headers may take up to 1 MiB', async () => {
  const server = await own();
  for (const [bytes, status] of [
    [1_000_000, 200],
    [1_100_000, 431],
  ]) {
    const raw = await sendRaw(server, 'GET /version', `X-Padding: ${'x'.repeat(bytes)}\r\n`);
    await expect.poll(() => raw.text, { timeout: 10_000 }).toContain(`HTTP/1.1 ${status} `);
  }
});

test.each([
  [{}, 1000],
  [{ 'http2-max-streams-per-connection': 7 }, 7],
])('with %j a connection may have %i streams', async (flags, streams) => {
  const [settings] = await once(secondClient(await own({ flags })).session, 'remoteSettings');
  expect(settings.maxConcurrentStreams).toBe(streams);
});

test('--disable-http2-serving leaves HTTP/1.1', async () => {
  const server = await own({ flags: { 'disable-http2-serving': true } });
  await expect(secondClient(server).get('/version')).rejects.toThrow();
  const raw = await sendRaw(server, 'GET /version');
  await expect.poll(() => raw.text).toContain('HTTP/1.1 200 ');
});

test('a watch ends after between --min-request-timeout and twice that', async () => {
  const clock = new TestClock();
  const server = await own({ clock, flags: { 'min-request-timeout': 10 } });
  const watch = await server.watch(`${CONFIG_MAPS}?watch=1`);
  clock.advance(9999);
  await server.post(CONFIG_MAPS, { metadata: { name: 'a' } });
  expect((await watch.next()).type).toBe('ADDED');
  clock.advance(10_001);
  expect(await watch.next()).toBeUndefined();
});

test('--profiling=false takes the debug paths away', async () => {
  const server = await own({ flags: { profiling: false } });
  expect((await server.get('/debug/api_priority_and_fairness/dump_queues')).status).toBe(404);
});
