// etcd stops for 8 s (SIGSTOP), as in the incident in which leader-election requests timed out. Requests must finish
// or fail with a Status, on time; the health endpoints must tell the truth; and everything must recover.
import { setTimeout as sleep } from 'node:timers/promises';
import { range } from '../../bench/load.mjs';
import { timed, until } from '../../bench/waiting.mjs';
import { attempt, CONFIG_MAPS, describe, isFailureStatus, milliseconds, revision, seconds } from '../drill.mjs';
import { leader } from '../identities.mjs';
import { openWatch } from '../watcher.mjs';

export const needsEtcd = true;

const STALL_MS = 8000;
const LEASE_DEADLINE_MS = 6500; // it asks for ?timeout=5s
const HEALTH_DEADLINE_MS = 4800; // the reference has two etcd checks of 2 s each
const RECOVERY_MS = 10_000;

/** Follows ConfigMaps, resuming whenever the watch ends. */
function follow(drill, from) {
  const follower = { names: [], watches: 0 };
  const client = drill.client();
  drill.repeat(async () => {
    follower.watches++;
    await openWatch(client, CONFIG_MAPS, `resourceVersion=${from}`, ({ type, object }) => {
      if (type === 'ERROR') return drill.expect(object.code !== 410, 'the stall made a watcher relist');
      follower.names.push(object.metadata.name);
      from = revision(object);
    }).ended;
  }, 200);
  return follower;
}

async function checkDuringStall(drill, client) {
  const admin = drill.client(drill.server.pki.admin);
  const checks = [
    [admin, '/readyz', [500, 503]],
    [admin, '/livez', [200, 500, 503]],
    [admin, '/livez?exclude=etcd', [200]],
    [client, `${CONFIG_MAPS}?resourceVersion=0`, [200]],
  ];
  await Promise.all(
    checks.map(async ([caller, path, allowed]) => {
      const reply = await attempt(caller, 'GET', path, { timeoutMs: HEALTH_DEADLINE_MS });
      drill.note(`during the stall, ${path}: ${reply.status} in ${milliseconds(reply.ms)}`);
      drill.expect(allowed.includes(reply.status), `during the stall, ${path} gave ${describe(reply)}`);
    }),
  );
}

export default async function storeStall(drill) {
  const client = drill.client();
  const create = (name) => attempt(client, 'POST', CONFIG_MAPS, { body: { metadata: { name } } });
  const renew = await leader(drill);
  const follower = follow(drill, revision(await drill.call('GET', CONFIG_MAPS)));
  await create('before');
  await until('the watch works', () => follower.names.includes('before'), { timeoutMs: 5000 });

  process.kill(drill.server.etcd.pid, 'SIGSTOP');
  const pending = Promise.all([
    renew(),
    Promise.all(range(20).map((index) => create(`during-${index}`))),
    sleep(3000).then(() => checkDuringStall(drill, client)),
  ]);
  await sleep(STALL_MS);
  process.kill(drill.server.etcd.pid, 'SIGCONT');
  const recovery = await timed(() =>
    until(
      'the server has recovered',
      async () => {
        return (await renew()).status === 200 && (await attempt(client, 'GET', '/readyz')).status === 200;
      },
      { timeoutMs: RECOVERY_MS },
    ),
  );

  const [renewal, creations] = await pending;
  drill.note(`the renewal gave ${describe(renewal)}`);
  drill.expect(isFailureStatus(renewal) && renewal.status >= 500, `a renewal during the stall gave ${describe(renewal)}`);
  drill.expect(renewal.ms <= LEASE_DEADLINE_MS, `a renewal with ?timeout=5s took ${seconds(renewal.ms)}`);
  for (const reply of creations)
    drill.expect(reply.status === 201 || isFailureStatus(reply), `a create during the stall gave ${describe(reply)}`);

  drill.expect((await create('after')).status === 201, 'a create after the stall failed');
  await until('the watch has caught up', () => follower.names.includes('after'), { timeoutMs: RECOVERY_MS });
  const stored = (await drill.call('GET', CONFIG_MAPS)).items.map(({ metadata }) => metadata.name).sort();
  const finished = creations.filter(({ status }) => status === 201);
  drill.expect(
    finished.every(({ body }) => stored.includes(body.metadata.name)),
    'a create acknowledged around the stall was lost',
  );
  drill.expect(follower.names.toSorted().join() === stored.join(), 'the watcher did not see each write exactly once');
  return (
    `lease ${renewal.status} after ${seconds(renewal.ms)}, ${finished.length}/${creations.length} creates finished, ` +
    `watch ${follower.watches === 1 ? 'survived' : 'resumed'}, recovered in ${milliseconds(recovery.ms)}`
  );
}
