// SIGTERM with watches open and requests in flight. The requests must finish, the watches must be closed cleanly, and
// the server must exit with 0 within the 30 s that a pod gets by default, keeping all that it acknowledged.
import { setTimeout as sleep } from 'node:timers/promises';
import { killTree, resume } from '../../bench/lifecycle.mjs';
import { range } from '../../bench/load.mjs';
import { timed, within } from '../../bench/waiting.mjs';
import { attempt, CONFIG_MAPS, describe, isFailureStatus, revision, seconds } from '../drill.mjs';
import { slowCreate } from '../http1.mjs';
import { openWatch } from '../watcher.mjs';

const WATCHERS = 20;
const WRITERS = 8;
const MAX_EXIT_MS = 30_000;
const PATIENCE_MS = 75_000;

export default async function shutdown(drill) {
  const { server } = drill;
  const query = `fieldSelector=metadata.name%3Dslow&resourceVersion=${revision(await drill.call('GET', CONFIG_MAPS))}`;
  const watches = range(WATCHERS).map(() => openWatch(drill.client(), CONFIG_MAPS, query, () => {}));
  await Promise.all(watches.map(({ started }) => started));
  const finishUpload = slowCreate(drill, CONFIG_MAPS, { metadata: { name: 'slow' } });

  const acknowledged = [];
  const stopWriters = range(WRITERS).map((writer) => {
    const client = drill.client();
    return drill.repeat(async (turn) => {
      const name = `w${writer}-${turn}`;
      const reply = await attempt(client, 'POST', CONFIG_MAPS, { body: { metadata: { name } } });
      if (reply.status === 201) return acknowledged.push(name);
      drill.expect(reply.status === 0 || isFailureStatus(reply), `a write during the shutdown gave ${describe(reply)}`);
      await sleep(200);
    }, 5);
  });
  const endedEarly = await Promise.race([...watches.map(({ ended }) => ended), sleep(1000, false)]);
  drill.expect(!endedEarly, 'a watch ended before the SIGTERM');

  const exit = timed(() => within(PATIENCE_MS, 'exiting', server.process.stop('SIGTERM')).catch(() => ['none']));
  await sleep(1000);
  const uploadStatus = await within(10_000, 'the request in flight', finishUpload()).catch(() => 'no reply');
  drill.expect(uploadStatus === 201, `a request that was in flight gave: ${uploadStatus}`);
  await Promise.all(stopWriters.map((stop) => stop()));
  const {
    ms,
    result: [code, signal],
  } = await exit;
  await killTree(server.process);
  const clean = (await Promise.all(watches.map(({ ended }) => ended))).filter((outcome) => outcome === 'clean').length;
  drill.expect(code === 0, `the exit status was ${code ?? signal}`);
  drill.expect(ms <= MAX_EXIT_MS, `exiting took over ${seconds(MAX_EXIT_MS)}`);
  drill.expect(clean === WATCHERS, `${WATCHERS - clean} watches were cut off, not closed`);

  drill.disconnect();
  await resume(server);
  const lost = new Set([...acknowledged, ...(uploadStatus === 201 ? ['slow'] : [])]);
  for await (const { metadata } of drill.objects(CONFIG_MAPS)) lost.delete(metadata.name);
  drill.expect(lost.size === 0, `${lost.size} acknowledged writes were lost`);
  return `exit ${code ?? signal} after ${seconds(ms)}, ${clean}/${WATCHERS} watches closed cleanly, ${acknowledged.length - lost.size} writes kept`;
}
