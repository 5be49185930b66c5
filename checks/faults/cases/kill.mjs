// SIGKILL in the middle of concurrent writes, four times; every second time etcd is killed too.
// Every acknowledged write must be there afterwards, resourceVersions never go back, and cluster IPs stay unique.
import { setTimeout as sleep } from 'node:timers/promises';
import { NAMESPACE } from '../../bench/fixtures.mjs';
import { crash, killTree, resume } from '../../bench/lifecycle.mjs';
import { range } from '../../bench/load.mjs';
import { until } from '../../bench/waiting.mjs';
import { attempt, CONFIG_MAPS, describe, MERGE_PATCH, revision } from '../drill.mjs';

/** So few addresses that an allocator which forgot some would soon hand one out again. */
export const flags = { 'service-cluster-ip-range': '10.96.0.0/23' };

const SERVICES = `/api/v1/namespaces/${NAMESPACE}/services`;
const KILL_AFTER_MS = [900, 1300, 700, 1100];
const WRITERS = 12;
const SERVICES_PER_ROUND = 80;
const PAYLOAD = 'x'.repeat(2000);

const service = (name, clusterIP) => ({ metadata: { name }, spec: { clusterIP, ports: [{ port: 80 }] } });

/** What the clients were told. An object's entry lists the states it may be in: two while a write is unanswered. */
class Ledger {
  states = new Map();
  addresses = new Map();
  revisions = new Set();
  highest = 0;
  floor = 0;
  acknowledged = 0;
  unanswered = 0;
}

/** Each writer takes object after object through create, two updates and, for every third, delete. */
async function writeConfigMaps(drill, ledger, client, prefix) {
  for (let serial = 0; serial < 20_000; serial++) {
    const name = `${prefix}-${serial}`;
    const path = `${CONFIG_MAPS}/${name}`;
    const steps = [
      ['1', 'POST', CONFIG_MAPS, { body: { metadata: { name }, data: { state: '1', payload: PAYLOAD } } }],
      ...['2', '3'].map((state) => [state, 'PATCH', path, { body: { data: { state } }, headers: MERGE_PATCH }]),
      ...(serial % 3 === 0 ? [['absent', 'DELETE', path]] : []),
    ];
    let [known, last] = ['absent', 0];
    for (const [state, ...request] of steps) {
      ledger.states.set(name, [known, state]);
      const reply = await attempt(client, ...request);
      if (!isAcknowledged(drill, ledger, reply)) return;
      known = state;
      ledger.states.set(name, [state]);
      if (state === 'absent') continue;
      const given = revision(reply.body);
      drill.expect(given > Math.max(ledger.floor, last), 'a write got a resourceVersion no higher than an earlier one');
      drill.expect(!ledger.revisions.has(given), 'two writes got the same resourceVersion');
      ledger.revisions.add(given);
      last = given;
      ledger.highest = Math.max(ledger.highest, given);
    }
  }
}

async function writeServices(drill, ledger, client, prefix, pauseMs) {
  for (const serial of range(SERVICES_PER_ROUND / 2)) {
    const reply = await attempt(client, 'POST', SERVICES, { body: service(`${prefix}-${serial}`) });
    if (!isAcknowledged(drill, ledger, reply)) return;
    ledger.addresses.set(reply.body.metadata.name, reply.body.spec.clusterIP);
    await sleep(pauseMs);
  }
}

function isAcknowledged(drill, ledger, reply) {
  const isSuccess = reply.status === 200 || reply.status === 201;
  drill.expect(isSuccess || reply.status === 0 || reply.status >= 500, `a write gave ${describe(reply)}`);
  ledger[isSuccess ? 'acknowledged' : 'unanswered']++;
  return isSuccess;
}

async function audit(drill, ledger) {
  const stored = new Map();
  for await (const { metadata, data } of drill.objects(CONFIG_MAPS))
    stored.set(metadata.name, data.payload === PAYLOAD ? data.state : 'damaged');
  for (const [name, allowed] of ledger.states) {
    const state = stored.get(name) ?? 'absent';
    drill.expect(allowed.includes(state), `${name} is in state ${state}, not ${allowed.join(' or ')}`);
    ledger.states.set(name, [state]); // once seen, it must stay
  }
  const list = await drill.call('GET', `${CONFIG_MAPS}?limit=1`);
  drill.expect(revision(list) >= ledger.highest, "a list's resourceVersion went back after a kill");
  ledger.floor = Math.max(ledger.highest, revision(list));

  const addresses = new Map(
    (await drill.call('GET', '/api/v1/services')).items.map(({ metadata, spec }) => [metadata.name, spec.clusterIP]),
  );
  for (const [name, address] of ledger.addresses)
    drill.expect(addresses.get(name) === address, `service ${name} or its address was lost`);
  drill.expect(new Set(addresses.values()).size === addresses.size, 'two services have the same cluster IP');
  const taken = [...ledger.addresses.values()].at(-1);
  const claim = await attempt(drill.client(), 'POST', SERVICES, { body: service('claimant', taken) });
  drill.expect(claim.status === 422, `asking for a taken cluster IP gave ${describe(claim)}`);
}

export default async function kill(drill) {
  const ledger = new Ledger();
  for (const [round, afterMs] of KILL_AFTER_MS.entries()) {
    const client = drill.client();
    const servicesBefore = ledger.addresses.size;
    const writers = [
      ...range(WRITERS).map((writer) => writeConfigMaps(drill, ledger, client, `r${round}-w${writer}`)),
      ...range(2).map((writer) =>
        writeServices(drill, ledger, client, `r${round}-w${writer}`, (2 * afterMs) / SERVICES_PER_ROUND),
      ),
    ];
    await until('writes are acknowledged', () => ledger.addresses.size > servicesBefore, { timeoutMs: 15_000 });
    await sleep(afterMs);
    await (round % 2 === 1 ? crash(drill.server) : killTree(drill.server.process));
    await Promise.all(writers);
    drill.disconnect();
    await resume(drill.server);
    await audit(drill, ledger);
  }
  return `${KILL_AFTER_MS.length} kills, ${ledger.acknowledged} acknowledged writes checked, ${ledger.unanswered} cut off, ${ledger.addresses.size} cluster IPs`;
}
