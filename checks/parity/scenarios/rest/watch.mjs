// Watches: where they start, what they report, and the transports that carry them.
import {
  brief,
  catchUp,
  configMap,
  configMaps,
  deployment,
  deployments,
  must,
  nodes,
  pod,
  pods,
  presentVersion,
  query,
  refused,
  seed,
  take,
  version,
} from './_objects.mjs';
import { http1, PROTOBUF, protobufEvents, webSocketFrames } from './_wire.mjs';

export const concurrency = 4;

const STREAMED_LIST = { sendInitialEvents: true, resourceVersionMatch: 'NotOlderThan', allowWatchBookmarks: true };

const watchUrl = (path, parameters) => path + query({ watch: true, ...parameters });
const create = (t, name, labels) => seed(t, configMaps(t), configMap(name, undefined, { labels }));
const change = (t, name, patch) => must(t.quietly.patch(configMaps(t, name), 'merge', patch));
const remove = (t, name) => must(t.quietly.delete(configMaps(t, name)));
const expect = async (t, watch, count) => t.record(`${count} events`, brief(await take(watch, count)));
/** The objects that exist when a watch starts come in no promised order. */
const expectInitial = async (t, watch, count) => t.record(`${count} initial events`, brief(await take(watch, count)).sort());

async function watchFromNow(t, path, parameters, options) {
  return t.watch(watchUrl(path, { resourceVersion: await presentVersion(t, path), ...parameters }), options);
}

export default {
  async 'a watch reports whole objects as they are added, modified and deleted'(t) {
    const watch = await watchFromNow(t, configMaps(t));
    t.record('reply', [watch.status, watch.headers['content-type']]);
    await create(t, 'a');
    await change(t, 'a', { data: { a: '2' } });
    await remove(t, 'a');
    t.record('events', await take(watch, 3));
  },

  async 'without a version, a watch starts with the present state of each object'(t) {
    for (const name of 'abc') await create(t, name);
    await change(t, 'a', { data: { a: '2' } });
    await remove(t, 'b');
    const watch = await t.watch(watchUrl(configMaps(t)));
    await expectInitial(t, watch, 2);
    await remove(t, 'c');
    await expect(t, watch, 1);
  },

  async 'from version 0, a watch starts with existing objects too'(t) {
    await create(t, 'a');
    await catchUp(t, configMaps(t), await change(t, 'a', { data: { a: '2' } }));
    const watch = await t.watch(watchUrl(configMaps(t), { resourceVersion: 0 }));
    await create(t, 'b');
    t.record('events', await take(watch, 2));
  },

  async 'from an exact version, a watch replays what came after it'(t) {
    await create(t, 'a');
    const resourceVersion = version(await create(t, 'b'));
    await change(t, 'a', { data: { a: '2' } });
    await remove(t, 'b');
    await create(t, 'b');
    const watch = await t.watch(watchUrl(configMaps(t), { resourceVersion }));
    await create(t, 'c');
    await expect(t, watch, 4);
  },

  async "a watch resumes from any event's version, including a deletion's"(t) {
    const first = await watchFromNow(t, configMaps(t));
    const created = await create(t, 'a');
    const changed = await change(t, 'a', { data: { a: '2' } });
    await remove(t, 'a');
    await create(t, 'b');
    const versions = (await take(first, 3)).map((event) => version(event.object));
    t.record('versions', [
      versions[0] === version(created),
      versions[1] === version(changed),
      BigInt(versions[2]) > BigInt(versions[1]),
    ]);
    for (const [index, resourceVersion] of versions.entries()) {
      await expect(t, await t.watch(watchUrl(configMaps(t), { resourceVersion })), 3 - index);
    }
  },

  async 'a watch from a future version opens and stays empty'(t) {
    await create(t, 'a');
    const watch = await t.watch(watchUrl(configMaps(t), { resourceVersion: 999_999_999, timeoutSeconds: 1 }));
    await create(t, 'b');
    t.record('status', watch.status);
    await expect(t, watch, 1);
  },

  async 'a watch with malformed options is refused before it starts'(t) {
    const malformed = [{ labelSelector: 'a in' }, { fieldSelector: 'data.a=1' }, { timeoutSeconds: 'soon' }];
    for (const parameters of malformed) await t.get(watchUrl(configMaps(t), { timeoutSeconds: 1, ...parameters }));
    await refused(
      t,
      'a malformed version',
      t.quietly.get(watchUrl(configMaps(t), { timeoutSeconds: 1, resourceVersion: 'soon' })),
    );
  },

  async 'sendInitialEvents and resourceVersionMatch need each other'(t) {
    const invalid = [
      { sendInitialEvents: true },
      { resourceVersionMatch: 'NotOlderThan', resourceVersion: 0 },
      { ...STREAMED_LIST, resourceVersionMatch: 'Exact', resourceVersion: 1 },
    ];
    for (const parameters of invalid) await t.get(watchUrl(configMaps(t), { timeoutSeconds: 1, ...parameters }));
  },

  async 'every value of watch but false and 0 asks for a watch'(t) {
    await create(t, 'a');
    for (const value of ['1', 'True', 'yes', '', 'false', 'FALSE', '0']) {
      const first = await (await t.watch(`${configMaps(t)}?watch=${value}`)).next();
      t.record(`watch=${value}`, first.type ?? first.kind);
    }
  },

  async 'an object that enters or leaves a label selector is added or deleted'(t) {
    const watch = await watchFromNow(t, configMaps(t), { labelSelector: 'tier=web' });
    await create(t, 'a', { tier: 'db' });
    await change(t, 'a', { metadata: { labels: { tier: 'web' } } });
    await change(t, 'a', { data: { a: '2' } });
    const left = await change(t, 'a', { metadata: { labels: { tier: 'db' } }, data: { a: '3' } });
    await remove(t, 'a');
    await create(t, 'b', { tier: 'web' });
    const seen = await take(watch, 4);
    t.record(
      'events',
      seen.map(({ type, object }) => [type, object.metadata.name, object.metadata.labels, object.data]),
    );
    t.record('the deletion has the version of the write that caused it', version(seen[2].object) === version(left));
  },

  async 'a Pod that is bound moves between field selectors'(t) {
    const unbound = await watchFromNow(t, pods(t), { fieldSelector: 'spec.nodeName=' });
    const onNode = await watchFromNow(t, pods(t), { fieldSelector: 'spec.nodeName=n1' });
    await seed(t, pods(t), pod('elsewhere', { nodeName: 'n2' }), pod('a'));
    await seed(t, pods(t, 'a/binding'), { metadata: { name: 'a' }, target: { name: 'n1' } });
    await seed(t, pods(t), pod('b', { nodeName: 'n1' }));
    await expect(t, unbound, 2);
    await expect(t, onNode, 2);
  },

  async 'a watch of one name waits for the object and outlives it'(t) {
    const watch = await t.watch(watchUrl(configMaps(t), { fieldSelector: 'metadata.name=a' }));
    for (const name of ['ab', 'a', 'b']) await create(t, name);
    await remove(t, 'a');
    await create(t, 'a');
    await expect(t, watch, 3);
  },

  async "watch=true on an object's own URL is a plain get"(t) {
    await create(t, 'a');
    await t.get(watchUrl(configMaps(t, 'a'), { timeoutSeconds: 1 }));
    await t.get(watchUrl(configMaps(t, 'b'), { timeoutSeconds: 1 }));
  },

  async 'the legacy /watch/ paths serve collections and single names'(t) {
    const path = `/api/v1/watch/namespaces/${t.ns}/configmaps`;
    await create(t, 'a');
    const [all, single] = [await t.watch(path), await t.watch(`${path}/b`)];
    const everywhere = await t.watch(`/api/v1/watch/configmaps?fieldSelector=metadata.namespace%3D${t.ns}`);
    await create(t, 'b');
    await expect(t, all, 2);
    await expect(t, single, 1);
    await expect(t, everywhere, 2);
    await t.get(`${path}/b?fieldSelector=metadata.name%3Da&timeoutSeconds=1`);
  },

  async 'a watch sees its own namespace only, and a cluster-wide one sees all'(t) {
    const neighbour = { ns: `${t.ns}-2` };
    await seed(t, '/api/v1/namespaces', { metadata: { name: neighbour.ns } });
    const own = await watchFromNow(t, configMaps(t));
    const all = await watchFromNow(t, '/api/v1/configmaps', { labelSelector: `from=${t.ns}` });
    const ofNodes = await watchFromNow(t, nodes);
    await seed(t, configMaps(neighbour), configMap('theirs', {}, { labels: { from: t.ns } }));
    await create(t, 'ours', { from: t.ns });
    await seed(t, nodes, { metadata: { name: 'worker' } });
    await expect(t, own, 1);
    await expect(t, all, 2);
    await expect(t, ofNodes, 1);
  },

  async 'writes that store nothing cause no event'(t) {
    const stored = await create(t, 'a');
    const watch = await watchFromNow(t, configMaps(t));
    await must(t.quietly.put(configMaps(t, 'a'), stored));
    await change(t, 'a', { data: { absent: null } });
    await must(t.quietly.post(`${configMaps(t)}?dryRun=All`, configMap('dry')));
    await must(t.quietly.delete(`${configMaps(t, 'a')}?dryRun=All`));
    await t.post(configMaps(t), configMap('a'));
    await create(t, 'last');
    await expect(t, watch, 1);
  },

  async 'writes through subresources appear as changes of the parent'(t) {
    await seed(t, deployments(t), deployment('web'));
    const watch = await watchFromNow(t, deployments(t));
    await must(t.quietly.patch(deployments(t, 'web/scale'), 'merge', { spec: { replicas: 3 } }));
    await must(t.quietly.patch(deployments(t, 'web/status'), 'merge', { status: { replicas: 2 } }));
    t.record(
      'events',
      (await take(watch, 2)).map(({ type, object }) => [type, object.kind, object.spec.replicas, object.status]),
    );
  },

  async 'deleting an unbound Pod marks it before removing it'(t) {
    await seed(t, pods(t), pod('a'));
    const watch = await watchFromNow(t, pods(t));
    await must(t.quietly.delete(pods(t, 'a')));
    t.record(
      'events',
      (await take(watch, 2)).map(({ type, object }) => [type, object.metadata]),
    );
  },

  async 'watchers agree on the order of racing writes'(t) {
    const watches = [await watchFromNow(t, configMaps(t)), await watchFromNow(t, configMaps(t))];
    await Promise.all(Array.from({ length: 30 }, (_, index) => create(t, `n${index}`)));
    const [first, second] = await Promise.all(watches.map((watch) => take(watch, 30)));
    const versions = first.map((event) => BigInt(version(event.object)));
    t.record('distinct events', new Set(brief(first)).size);
    t.record(
      'versions grow',
      versions.every((value, index) => index === 0 || value > versions[index - 1]),
    );
    t.record('same order', brief(first).join() === brief(second).join());
  },

  async 'timeoutSeconds ends a watch cleanly'(t) {
    await create(t, 'a');
    await expect(t, await t.watch(watchUrl(configMaps(t), { timeoutSeconds: 2 })), 2);
  },

  async 'a streamed list ends its initial events with a bookmark'(t) {
    await create(t, 'b');
    const newest = await create(t, 'a');
    const watch = await t.watch(watchUrl(configMaps(t), STREAMED_LIST));
    await expectInitial(t, watch, 2);
    const [bookmark] = await take(watch, 1);
    t.record('bookmark', bookmark);
    t.record('not older than the objects', BigInt(version(bookmark.object)) >= BigInt(version(newest)));
    await create(t, 'c');
    await expect(t, watch, 1);
  },

  async 'an empty streamed list is a bookmark of the watched kind'(t) {
    for (const path of [deployments(t), pods(t)]) {
      t.record(path, await take(await t.watch(watchUrl(path, STREAMED_LIST)), 1), { ignore: ['spec', 'status'] });
    }
  },

  async 'a streamed list from an old version sends state, not history'(t) {
    const resourceVersion = version(await create(t, 'a'));
    await remove(t, 'a');
    await catchUp(t, configMaps(t), await create(t, 'b'));
    await expect(t, await t.watch(watchUrl(configMaps(t), { ...STREAMED_LIST, resourceVersion })), 2);
  },

  async 'a streamed list sends no bookmark unless bookmarks are allowed'(t) {
    await create(t, 'a');
    const watch = await t.watch(watchUrl(configMaps(t), { ...STREAMED_LIST, allowWatchBookmarks: false }));
    await expect(t, watch, 1);
    await create(t, 'b');
    await expect(t, watch, 1);
  },

  async 'sendInitialEvents=false starts at the present'(t) {
    await create(t, 'a');
    const watch = await t.watch(watchUrl(configMaps(t), { ...STREAMED_LIST, sendInitialEvents: false }));
    await create(t, 'b');
    await expect(t, watch, 1);
  },

  async 'a watch can carry metadata only'(t) {
    await create(t, 'a', { tier: 'web' });
    const send = { accept: 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1' };
    t.record('events', await take(await t.watch(watchUrl(configMaps(t), STREAMED_LIST), { send }), 2));
  },

  async 'a watch of Tables sends the columns once'(t) {
    const watch = await watchFromNow(t, configMaps(t), {}, { send: { accept: 'application/json;as=Table;g=meta.k8s.io;v=v1' } });
    await create(t, 'a');
    await remove(t, 'a');
    const summary = ({ type, object }) => [
      type,
      object.kind,
      object.columnDefinitions?.map(({ name }) => name),
      object.rows[0].cells.slice(0, 2),
    ];
    t.record('events', (await take(watch, 2)).map(summary));
  },

  async 'a protobuf watch is a stream of length-prefixed events'(t) {
    const resourceVersion = await presentVersion(t, configMaps(t));
    await create(t, 'a');
    await remove(t, 'a');
    const path = watchUrl(configMaps(t), { resourceVersion, timeoutSeconds: 2 });
    await t.get(path, { send: { accept: PROTOBUF }, pick: (_body, { bytes }) => protobufEvents(bytes) });
  },

  async 'over HTTP/1.1 a watch is chunked, one line per event'(t) {
    await create(t, 'a');
    const { status, headers, text } = await http1(t, 'GET', watchUrl(configMaps(t), { timeoutSeconds: 2 }));
    t.record('reply', [status, headers['content-type'], headers['transfer-encoding'], text.endsWith('\n')]);
    t.record(
      'events',
      text
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    );
  },

  async 'over WebSocket each event is one text frame'(t) {
    const resourceVersion = await presentVersion(t, configMaps(t));
    await create(t, 'a');
    await remove(t, 'a');
    const frames = await webSocketFrames(t, watchUrl(configMaps(t), { resourceVersion }), 2);
    t.record(
      'frames',
      frames.map(({ opcode, payload }) => ({ opcode, event: JSON.parse(payload) })),
    );
  },
};
