// Many clients add to one counter by read, modify and write, while others merge their own keys into the same object.
// No update may be lost, and a get or list that starts after an acknowledged write must see it.
import { crd } from '../../bench/fixtures.mjs';
import { expectStatus, range } from '../../bench/load.mjs';
import { CONFIG_MAPS, MERGE_PATCH } from '../drill.mjs';

const ADDERS = 10;
const MERGERS = 3;
const TURNS = 15;
const MAX_TRIES = 1000;

/** The object keeps strings under `field`. Resolves to the number of conflicts. */
async function contend(drill, collection, field, template) {
  const path = `${collection}/counter`;
  await drill.call('POST', collection, { ...template, metadata: { name: 'counter' }, [field]: { count: '0' } });
  const witness = drill.client();
  const granted = new Set();
  let conflicts = 0;

  async function addOne(client) {
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const object = expectStatus(await client.request('GET', path), 200).body;
      const count = Number(object[field].count) + 1;
      object[field].count = String(count);
      if (expectStatus(await client.request('PUT', path, { body: object }), 200, 409).status === 200) return count;
      conflicts++;
    }
    throw new Error(`a client met ${MAX_TRIES} conflicts in a row`);
  }

  async function add(client) {
    for (const turn of range(TURNS)) {
      const count = await addOne(client);
      drill.expect(!granted.has(count), 'two updates from the same resourceVersion both succeeded');
      granted.add(count);
      const { body } = expectStatus(await witness.request('GET', turn % 2 === 0 ? path : collection), 200);
      drill.expect(
        Number((body.items?.[0] ?? body)[field].count) >= count,
        `a ${body.items ? 'list' : 'get'} missed an acknowledged write`,
      );
    }
  }

  async function merge(client, merger) {
    for (const turn of range(TURNS)) {
      expectStatus(
        await client.request('PATCH', path, { body: { [field]: { [`key-${merger}-${turn}`]: 'set' } }, headers: MERGE_PATCH }),
        200,
      );
    }
  }

  await Promise.all([
    ...range(ADDERS).map(() => add(drill.client())),
    ...range(MERGERS).map((merger) => merge(drill.client(), merger)),
  ]);
  const { count, ...keys } = (await drill.call('GET', path))[field];
  drill.expect(Number(count) === ADDERS * TURNS, `the counter is ${count} after ${ADDERS * TURNS} additions`);
  drill.expect(
    Object.keys(keys).length === MERGERS * TURNS,
    `${Object.keys(keys).length} of ${MERGERS * TURNS} merged keys are there`,
  );
  return conflicts;
}

export default async function counter(drill) {
  const tallies = await drill.install(
    crd('harness.example.com', 'Tally', { type: 'object', additionalProperties: { type: 'string' } }),
  );
  const conflicts =
    (await contend(drill, CONFIG_MAPS, 'data', {})) +
    (await contend(drill, tallies, 'spec', { apiVersion: 'harness.example.com/v1', kind: 'Tally' }));
  return `${2 * (ADDERS + MERGERS) * TURNS} updates of a ConfigMap and a custom resource, through ${conflicts} conflicts`;
}
