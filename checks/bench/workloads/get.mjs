// Reading single pods, out of 1,000.
import assert from 'node:assert/strict';
import { PODS } from '../fixtures.mjs';
import { FORMATS } from '../formats.mjs';
import { prepare } from '../wire.mjs';

export default async function get(run) {
  await run.setUp();
  const names = await run.storePods(run.stored(1000));
  for (const [formatName, clients] of [
    ['json', 64],
    ['protobuf', 64],
    ['json', 1],
  ]) {
    const format = FORMATS[formatName];
    const requests = names.map((name) => prepare('GET', `${PODS}/${name}`, { accept: format.type }));
    await run.phase(`${formatName}-${clients}`, {
      clients,
      seconds: clients === 1 ? 1.5 : 2.25,
      send: (wire, index, options) => wire.send(requests[index % names.length], options),
      verify: (bytes, index) => assert.equal(format.verifiedPodName(format.decode(bytes)), names[index % names.length]),
    });
  }
  run.recordMemory();
}
