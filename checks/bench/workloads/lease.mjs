// Renewing 500 leases as kubelets do: each update sends the last reply back with a later renewTime.
import assert from 'node:assert/strict';
import { lease, NAMESPACE } from '../fixtures.mjs';
import { FORMATS } from '../formats.mjs';
import { drive, expectStatus, range } from '../load.mjs';
import { editBody, numberField, OBJECT } from '../protobuf.mjs';
import { prepare } from '../wire.mjs';

const LEASES = `/apis/coordination.k8s.io/v1/namespaces/${NAMESPACE}/leases`;
const RENEW_TIME_FIELD = 4;
const RENEW_TIME_KEY = '"renewTime":"';
const CLIENTS = 64;
const KEEP = { keep: true };

const timestamp = (second) => new Date(second * 1000).toISOString().replace('Z', '000Z');

const RENEWED = {
  json(body, second) {
    body.write(timestamp(second), body.indexOf(RENEW_TIME_KEY) + RENEW_TIME_KEY.length);
    return body;
  },
  protobuf: (body, second) => editBody(body, [OBJECT.spec, RENEW_TIME_FIELD], () => numberField(1, second)),
};

export default async function renewLeases(run) {
  await run.setUp();
  const leases = range(run.stored(500, 2 * CLIENTS)).map((index) => ({ name: `node-${index}` }));
  await run.store(leases.length, (index) => prepare('POST', LEASES, { body: lease(leases[index].name) }));
  const [reader] = await run.wires(1);
  let clock = 1_750_000_000;

  for (const [formatName, { type }] of Object.entries(FORMATS)) {
    await drive({ clients: 16, count: leases.length }, async (index) => {
      const request = prepare('GET', `${LEASES}/${leases[index].name}`, { accept: type });
      leases[index].body = expectStatus(await reader.send(request, KEEP), 200).bytes;
    });
    const idle = [...leases];
    async function renew(wire) {
      const held = idle.shift();
      held.renewed = ++clock;
      const body = RENEWED[formatName](held.body, held.renewed);
      const reply = await wire.send(prepare('PUT', `${LEASES}/${held.name}`, { body, type, accept: type }), KEEP);
      held.body = reply.bytes;
      idle.push(held);
      return reply;
    }
    await run.phase(`${formatName}-${CLIENTS}`, { clients: CLIENTS, count: run.work(3000), send: renew });

    const stored = new Map();
    for await (const { metadata, spec } of run.objects(LEASES)) stored.set(metadata.name, spec.renewTime);
    for (const { name, renewed } of leases)
      if (renewed) assert.equal(stored.get(name), timestamp(renewed), `lease ${name} lost its last renewal`);
  }
  run.recordMemory();

  const stale = await run.call('GET', `${LEASES}/node-0`);
  await run.call('PUT', `${LEASES}/node-0`, { ...stale, spec: { ...stale.spec, leaseTransitions: 1 } });
  expectStatus(await run.client().request('PUT', `${LEASES}/node-0`, { body: stale }), 409);
}
