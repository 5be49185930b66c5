// Starting the server (and etcd) again with 10,000 pods stored: to /readyz, and on to the end of an informer's first list.
import assert from 'node:assert/strict';
import { PODS, verifyPod } from '../fixtures.mjs';
import { halt, resume } from '../lifecycle.mjs';
import { expectStatus } from '../load.mjs';
import { itemsOf, nameOf, unwrap } from '../protobuf.mjs';
import { cpuSinceSpawn } from '../usage.mjs';
import { until } from '../waiting.mjs';
import { PROTOBUF_TYPE, prepare } from '../wire.mjs';

export default async function restart(run) {
  await run.setUp();
  const names = await run.storePods(run.stored(10_000));
  run.disconnect();
  await halt(run.server);

  const began = performance.now();
  await resume(run.server);
  run.record('ready', performance.now() - began, 'ms');
  const [wire] = await run.wires(1);
  const request = prepare('GET', `${PODS}?resourceVersion=0`, { accept: PROTOBUF_TYPE });
  // The reference answers 429 until its cache is filled.
  const list = await until('the pods are listed', async () => expectStatus(await wire.send(request, { keep: true }), 200), {
    timeoutMs: 300_000,
  });
  run.record('listed', performance.now() - began, 'ms');
  run.record('cpu', cpuSinceSpawn(run.server) / 1000, 'ms');
  run.recordMemory();

  assert.equal(itemsOf(unwrap(list.bytes)).map(nameOf).sort().join(), names.join(), 'the pods differ after the restart');
  verifyPod(await run.call('GET', `${PODS}/${names.at(-1)}`));
}
