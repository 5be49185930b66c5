import { expect, test } from 'vitest';
import { TestClock } from '../support/clock.ts';
import { useServer } from '../support/server.ts';
import { configMaps, pod, pods } from './objects.ts';

const clock = new TestClock();
const api = useServer({ clock });

async function take(watch, count) {
  const events = [];
  while (events.length < count) events.push(await watch.next());
  return events;
}
const told = (events) => events.map(({ type, object }) => `${type} ${object.metadata.name ?? ''}`.trim());

test('a watch resumes after a revision, and a deletion carries its own', async () => {
  const ns = await api.namespace();
  const { body } = await api.post(configMaps(ns), { metadata: { name: 'a' } });
  await api.patch(configMaps(ns, 'a'), 'merge', { data: { key: '1' } });
  const watch = await api.watch(`${configMaps(ns)}?watch=true&resourceVersion=${body.metadata.resourceVersion}`);
  await api.post(configMaps(await api.namespace()), { metadata: { name: 'elsewhere' } });
  await api.delete(configMaps(ns, 'a'));
  const events = await take(watch, 2);
  expect(told(events)).toEqual(['MODIFIED a', 'DELETED a']);
  expect(events[1].object).toMatchObject({ kind: 'ConfigMap', data: { key: '1' } });
  expect(Number(events[1].object.metadata.resourceVersion)).toBeGreaterThan(Number(events[0].object.metadata.resourceVersion));
});

test('an object that enters or leaves a selector is added or deleted', async () => {
  const ns = await api.namespace();
  const byLabel = await api.watch(`${pods(ns)}?watch=true&labelSelector=on`);
  const unbound = await api.watch(`${pods(ns)}?watch=true&fieldSelector=spec.nodeName%3D`);
  const ofNode = await api.watch(`/api/v1/pods?watch=true&fieldSelector=spec.nodeName%3Dnode`);
  await api.post(pods(ns), pod('a'));
  await api.patch(pods(ns, 'a'), 'merge', { metadata: { labels: { on: '' } } });
  await api.post(`${pods(ns, 'a')}/binding`, { metadata: { name: 'a' }, target: { name: 'node' } });
  await api.patch(pods(ns, 'a'), 'merge', { metadata: { labels: null } });
  expect(told(await take(byLabel, 3))).toEqual(['ADDED a', 'MODIFIED a', 'DELETED a']);
  expect(told(await take(unbound, 3))).toEqual(['ADDED a', 'MODIFIED a', 'DELETED a']);
  expect(told(await take(ofNode, 2))).toEqual(['ADDED a', 'MODIFIED a']);
});

test('sendInitialEvents marks the end of the present state with a bookmark', async () => {
  const ns = await api.namespace();
  for (const name of 'ba') await api.post(configMaps(ns), { metadata: { name } });
  const query = 'watch=true&sendInitialEvents=true&allowWatchBookmarks=true&resourceVersionMatch=NotOlderThan';
  const watch = await api.watch(`${configMaps(ns)}?${query}`);
  await api.delete(configMaps(ns, 'a'));
  const events = await take(watch, 4);
  expect(told(events)).toEqual(['ADDED a', 'ADDED b', 'BOOKMARK', 'DELETED a']);
  expect(events[2].object.metadata.annotations).toEqual({ 'k8s.io/initial-events-end': 'true' });
});

test('a watch gets a bookmark before its time is up, and then ends', async () => {
  const watch = await api.watch(`${configMaps(await api.namespace())}?watch=true&allowWatchBookmarks=true&timeoutSeconds=10`);
  clock.advance(10_000);
  expect((await watch.next()).type).toBe('BOOKMARK');
  expect(await watch.next()).toBeUndefined();
});

test('a watch from before a compaction gets 410', async () => {
  const ns = await api.namespace();
  const { body } = await api.post(configMaps(ns), { metadata: { name: 'a' } });
  await api.delete(configMaps(ns, 'a'));
  clock.advance(7 * 60_000);
  await api.core.cache.store.compact(api.core.cache.revision);
  const watch = await api.watch(`${configMaps(ns)}?watch=true&resourceVersion=${body.metadata.resourceVersion}`);
  expect(await watch.next()).toMatchObject({ type: 'ERROR', object: { code: 410, reason: 'Expired' } });
  expect(await watch.next()).toBeUndefined();
});

test('every watcher sees concurrent writes once, in the order of their revisions', async () => {
  const ns = await api.namespace();
  const watches = await Promise.all([1, 2, 3].map(() => api.watch(`${configMaps(ns)}?watch=true`)));
  const replies = await Promise.all(
    Array.from({ length: 300 }, () => api.post(configMaps(ns), { metadata: { generateName: 'a' } })),
  );
  const written = replies.map(({ body }) => body).sort((a, b) => a.metadata.resourceVersion - b.metadata.resourceVersion);
  for (const watch of watches) expect((await take(watch, 300)).map(({ object }) => object)).toEqual(written);
});
