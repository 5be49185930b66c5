// From spawning the server (and etcd) on an empty store to /readyz, and its memory when idle. The median of three starts.
import { setTimeout as sleep } from 'node:timers/promises';
import { discard } from '../lifecycle.mjs';
import { percentile } from '../load.mjs';
import { cpuSinceSpawn } from '../usage.mjs';

export default async function start(run) {
  const starts = [];
  const note = () => starts.push({ ms: run.server.readyMs, cpu: cpuSinceSpawn(run.server) });
  note();
  while (starts.length < run.work(3)) {
    await discard(run.server);
    run.server = await run.startServer();
    note();
  }
  // A server that says "ready" must already have done its bootstrapping.
  await run.call('GET', '/apis/rbac.authorization.k8s.io/v1/clusterroles/system:kube-scheduler');
  await run.call('GET', '/apis/scheduling.k8s.io/v1/priorityclasses/system-node-critical');
  run.record(
    'ready',
    percentile(
      starts.map(({ ms }) => ms),
      0.5,
    ),
    'ms',
  );
  run.record(
    'cpu',
    percentile(
      starts.map(({ cpu }) => cpu),
      0.5,
    ) / 1000,
    'ms',
  );
  await sleep(run.work(3000));
  run.recordMemory();
}
