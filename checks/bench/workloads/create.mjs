// Creating pods with generateName, as the ReplicaSet controller does.
import assert from 'node:assert/strict';
import { PODS, pod, verifyPod } from '../fixtures.mjs';
import { FORMATS } from '../formats.mjs';
import { expectStatus } from '../load.mjs';
import { editBody, METADATA, OBJECT, without } from '../protobuf.mjs';
import { PROTOBUF_TYPE, prepare } from '../wire.mjs';

/** A stored pod read back as protobuf, less its name and what only the server may set. */
async function protobufBody(run) {
  const { metadata } = await run.call('POST', PODS, pod({}));
  const { bytes } = expectStatus(
    await run.client().request('GET', `${PODS}/${metadata.name}`, { headers: { accept: PROTOBUF_TYPE } }),
    200,
  );
  const unnamed = editBody(bytes, [OBJECT.metadata], (fields) => without(fields, Object.values(METADATA)));
  return editBody(unnamed, [], (fields) => without(fields, [OBJECT.status]));
}

export default async function create(run) {
  await run.setUp();
  const bodies = { json: pod({}), protobuf: await protobufBody(run) };
  let expected = 1 + (await run.storePods(run.stored(500))).length;
  for (const [clients, count] of [
    [64, 1500],
    [1, 300],
  ]) {
    for (const [formatName, format] of Object.entries(FORMATS)) {
      const request = prepare('POST', PODS, { body: bodies[formatName], type: format.type, accept: format.type });
      expected += await run.phase(`${formatName}-${clients}`, {
        clients,
        count: run.work(count),
        status: 201,
        send: (wire, _, options) => wire.send(request, options),
        verify: async (bytes) => verifyPod(await run.call('GET', `${PODS}/${format.verifiedPodName(format.decode(bytes))}`)),
      });
    }
  }
  run.recordMemory();
  assert.equal(await run.count(PODS), expected, 'the number of stored pods is wrong');
}
