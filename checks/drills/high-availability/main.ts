// Two servers on three etcd members, under load and faults. The history that clients saw is then checked against a model.
import { check } from './checker.ts';
import { type Cluster, startCluster, until } from './cluster.ts';
import { faults } from './faults.ts';
import type { History, Operation, WatchEvent } from './history.ts';
import { COLLECTION, type ConfigMap, NAMESPACE, runClient, runWatcher } from './load.ts';
import { proveCheckerCanFail } from './tampering.ts';

const CLIENTS = 8;
const WATCHERS = 4;
const WRITES_BETWEEN_FAULTS = 100;

async function record(cluster: Cluster): Promise<History> {
  const { servers } = cluster;
  const list = (index: 0 | 1) => servers[index].call<ConfigMap>('GET', COLLECTION);
  const bothServe = () =>
    until('both servers answer', async () => (await list(0)).status === 200 && (await list(1)).status === 200);
  await bothServe();
  await servers[0].call('POST', '/api/v1/namespaces', { metadata: { name: NAMESPACE } });
  const from = Number((await list(0)).body?.metadata?.resourceVersion);
  const operations: Operation[] = [];
  const watchers = Array.from({ length: WATCHERS }, (): WatchEvent[] => []);
  const [stopClients, stopWatchers] = [new AbortController(), new AbortController()];
  const watching = watchers.map((events) => runWatcher(servers, from, events, stopWatchers.signal));
  const working = Array.from({ length: CLIENTS }, (_, index) =>
    runClient(`client${index}`, servers, operations, stopClients.signal),
  );
  const acknowledged = () => operations.filter(({ verb, outcome }) => verb !== 'get' && outcome === 'ok').length;

  async function recover(): Promise<void> {
    await bothServe();
    const wanted = acknowledged() + WRITES_BETWEEN_FAULTS;
    await until('writes succeed again', () => acknowledged() >= wanted);
  }

  await recover();
  for (const [name, inject] of Object.entries(faults)) {
    const [began, before] = [performance.now(), acknowledged()];
    await inject(cluster);
    const meanwhile = acknowledged() - before;
    await recover();
    console.log(`${name}: ${meanwhile} writes meanwhile, over in ${((performance.now() - began) / 1000).toFixed(1)} s`);
  }
  stopClients.abort();
  await Promise.all(working);

  // One last write marks the end, so that every watcher is known to have had all before it.
  const end = { key: 'end', value: 'end', began: performance.now() };
  const { body } = await servers[0].call<ConfigMap>('POST', COLLECTION, {
    metadata: { name: end.key },
    data: { value: end.value },
  });
  operations.push({
    ...end,
    verb: 'create',
    outcome: 'ok',
    revision: Number(body?.metadata?.resourceVersion),
    ended: performance.now(),
  });
  await until('every watcher has seen the end', () => watchers.every((events) => events.some(({ key }) => key === end.key)));
  stopWatchers.abort();
  await Promise.all(watching);
  // An unanswered write may land later still, when only some are watching.
  return { operations, watchers: watchers.map((events) => events.slice(0, events.findIndex(({ key }) => key === end.key) + 1)) };
}

const cluster = await startCluster();
try {
  const history = await record(cluster);
  const broken = check(history);
  if (broken) throw new Error(`a promise broke: ${broken}`);
  const unknown = history.operations.filter(({ outcome }) => outcome === 'unknown').length;
  console.log(
    `Held: ${history.operations.length} operations (${unknown} unanswered), ${history.watchers[0]?.length} events at each watcher.`,
  );
  console.log(`The checker caught all ${proveCheckerCanFail(history)} spoiled copies of this history.`);
} catch (error) {
  console.error(
    ...cluster.servers.map(({ started, log }) => `The log of the server on port ${started.port} ends:\n${log}\n`),
    error,
  );
  process.exitCode = 1;
}
await cluster.stop();
process.exit();
