import { constants } from 'node:http2';
import { expect, test } from 'vitest';
import { TestClock } from '../support/clock.ts';
import { useServer } from '../support/server.ts';
import { bigConfigMap, CONFIG_MAPS, openRequests, own, secondClient } from './support.ts';

const api = useServer();

test('a watcher that stops reading loses nothing while the history lasts, and gets 410 after that', async () => {
  const clock = new TestClock();
  const server = await own({ clock });
  const stall = async () => {
    const { stream, response } = secondClient(server).open('GET', `${CONFIG_MAPS}?watch=1`);
    await response;
    return stream;
  };
  const [resuming, late] = [await stall(), await stall()];
  for (const name of ['a', 'b', 'c']) await server.post(CONFIG_MAPS, bigConfigMap(name));
  let text = '';
  resuming.on('data', (chunk) => (text += chunk));
  await expect.poll(() => text.match(/"name":"\w"/g)?.join(), { timeout: 10_000 }).toBe('"name":"a","name":"b","name":"c"');
  expect(await openRequests(server)).toBe(2);

  clock.advance(10 * 60_000);
  for (const name of ['d', 'e']) await server.post(CONFIG_MAPS, { metadata: { name } });
  await expect.poll(() => text).toContain('"name":"e"');
  await server.core.cache.store.compact(server.core.cache.revision);
  expect(
    Buffer.concat(await late.toArray())
      .toString()
      .slice(-100),
  ).toContain('"code":410');
  await expect.poll(() => openRequests(server), { timeout: 10_000 }).toBe(1);
});

test.each([
  ['one by one', Array(1500).fill(1)],
  ['in waves', [450, 900, 900]],
  ['all at once', [998, 998]],
])('streams that are cancelled %s do not cost a client its watch', async (_name, waves) => {
  const path = `/api/v1/namespaces/${await api.namespace()}/configmaps`;
  let client = secondClient(api);
  const watch = await client.watch(`${path}?watch=1`);
  const goodbyes = [];
  client.session.on('goaway', (code) => goodbyes.push(code));
  for (const size of waves) {
    // As every client does, it goes on with a new connection when it is asked to.
    if (client.session.closed) client = secondClient(api);
    const opened = Array.from({ length: size }, () => client.open('GET', '/api/v1/secrets?watch=1'));
    await Promise.allSettled(opened.map(({ response }) => response));
    for (const { stream } of opened) stream.close(constants.NGHTTP2_CANCEL);
    await new Promise((resolve) => (client.session.destroyed ? resolve() : client.session.ping(resolve)));
  }
  await api.post(path, { metadata: { name: 'seen' } });
  expect(goodbyes.filter((code) => code !== constants.NGHTTP2_NO_ERROR)).toEqual([]);
  expect((await watch.next()).object.metadata.name).toBe('seen');
});

test('watchers of many connections each get their own bytes, while one of them reads nothing', async () => {
  const path = `/api/v1/namespaces/${await api.namespace()}/configmaps`;
  const sizes = [10, 900, 1100, 5000, 16_000, 16_400, 40_000, 300_000];
  const dataOf = (size) => ({ text: String(size).repeat(size).slice(0, size) });
  const watchOf = (size) => secondClient(api).watch(`${path}?watch=1&fieldSelector=metadata.name=of-${size}`);
  const watches = await Promise.all(sizes.map(watchOf));
  await secondClient(api).open('GET', `${path}?watch=1`).response;

  await Promise.all(sizes.map((size) => api.post(path, { metadata: { name: `of-${size}` }, data: dataOf(size) })));
  for (const [position, watch] of watches.entries()) expect((await watch.next()).object.data).toEqual(dataOf(sizes[position]));
});
