import { beforeAll, expect, test } from 'vitest';
import { useServer } from '../support/server.ts';
import { configMaps, namesIn, outcome, pod, pods } from './objects.ts';

const api = useServer();
const list = (path, query) => api.get(`${path}?${new URLSearchParams(query)}`);

let selected = '';
beforeAll(async () => {
  selected = pods(await api.namespace());
  await api.post(selected, pod('a', { nodeName: 'one' }, { labels: { tier: 'web', rank: '1' } }));
  await api.post(selected, pod('b', { nodeName: 'two' }, { labels: { tier: 'db', rank: '10' } }));
  await api.post(selected, pod('c'));
});

test.each([
  [{ labelSelector: 'tier=web' }, 'a'],
  [{ labelSelector: 'tier!=web' }, 'b c'],
  [{ labelSelector: 'tier in (web, db),rank>2' }, 'b'],
  [{ labelSelector: 'tier notin (db)' }, 'a c'],
  [{ labelSelector: '!tier' }, 'c'],
  [{ fieldSelector: 'spec.nodeName=two' }, 'b'],
  [{ fieldSelector: 'spec.nodeName=' }, 'c'],
  [{ fieldSelector: 'spec.nodeName!=,metadata.name!=a' }, 'b'],
  [{ fieldSelector: 'metadata.name=a', labelSelector: 'tier=db' }, ''],
])('%j selects "%s"', async (query, names) => {
  expect(namesIn(await list(selected, query))).toBe(names);
});

test.each([
  [{ labelSelector: 'tier in (web' }, '400 BadRequest'],
  [{ fieldSelector: 'spec.unknown=1' }, '400 BadRequest'],
  [{ limit: 'many' }, '400 BadRequest'],
  [{ continue: 'nonsense' }, '400 BadRequest'],
  [{ resourceVersion: 'soon' }, '400 BadRequest'],
  [{ resourceVersionMatch: 'Exact' }, '422 Invalid'],
])('%j is refused', async (query, expected) => {
  expect(outcome(await list(selected, query))).toBe(expected);
});

test('pages show one moment, whatever is written between them and even once the history has gone', async () => {
  const ns = await api.namespace();
  const path = configMaps(ns);
  for (const name of 'abcde') await api.post(path, { metadata: { name }, data: { key: 'old' } });
  const { metadata } = (await list(path, { limit: 2 })).body;
  expect(metadata.remainingItemCount).toBe(3);
  await api.delete(configMaps(ns, 'c'));
  await api.patch(configMaps(ns, 'd'), 'merge', { data: { key: 'new' } });
  await api.post(path, { metadata: { name: 'f' } });

  const rest = await list(path, { continue: metadata.continue });
  expect(rest.body.items.map((item) => item.metadata.name + item.data.key)).toEqual(['cold', 'dold', 'eold']);
  expect(rest.body.metadata).toEqual({ resourceVersion: metadata.resourceVersion });
  api.core.cache.forgetHistory();
  expect((await list(path, { continue: metadata.continue })).body).toEqual(rest.body);
  const exact = { resourceVersion: metadata.resourceVersion, resourceVersionMatch: 'Exact' };
  expect(namesIn(await list(path, exact))).toBe('a b c d e');
  expect(namesIn(await list(path, { resourceVersion: '0', limit: 1 }))).toBe('a b d e f');
});

test("a node's list follows its pods as they are bound, changed and deleted", async () => {
  const ns = await api.namespace();
  const onNode = async () => namesIn(await list('/api/v1/pods', { fieldSelector: 'spec.nodeName=followed' }));
  for (const name of 'ba') await api.post(pods(ns), pod(name));
  expect(await onNode()).toBe('');
  for (const name of 'ba') await api.post(`${pods(ns, name)}/binding`, { metadata: { name }, target: { name: 'followed' } });
  await api.patch(pods(ns, 'a'), 'merge', { metadata: { labels: { changed: 'yes' } } });
  expect(await onNode()).toBe('a b');
  await api.delete(pods(ns, 'a'), { gracePeriodSeconds: 0 });
  expect(await onNode()).toBe('b');
});

test("a label's list follows its objects as they are labelled and deleted", async () => {
  const ns = await api.namespace();
  // Enough of them to be indexed.
  await Promise.all(Array.from({ length: 500 }, () => api.post(configMaps(ns), { metadata: { generateName: 'other-' } })));
  const labelled = async () => namesIn(await list(configMaps(ns), { labelSelector: 'team=red' }));
  for (const name of 'cba')
    await api.post(configMaps(ns), { metadata: { name, labels: { team: name === 'b' ? 'blue' : 'red' } } });
  expect(await labelled()).toBe('a c');
  await api.patch(configMaps(ns, 'b'), 'merge', { metadata: { labels: { team: 'red' } } });
  await api.patch(configMaps(ns, 'a'), 'merge', { metadata: { labels: null } });
  expect(await labelled()).toBe('b c');
  for (const key of 'vwxyz') expect(namesIn(await list(configMaps(ns), { labelSelector: `${key}=1` }))).toBe('');
  await api.delete(configMaps(ns, 'c'));
  expect(await labelled()).toBe('b');
});
