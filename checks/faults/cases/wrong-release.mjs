// The product joins the etcd of a running kube-apiserver 1.29, and nobody gave it --emulated-version. It must refuse,
// with a message, or behave as 1.29: no cluster IP is given out twice, and no default role changes. If it refuses, it
// must then do all that with --emulated-version=1.29. Only for the product.
import { setTimeout as sleep } from 'node:timers/promises';
import { discard, halt, killTree } from '../../bench/lifecycle.mjs';
import { until } from '../../bench/waiting.mjs';
import { connect } from '../../harness/client.mjs';
import { start } from '../../harness/servers.mjs';
import { attempt, describe } from '../drill.mjs';
import { commandOf, tryStart } from '../mishaps.mjs';

export const isProductOnly = true;

const SERVICES = '/api/v1/namespaces/default/services';
const SETTLE_MS = 3000;

async function roles(client) {
  const lists = await Promise.all(
    ['clusterroles', 'roles'].map((resource) => client.request('GET', `/apis/rbac.authorization.k8s.io/v1/${resource}`)),
  );
  return new Map(
    lists
      .flatMap(({ body }) => body.items)
      .map(({ metadata, rules }) => [`${metadata.namespace}/${metadata.name}`, JSON.stringify(rules)]),
  );
}

/** Asks each of two servers in turn for the same cluster IP. Resolves to whether both gave it. */
async function isGivenTwice(drill, clusterIP, [first, second]) {
  const create = (client) =>
    attempt(client, 'POST', SERVICES, {
      body: { metadata: { generateName: 'web-' }, spec: { clusterIP, ports: [{ port: 80 }] } },
    });
  const [given, again] = [await create(first), await create(second)];
  drill.expect(given.status === 201, `a Service with the free address ${clusterIP} gave ${describe(given)}`);
  return !drill.expect(again.status === 422, `a second Service with the address ${clusterIP} gave ${again.status}, not 422`);
}

async function join(drill, real) {
  const { program } = commandOf(drill.server);
  drill.disconnect();
  await halt(drill.server);
  // The drill's own server lends its program, port and log. All else is as for the real server.
  const product = { ...drill.server, pki: real.pki };
  const flags = { ...commandOf(real).flags, 'secure-port': product.port, 'advertise-address': '192.0.2.2' };
  const startAs = (release, when) =>
    tryStart(drill, product, { program, flags: { ...flags, 'emulated-version': release } }, when);
  drill.cleanUps.push(() => product.process.stop());

  const old = drill.own(connect(real));
  await until('1.29 has made its Service', async () => (await old.request('GET', `${SERVICES}/kubernetes`)).status === 200);
  const before = await roles(old);
  let state = await startAs(undefined, 'with no --emulated-version');
  if (state !== 'ready') {
    await killTree(product.process);
    if ((await startAs('1.29', 'as 1.29')) !== 'ready')
      throw new Error('the server did not start with --emulated-version=1.29 either');
    state += ', then ready as 1.29';
  }
  await sleep(SETTLE_MS);

  const joined = drill.own(connect(product));
  const twice = [
    await isGivenTwice(drill, '10.96.7.7', [joined, old]),
    await isGivenTwice(drill, '10.96.8.8', [old, joined]),
  ].filter(Boolean);
  const after = await roles(old);
  const changed = [...new Set([...before.keys(), ...after.keys()])].filter((name) => before.get(name) !== after.get(name));
  drill.expect(
    changed.length === 0,
    `${changed.length} default roles were changed or added, such as ${changed[0]?.split('/')[1]}`,
  );
  return `${state}; ${twice.length} of 2 addresses given twice; ${changed.length} roles changed`;
}

export default async function wrongRelease(drill) {
  const real = await start('reference', { release: '1.29' });
  return join(drill, real).finally(() => discard(real));
}
