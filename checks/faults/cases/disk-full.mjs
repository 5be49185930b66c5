// The store's disk, a small tmpfs, fills up. Writes must be refused with a Status and reads must go on. Once there is
// room again, writes must work (after a restart at worst), and nothing acknowledged may be lost, even to a SIGKILL.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { cpSync, mkdirSync, renameSync, rmSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { crash, halt, resume } from '../../bench/lifecycle.mjs';
import { until } from '../../bench/waiting.mjs';
import { attempt, CONFIG_MAPS, describe, isFailureStatus } from '../drill.mjs';

export const obstacle = process.env.PINNACE_PRIVATE_MOUNTS ? undefined : 'this system allows no private mount namespace';

const MIB = 1 << 20;
const DISK_BYTES = 384 * MIB; // etcd sets aside 128 MiB for its log
const ROOM_BYTES = 4 * MIB;
const WRITE_BYTES = 100_000;
const MAX_WRITES = DISK_BYTES / WRITE_BYTES;
const REFUSALS = 3;

/** Moves the store onto a tmpfs and leaves little room there. Returns the file that takes up the rest. */
async function moveToSmallDisk(drill) {
  const { server } = drill;
  const store = join(server.dir, server.etcd ? 'etcd' : 'data');
  drill.disconnect();
  await halt(server);
  renameSync(store, `${store}.moved`);
  mkdirSync(store);
  execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${DISK_BYTES},mode=700`, 'tmpfs', store]);
  drill.cleanUps.push(() => execFileSync('umount', ['--lazy', store]));
  cpSync(`${store}.moved`, store, { recursive: true });
  await resume(server);

  const ballast = join(store, 'ballast');
  const { bavail, bsize } = statfsSync(store);
  execFileSync('fallocate', ['--length', String(bavail * bsize - ROOM_BYTES), ballast]);
  return ballast;
}

export default async function diskFull(drill) {
  const ballast = await moveToSmallDisk(drill);
  const acknowledged = new Map();
  let client = drill.client();
  let serial = 0;
  async function write() {
    const body = { metadata: { name: `filler-${serial++}` }, data: { noise: randomBytes(WRITE_BYTES).toString('base64') } };
    const reply = await attempt(client, 'POST', `${CONFIG_MAPS}?timeout=3s`, { body, timeoutMs: 10_000 });
    if (reply.status === 201) acknowledged.set(body.metadata.name, body.data.noise);
    return reply;
  }

  const refusals = [];
  while (refusals.length < REFUSALS && serial < MAX_WRITES) {
    const reply = await write();
    if (reply.status !== 201) refusals.push(reply);
  }
  if (refusals.length === 0) throw new Error('more was acknowledged than the disk can hold');
  for (const reply of refusals)
    drill.expect(isFailureStatus(reply) && reply.status >= 500, `a write to the full disk gave ${describe(reply)}`);
  drill.note(`the first refusal was ${describe(refusals[0])}`);
  for (const [what, query] of [
    ['get', '/filler-0?'],
    ['list', '?limit=5&'],
    ['cached list', '?resourceVersion=0&fieldSelector=metadata.name%3Dfiller-0&'],
  ]) {
    const reply = await attempt(client, 'GET', `${CONFIG_MAPS}${query}timeout=3s`, { timeoutMs: 10_000 });
    drill.expect(reply.status === 200, `with the disk full, a ${what} gave ${describe(reply)}`);
  }
  const died = [
    ['the server', drill.server.process],
    ['etcd', drill.server.etcd],
  ].filter(([, program]) => program && !program.isRunning());
  for (const [name] of died) drill.expect(false, `${name} exited when the disk was full`);

  rmSync(ballast);
  const writesWork = (timeoutMs) =>
    until('writes work again', async () => (await write()).status === 201, { timeoutMs, everyMs: 250 });
  const healed = died.length === 0 && (await writesWork(10_000).catch(() => false));
  drill.disconnect();
  await crash(drill.server);
  await resume(drill.server);
  client = drill.client();
  await writesWork(10_000);

  const lost = new Map(acknowledged);
  for await (const { metadata, data } of drill.objects(CONFIG_MAPS))
    if (lost.get(metadata.name) === data.noise) lost.delete(metadata.name);
  drill.expect(lost.size === 0, `${lost.size} acknowledged writes were lost`);
  return `refused with ${refusals[0].status}; ${lost.size} of ${acknowledged.size} acknowledged writes lost; writable again ${healed ? 'by itself' : 'after a restart'}`;
}
