// Work is admitted by the memory that it will take, and writers to one object take turns.
import { once } from 'node:events';
import { request } from 'node:https';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { issueCertificate } from '../../src/config/pki/certificates.ts';
import { encodeEnveloped } from '../../src/model/codec/envelope.ts';
import { weigh } from '../../src/model/codec/weight.ts';
import { builtinSchema } from '../../src/model/schema/builtin.ts';
import { memoryBudget } from '../../src/rest/memory.ts';
import { TestClock } from '../support/clock.ts';
import { ca, useServer } from '../support/server.ts';
import { configMaps } from './objects.ts';

const clock = new TestClock();
const api = useServer({ clock });
const large = (name, length = 200_000) => ({ metadata: { name }, data: { text: 'x'.repeat(length) } });

/** Leaves nothing of a pool, until `release`. */
function exhaust(name) {
  const pool = api.core.use(memoryBudget)[name];
  const { limitBytes } = pool;
  pool.limitBytes = 1000;
  const claims = [pool.seize(1000), pool.seize(1000)];
  function release() {
    pool.limitBytes = limitBytes;
    for (const claim of claims) claim.release();
  }
  onTestFinished(release);
  const waiting = () => pool.waiting().reduce((sum, [, count]) => sum + count, 0);
  return { release, waiting, used: () => pool.usedBytes };
}

test('a document weighs by its values, and not by its bytes alone', () => {
  const text = (value) => Buffer.from(JSON.stringify(value));
  const message = (spec) => encodeEnveloped('v1', 'Pod', builtinSchema('v1', 'Pod'), { metadata: {}, spec });
  const ratio = (bytes) => weigh(bytes) / bytes.length;
  expect(ratio(text(Array(10_000).fill({})))).toBeGreaterThan(50);
  expect(ratio(text({ a: '{},"'.repeat(10_000) }))).toBeLessThan(5);
  expect(ratio(message({ containers: Array(10_000).fill({ name: '' }) }))).toBeGreaterThan(20);
  expect(ratio(message({ hostname: 'x'.repeat(100_000) }))).toBeLessThan(5);
});

test.each(['objects', 'transfer'])('without room for %s a large write waits, and a small one does not', async (name) => {
  const path = configMaps(await api.namespace());
  const pool = exhaust(name);
  const writing = api.post(path, large('large', 900_000));
  await expect.poll(pool.waiting).toBe(1);
  expect((await api.post(path, { metadata: { name: 'small' } })).status).toBe(201);
  expect((await api.get('/metrics')).body).toContain(`pinnace_memory_waiting_requests{pool="${name}",priority_level="exempt"} 1`);
  pool.release();
  expect((await writing).body.data.text).toHaveLength(900_000);
  await expect.poll(pool.used).toBe(0);
});

test('an upload over HTTP/1.1 waits too', async () => {
  const path = configMaps(await api.namespace());
  const pool = exhaust('transfer');
  const identity = issueCertificate(ca, { commonName: 'admin', organizations: ['system:masters'] });
  const options = { ...identity, ca: ca.cert, method: 'POST', agent: false };
  const reply = new Promise((resolve) => request(api.url + path, options, resolve).end(JSON.stringify(large('large', 900_000))));
  await expect.poll(pool.waiting).toBe(1);
  pool.release();
  expect((await json(await reply)).data.text).toHaveLength(900_000);
});

test('a write that finds no room in time gets 429, and changes nothing', async () => {
  const path = configMaps(await api.namespace());
  await api.post(path, large('large'));
  const pool = exhaust('objects');
  const patching = api.patch(`${path}/large`, 'merge', { data: { small: 'change' } });
  await expect.poll(pool.waiting).toBe(1);
  clock.advance(15_000);
  expect(await patching).toMatchObject({ status: 429, headers: { 'retry-after': '1' } });
  expect((await api.get(`${path}/large`)).body.data.small).toBeUndefined();
  expect((await api.get('/metrics')).body).toContain(
    'pinnace_memory_rejected_requests_total{pool="objects",priority_level="exempt"} 1',
  );
});

test('a large get and many initial events wait for room, and a client that leaves gives up its place', async () => {
  const path = configMaps(await api.namespace());
  await api.post(path, large('large'));
  await Promise.all(Array.from({ length: 130 }, () => api.post(path, { metadata: { generateName: 'small-' } })));
  const pool = exhaust('transfer');
  const [getting, watching, leaving] = [api.get(`${path}/large`), api.watch(`${path}?watch=1`), api.open('GET', `${path}/large`)];
  await expect.poll(pool.waiting).toBe(3);
  leaving.response.catch(() => {});
  leaving.stream.destroy();
  await expect.poll(pool.waiting).toBe(2);
  pool.release();
  expect((await getting).status).toBe(200);
  const watch = await watching;
  for (let count = 0; count < 131; count++) expect((await watch.next()).type).toBe('ADDED');
  await expect.poll(pool.used).toBe(0);
});

test('writers to one object each do their work once', async () => {
  const ns = await api.namespace();
  await api.post(configMaps(ns), { metadata: { name: 'shared' } });
  let attempts = 0;
  const write = (_, index) =>
    api.core.objects.update('configmaps', ns, 'shared', (object) => {
      attempts++;
      object.data = { ...object.data, [index]: '' };
    });
  const written = await Promise.all(Array.from({ length: 30 }, write));
  expect([attempts, Object.keys(written.at(-1).data).length]).toEqual([30, 30]);
});

test('a writer that is held up at a webhook keeps no other waiting', async () => {
  const ns = await api.namespace();
  await api.post(configMaps(ns), { metadata: { name: 'shared' } });
  const { admission } = api.core;
  const { validate } = admission;
  let answer: () => void;
  admission.validate = () => {
    admission.validate = validate;
    return new Promise((resolve) => {
      answer = resolve;
    });
  };
  const slow = api.patch(configMaps(ns, 'shared'), 'merge', { data: { slow: '' } });
  await expect.poll(() => answer).toBeDefined();
  expect((await api.patch(configMaps(ns, 'shared'), 'merge', { data: { quick: '' } })).status).toBe(200);
  answer();
  expect((await slow).body.data).toEqual({ quick: '', slow: '' });
});

test('the deletion of a collection waits for room for its large objects', async () => {
  const path = configMaps(await api.namespace());
  await api.post(path, large('large'));
  const pool = exhaust('objects');
  const deleting = api.delete(path);
  await expect.poll(pool.waiting).toBe(1);
  pool.release();
  expect([(await deleting).status, (await api.get(path)).body.items]).toEqual([200, []]);
});

test('an upload that finds no room is taken to its end before the 429, or its client might never finish', async () => {
  const path = configMaps(await api.namespace());
  const pool = exhaust('transfer');
  const { stream, response } = api.open('POST', path, { body: large('large', 900_000) });
  const finished = once(stream.resume(), 'close');
  await expect.poll(pool.waiting).toBe(1);
  clock.advance(15_000);
  expect((await response)[':status']).toBe(429);
  await finished;
});
