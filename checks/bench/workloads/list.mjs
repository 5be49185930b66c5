// Listing 10,000 pods: all of them, one node's, and one label's. Except in "consistent", the lists ask for
// resourceVersion=0, as informers do, which the reference serves from its cache.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { appName, nodeName, PODS, podName } from '../fixtures.mjs';
import { FORMATS } from '../formats.mjs';
import { expectStatus, range } from '../load.mjs';
import { memory, resetPeakMemory } from '../usage.mjs';
import { until } from '../waiting.mjs';
import { prepare } from '../wire.mjs';

const CACHED = '/api/v1/pods?resourceVersion=0';
const PODS_PER_NODE = 30;
const PODS_PER_APP = 100;
const CHURN_EVERY_MS = 200;
const CHURN_PODS = 20;
const CHURN_BYTES = 1500; // more than the churn can add, less than one pod

/** Keeps changing pods, as a live cluster does, so that a stored copy of a whole reply is of little use. */
function churn(wire, names) {
  let isOn = true;
  const done = (async () => {
    for (let tick = 0; isOn && tick < 50_000; tick++) {
      const patch = { body: { metadata: { annotations: { tick: String(tick) } } }, type: 'application/merge-patch+json' };
      expectStatus(await wire.send(prepare('PATCH', `${PODS}/${names[tick % Math.min(CHURN_PODS, names.length)]}`, patch)), 200);
      await sleep(CHURN_EVERY_MS);
    }
  })();
  done.catch(() => {}); // reported by the function below
  return () => {
    isOn = false;
    return done;
  };
}

/** Cuts a JSON list into its items, as it may be longer than the longest string. Relies on the fixtures' plain text. */
function jsonItems(bytes) {
  const items = [];
  const [open, close, listEnd] = Buffer.from('{}]');
  for (let at = bytes.indexOf('"items":['), depth = 0, start; depth > 0 || bytes[at] !== listEnd; at++) {
    assert.ok(at >= 0 && at < bytes.length, 'a list is cut short');
    if (bytes[at] === open && depth++ === 0) start = at;
    else if (bytes[at] === close && --depth === 0) items.push(bytes.subarray(start, at + 1));
  }
  return items;
}

function verifyList(format, bytes, expectedNames) {
  const names =
    format === FORMATS.json
      ? jsonItems(bytes).map((item) => format.verifiedPodName(JSON.parse(item)))
      : format.items(format.decode(bytes)).map(format.verifiedPodName);
  assert.ok(
    names.sort().join() === expectedNames.join(),
    `a list holds the wrong pods: ${names.length}, where ${expectedNames.length} are due`,
  );
}

/** Verifies one full list before the timing; each timed one must then be as long, give or take the churn. */
async function fullLists(wire, path, format, names) {
  const request = prepare('GET', path, { accept: format.type });
  const { bytes, length } = expectStatus(await wire.send(request, { keep: true }), 200);
  verifyList(format, bytes, names);
  return async (timedWire) => {
    const reply = await timedWire.send(request);
    if (reply.status === 200 && Math.abs(reply.length - length) > CHURN_BYTES)
      throw new Error(`a full list had ${reply.length} bytes, not ${length}`);
    return reply;
  };
}

export default async function list(run) {
  await run.setUp();
  const total = run.stored(10_000);
  const [nodes, apps] = [Math.ceil(total / PODS_PER_NODE), Math.ceil(total / PODS_PER_APP)];
  const names = await run.storePods(total, { nodes, apps });
  await until('the cache holds the last pod', () => run.call('GET', `${PODS}/${names.at(-1)}?resourceVersion=0`));
  await sleep(500);
  run.record('stored.rss', memory(run.server).rss, 'MiB');
  const [wire, churnWire] = await run.wires(2);
  const stopChurn = churn(churnWire, names);

  const selections = [
    ['node', nodes, (node) => `fieldSelector=spec.nodeName%3D${nodeName(node)}`],
    ['label', apps, (app) => `labelSelector=app%3D${appName(app)}`],
  ];
  for (const [selection, groups, query] of selections) {
    const membersOf = (group) => range(Math.ceil((total - group) / groups)).map((turn) => podName(group + turn * groups));
    for (const [formatName, format] of Object.entries(FORMATS)) {
      const requests = range(groups).map((group) => prepare('GET', `${CACHED}&${query(group)}`, { accept: format.type }));
      await run.phase(`${selection}-${formatName}`, {
        clients: 8,
        seconds: 1.5,
        send: (timedWire, index, options) => timedWire.send(requests[index % groups], options),
        verify: (bytes, index) => verifyList(format, bytes, membersOf(index % groups)),
      });
    }
  }

  const senders = {};
  for (const [formatName, format] of Object.entries(FORMATS)) {
    senders[formatName] = await fullLists(wire, CACHED, format, names);
    await run.phase(`all-${formatName}`, { clients: 1, seconds: 2, send: senders[formatName], hasTail: false });
  }

  const crowd = await run.wires(10);
  resetPeakMemory(run.server);
  await Promise.all(crowd.map(async (member) => expectStatus(await senders.json(member), 200)));
  run.record('ten-at-once.peak', memory(run.server).peak, 'MiB');

  const send = await fullLists(wire, '/api/v1/pods', FORMATS.protobuf, names);
  await run.phase('consistent-protobuf', { clients: 1, seconds: 2, send, hasTail: false });
  await stopChurn();
}
