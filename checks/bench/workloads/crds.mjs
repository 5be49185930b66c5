// Installing 300 CRDs in 30 groups: until all are established, until each has been listed once (as the garbage
// collector does), and the first and later fetches of discovery and /openapi/v2 with all of them in.
import assert from 'node:assert/strict';
import { isEstablished } from '../cluster.mjs';
import { CRDS, collectionOf, crd, DATABASE_SPEC } from '../fixtures.mjs';
import { drive, expectStatus, percentile, range } from '../load.mjs';
import { cpuMeter } from '../usage.mjs';
import { timed, until } from '../waiting.mjs';
import { prepare } from '../wire.mjs';

const CLIENTS = 8;
const KINDS_PER_GROUP = 10;
const AGGREGATED_DISCOVERY = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
const KEEP = { keep: true };
const PATIENCE = { timeoutMs: 300_000, everyMs: 50 };

/** No two schemas are the same, as in a real cluster. */
function definition(index) {
  const properties = { ...DATABASE_SPEC.properties, [`option${index}`]: { type: 'string' } };
  return crd(`g${Math.floor(index / KINDS_PER_GROUP)}.example.com`, `Thing${index}`, { ...DATABASE_SPEC, properties });
}

/** Times the first fetch of a document in which `countKinds` finds every CRD, and then later fetches. */
async function timeDocument(run, name, wire, request, countKinds, kinds) {
  const began = performance.now();
  const complete = await until(
    `${name} holds every CRD`,
    async () => {
      const { bytes, length } = expectStatus(await wire.send(request, KEEP), 200);
      const ms = performance.now() - began;
      return countKinds(JSON.parse(bytes)) === kinds && { ms, length };
    },
    PATIENCE,
  );
  run.record(`${name}.first`, complete.ms, 'ms');
  const { latencies } = await drive({ clients: 1, count: 15 }, async () => {
    assert.equal(expectStatus(await wire.send(request), 200).length, complete.length, `${name} changed its length`);
  });
  run.record(`${name}.p50`, percentile(latencies, 0.5), 'ms');
}

export default async function crds(run) {
  await run.setUp();
  const definitions = range(run.stored(300)).map(definition);
  const creations = definitions.map((body) => prepare('POST', CRDS, { body }));
  const [wire] = await run.wires(1);
  const fetchOk = async (path) => JSON.parse(expectStatus(await wire.send(prepare('GET', path), KEEP), 200).bytes);
  const forEach = (action) => drive({ clients: CLIENTS, count: definitions.length }, action);

  const cpuUsed = cpuMeter(run.server);
  const established = await timed(async () => {
    await forEach(async (index) => expectStatus(await wire.send(creations[index]), 201));
    await forEach((index) =>
      until(
        'a CRD is established',
        async () => isEstablished(await fetchOk(`${CRDS}/${definitions[index].metadata.name}`)),
        PATIENCE,
      ),
    );
  });
  run.record('established', established.ms, 'ms');

  const served = await forEach(async (index) => {
    const { kind } = await until('a CRD is served', () => fetchOk(collectionOf(definitions[index])), PATIENCE);
    assert.equal(kind, `Thing${index}List`);
  });
  run.record('served', served.ms, 'ms');

  const inDiscovery = ({ items }) =>
    items.filter(({ metadata }) => metadata.name.endsWith('.example.com')).flatMap(({ versions }) => versions[0].resources)
      .length;
  await timeDocument(
    run,
    'discovery',
    wire,
    prepare('GET', '/apis', { accept: AGGREGATED_DISCOVERY }),
    inDiscovery,
    definitions.length,
  );
  const inOpenApi = (document) =>
    Object.entries(document.definitions).filter(
      ([name, schema]) => /\.Thing\d+$/.test(name) && schema.properties.spec.properties.users,
    ).length;
  await timeDocument(run, 'openapi-v2', wire, prepare('GET', '/openapi/v2'), inOpenApi, definitions.length);
  run.record('cpu', cpuUsed() / 1000, 'ms');
  run.recordMemory();
}
