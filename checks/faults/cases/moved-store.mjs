// The embedded store's file is renamed under the running server, as by a hand-made backup, and writes go on. The server
// may refuse them or exit, but what it acknowledged must not vanish: after a restart it serves all of that, or refuses,
// and then serves all of it once the file has its name back. Only for the product.
import { renameSync } from 'node:fs';
import { halt } from '../../bench/lifecycle.mjs';
import { range } from '../../bench/load.mjs';
import { attempt, CONFIG_MAPS, describe, isFailureStatus } from '../drill.mjs';
import { commandOf, expectExplained, filesHolding, logMark, startAndCompare } from '../mishaps.mjs';

export const isProductOnly = true;
export const store = 'embedded';

const MARKER = 'written-before-the-move';
const EARLY_WRITES = 10;
const LATE_WRITES = 30; // of 1 MB each, so that the store has to grow

export default async function movedStore(drill) {
  const { server } = drill;
  const command = commandOf(server);
  const truth = new Map(range(EARLY_WRITES).map((index) => [`early-${index}`, { text: MARKER }]));
  for (const [name, data] of truth) await drill.call('POST', CONFIG_MAPS, { metadata: { name }, data });

  const files = filesHolding(server, MARKER);
  const mark = logMark(server);
  for (const path of files) renameSync(path, `${path}.bak`);
  const client = drill.client();
  for (const name of range(LATE_WRITES).map((index) => `late-${index}`)) {
    const data = { text: name.padEnd(1e6, '.') };
    const reply = await attempt(client, 'POST', CONFIG_MAPS, { body: { metadata: { name }, data }, timeoutMs: 10_000 });
    if (reply.status === 201) {
      truth.set(name, data);
      continue;
    }
    drill.expect(reply.status === 0 || (isFailureStatus(reply) && reply.status >= 500), `a write gave ${describe(reply)}`);
    break;
  }
  if (!server.process.isRunning()) await expectExplained(drill, server, mark, 'with its file renamed');
  drill.disconnect();
  await halt(server);

  const restarted = await startAndCompare(drill, command, CONFIG_MAPS, truth, 'after a restart');
  const figure = `${truth.size} writes acknowledged; after a restart: ${restarted}`;
  if (restarted === 'right' || drill.problems.size > 0) return figure;
  for (const path of files) renameSync(`${path}.bak`, path);
  const repaired = await startAndCompare(drill, command, CONFIG_MAPS, truth, 'with the file back');
  drill.expect(repaired === 'right', 'with the file back, not every acknowledged write was served');
  return `${figure}; with the file back: ${repaired}`;
}
