// Strategic merge patches of pods' status, as kubelets send them.
import assert from 'node:assert/strict';
import { image, PODS, verifyPod } from '../fixtures.mjs';
import { FORMATS } from '../formats.mjs';
import { range } from '../load.mjs';
import { withWarmUp } from '../run.mjs';
import { prepare } from '../wire.mjs';

const CLIENTS = 64;
const CONDITIONS = ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'];
const STARTED = '2025-01-01T00:00:00Z';

const marker = (serial) => `probe ${serial} passed`;

function statusPatch(serial) {
  return {
    status: {
      '$setElementOrder/conditions': CONDITIONS.map((type) => ({ type })),
      conditions: CONDITIONS.map((type) => ({
        type,
        status: 'True',
        lastTransitionTime: STARTED,
        ...(type === 'Ready' && { message: marker(serial) }),
      })),
      containerStatuses: [
        {
          name: 'storefront',
          image: image(0),
          imageID: '',
          ready: true,
          restartCount: 0,
          state: { running: { startedAt: STARTED } },
        },
      ],
      phase: 'Running',
      hostIP: '192.0.2.10',
      podIP: '10.244.1.7',
      startTime: STARTED,
    },
  };
}

export default async function patchStatus(run) {
  await run.setUp();
  const names = await run.storePods(run.stored(500, 2 * CLIENTS));
  const count = run.work(900);
  const pathOf = (serial) => `${PODS}/${names[serial % names.length]}/status`;
  let first = 0;
  for (const [formatName, format] of Object.entries(FORMATS)) {
    const options = { type: 'application/strategic-merge-patch+json', accept: format.type };
    const requests = range(withWarmUp(count)).map((index) =>
      prepare('PATCH', pathOf(first + index), { body: statusPatch(first + index), ...options }),
    );
    const sent = await run.phase(`${formatName}-${CLIENTS}`, {
      clients: CLIENTS,
      count,
      send: (wire, index, sendOptions) => wire.send(requests[index], sendOptions),
      verify(bytes, index) {
        assert.equal(format.verifiedPodName(format.decode(bytes)), names[(first + index) % names.length]);
        assert.ok(bytes.includes(marker(first + index)), 'a reply lacks what was patched');
      },
    });
    first += sent;
  }
  run.recordMemory();

  let patched = 0;
  for await (const stored of run.objects(PODS)) {
    verifyPod(stored);
    if (stored.status.phase !== 'Running') continue;
    assert.deepEqual(
      stored.status.conditions.map(({ type }) => type),
      CONDITIONS,
    );
    patched++;
  }
  assert.equal(patched, Math.min(first, names.length), 'the number of patched pods is wrong');
}
