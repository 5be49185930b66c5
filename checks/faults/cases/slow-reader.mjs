// Watchers and list readers that never read, over HTTP/2 and HTTP/1.1. Holding their replies would take over 2 GB.
// The same writes run without and then with them: memory may grow only a little more, and others must not wait.
import { setTimeout as sleep } from 'node:timers/promises';
import { drive, expectStatus, percentile, range } from '../../bench/load.mjs';
import { memory, resetPeakMemory } from '../../bench/usage.mjs';
import { within } from '../../bench/waiting.mjs';
import { prepare } from '../../bench/wire.mjs';
import { CONFIG_MAPS, MERGE_PATCH, milliseconds, revision } from '../drill.mjs';
import { rawGet } from '../http1.mjs';
import { plainReader } from '../identities.mjs';
import { openWatch } from '../watcher.mjs';

const OBJECTS = 400;
const OBJECT_BYTES = 50_000;
const WRITES = 800;
const STALLED_PER_KIND = 20;
const MAX_EXTRA_MIB = 300;
const MAX_DELAY_MS = 2000;

/** Writes, each time waiting for a healthy watcher to see it. Resolves to the latencies. */
async function writeAndWatch(drill, round) {
  const client = drill.client();
  const waiting = new Map();
  const from = revision(await drill.call('GET', `${CONFIG_MAPS}?limit=1`));
  const watch = openWatch(drill.client(), CONFIG_MAPS, `resourceVersion=${from}`, ({ object }) =>
    waiting.get(object.data?.tick)?.(),
  );
  await watch.started;
  const { latencies } = await drive({ clients: 2, count: WRITES }, async (index) => {
    const tick = `${round}-${index}`;
    const seen = new Promise((resolve) => waiting.set(tick, resolve));
    expectStatus(
      await client.request('PATCH', `${CONFIG_MAPS}/big-${index % OBJECTS}`, { body: { data: { tick } }, headers: MERGE_PATCH }),
      200,
    );
    await within(20_000, 'an event for the healthy watcher', seen);
  });
  watch.drop();
  return latencies;
}

async function withGrowth(server, action) {
  resetPeakMemory(server);
  const before = memory(server).rss;
  const latencies = await action();
  return { latencies, growth: memory(server).peak - before };
}

function stall(drill, identity, path) {
  for (const _ of range(STALLED_PER_KIND)) {
    drill
      .client(identity)
      .open('GET', path)
      .on('error', () => {})
      .pause();
    rawGet(drill, identity, path);
  }
}

export default async function slowReader(drill) {
  const reader = await plainReader(drill);
  const padding = 'x'.repeat(OBJECT_BYTES);
  await drill.store(OBJECTS, (index) =>
    prepare('POST', CONFIG_MAPS, { body: { metadata: { name: `big-${index}` }, data: { padding } } }),
  );

  const calm = await withGrowth(drill.server, () => writeAndWatch(drill, 'calm'));
  const stalled = await withGrowth(drill.server, async () => {
    stall(
      drill,
      reader,
      `${CONFIG_MAPS}?watch=true&resourceVersion=${revision(await drill.call('GET', `${CONFIG_MAPS}?limit=1`))}`,
    );
    await sleep(1000); // the watches begin before the lists fill this user's priority level
    stall(drill, reader, `${CONFIG_MAPS}?resourceVersion=0`);
    return writeAndWatch(drill, 'stalled');
  });

  const longest = percentile(stalled.latencies, 1);
  drill.expect(stalled.growth - calm.growth <= MAX_EXTRA_MIB, `the stalled readers cost over ${MAX_EXTRA_MIB} MiB`);
  drill.expect(longest <= MAX_DELAY_MS, `a write took ${milliseconds(longest)} to reach a healthy watcher`);
  const both = (format) => `${format(stalled)} (${format(calm)} without them)`;
  return (
    `${4 * STALLED_PER_KIND} stalled readers: memory ${both(({ growth }) => `+${Math.round(growth)} MiB`)}, ` +
    `others' p99 ${both(({ latencies }) => milliseconds(percentile(latencies, 0.99)))}`
  );
}
