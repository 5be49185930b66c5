// Delivering pod changes to watchers, each on its own connection. An operation is one event reaching one watcher,
// and its latency runs from sending the write. "fan-out": 500 watchers see every event. "node": 1,000 see their node's.
import assert from 'node:assert/strict';
import { nodeName, PODS, podName } from '../fixtures.mjs';
import { FORMATS } from '../formats.mjs';
import { drive, expectStatus, range } from '../load.mjs';
import { withWarmUp } from '../run.mjs';
import { memory } from '../usage.mjs';
import { within } from '../waiting.mjs';
import { prepare } from '../wire.mjs';

const NODE_WRITERS = 16;
const RECORD_EVERY = 100;

const marker = (phase, index) => `${phase}/${index}/`;

/** Opens a watcher for each query. Each has a queue, `due`, of the changes it is yet to see. */
async function openWatchers(run, format, queries, onProblem) {
  const { metadata } = await run.call('GET', `${PODS}?limit=1`);
  const watchers = (await run.wires(queries.length)).map((wire, index) => ({
    wire,
    due: [],
    seen: [],
    chunks: index % RECORD_EVERY === 0 ? [] : undefined,
  }));
  await drive(
    { clients: 16, count: watchers.length },
    (index) =>
      new Promise((resolve, reject) => {
        const watcher = watchers[index];
        const count = format.eventCounter(() => {
          const change = watcher.due.shift();
          if (!change) return onProblem(new Error('a watcher got an event that was not meant for it'));
          if (watcher.chunks) watcher.seen.push(change);
          change.onSeen();
        });
        const request = prepare('GET', `/api/v1/pods?watch=true&resourceVersion=${metadata.resourceVersion}${queries[index]}`, {
          accept: format.type,
        });
        watcher.wire
          .send(request, {
            onStatus: (status) => (status === 200 ? resolve() : reject(new Error(`a watch gave ${status}`))),
            onData(bytes) {
              watcher.chunks?.push(Buffer.from(bytes));
              count(bytes);
            },
          })
          .then(() => Promise.reject(new Error('the server ended a watch')))
          .catch((error) => {
            reject(error);
            onProblem(error);
          });
      }),
  );
  return watchers;
}

function verifyEvents(format, { chunks, seen }) {
  const events = format.events(Buffer.concat(chunks));
  assert.equal(events.length, seen.length);
  for (const [position, { type, object, bytes }] of events.entries()) {
    assert.equal(type, 'MODIFIED');
    assert.equal(format.verifiedPodName(object), seen[position].name);
    assert.ok(bytes.includes(seen[position].marker), 'a watcher saw the wrong change');
  }
}

/** Changes pod after pod; a writer goes on when `audience(watchers, pod)` have all seen its change. */
async function deliver(run, phase, format, { queries, pods, writers, count, audience }) {
  let onProblem;
  const problem = new Promise((_, reject) => (onProblem = reject));
  problem.catch(() => {}); // closing the watchers, at the end, is no problem
  const watchers = await openWatchers(run, format, queries, onProblem);
  const [writer] = await run.wires(1);
  const requests = range(withWarmUp(count)).map((index) =>
    prepare('PATCH', `${PODS}/${podName(index % pods)}`, {
      body: { metadata: { annotations: { change: marker(phase, index) } } },
      type: 'application/merge-patch+json',
      accept: format.type,
    }),
  );

  let latencies = [];
  function change(index) {
    const sent = performance.now();
    const seers = audience(watchers, index % pods);
    const seenByAll = new Promise((resolve) => {
      let left = seers.length;
      function onSeen() {
        latencies.push(performance.now() - sent);
        if (--left === 0) resolve();
      }
      const due = { name: podName(index % pods), marker: marker(phase, index), onSeen };
      for (const watcher of seers) watcher.due.push(due);
    });
    return Promise.all([writer.send(requests[index]).then((reply) => expectStatus(reply, 200)), seenByAll]);
  }
  const guarded = (work) => within(180_000, 'delivering the events', Promise.race([work, problem]));

  const first = requests.length - count;
  await guarded(drive({ clients: writers, count: first }, change));
  latencies = [];
  const result = await guarded(run.metered({ clients: writers, first, count }, change));
  run.recordPhase(phase, { ...result, latencies });
  run.record(`${phase}.rss`, memory(run.server).rss, 'MiB');
  for (const watcher of watchers) {
    watcher.wire.close();
    if (watcher.chunks) verifyEvents(format, watcher);
  }
}

export default async function watch(run) {
  await run.setUp();
  const nodes = run.work(1000, 4 * NODE_WRITERS);
  await run.storePods(run.stored(1000, nodes), { nodes });
  for (const [formatName, format] of Object.entries(FORMATS)) {
    await deliver(run, `fan-out-${formatName}`, format, {
      queries: range(run.work(500)).map(() => ''),
      pods: nodes,
      writers: 1,
      count: run.work(120, 10),
      audience: (watchers) => watchers,
    });
  }
  await deliver(run, 'node-protobuf', FORMATS.protobuf, {
    queries: range(nodes).map((node) => `&fieldSelector=spec.nodeName%3D${nodeName(node)}`),
    pods: nodes,
    writers: NODE_WRITERS,
    count: run.work(1000),
    audience: (watchers, pod) => [watchers[pod]],
  });
  run.record('peak', memory(run.server).peak, 'MiB');
}
