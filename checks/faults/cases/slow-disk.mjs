// Every flush to disk takes 300 ms (strace delays it). No write may be acknowledged sooner, which shows that writes wait
// for the disk; concurrent writes must share flushes; and readers must not wait for any of it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { range } from '../../bench/load.mjs';
import { processTree } from '../../bench/usage.mjs';
import { timed } from '../../bench/waiting.mjs';
import { attempt, CONFIG_MAPS, describe, milliseconds } from '../drill.mjs';

const DELAY_MS = 300;
const FLUSHES = 'fsync,fdatasync,msync';
const CROWD = 50;

async function delayFlushes(drill, pid) {
  const args = [
    '-f',
    '-o',
    '/dev/null',
    `--trace=${FLUSHES}`,
    `--inject=${FLUSHES}:delay_exit=${DELAY_MS * 1000}`,
    '-p',
    String(pid),
  ];
  const tracer = spawn('strace', args, { stdio: ['ignore', 'ignore', 'pipe'] });
  drill.cleanUps.push(() => tracer.kill('SIGKILL'));
  const [said] = await once(tracer.stderr, 'data');
  if (!String(said).includes('attached')) throw new Error(`strace could not attach: ${said}`);
}

export default async function slowDisk(drill) {
  const client = drill.client();
  async function create(name) {
    const reply = await attempt(client, 'POST', CONFIG_MAPS, { body: { metadata: { name } } });
    drill.expect(reply.status === 201, `a create gave ${describe(reply)}`);
    return reply.ms;
  }
  async function read() {
    const reply = await attempt(client, 'GET', `${CONFIG_MAPS}/before?resourceVersion=0`);
    drill.expect(reply.status === 200, `a read gave ${describe(reply)}`);
    reads.push(reply.ms);
  }

  const reads = [];
  await create('before');
  for (const pid of processTree(drill.server.etcd ?? drill.server.process)) await delayFlushes(drill, pid);
  const stopReading = drill.repeat(read, 25);
  const alone = [];
  for (const index of range(10)) alone.push(await create(`alone-${index}`));
  await stopReading();
  const crowd = await timed(() => Promise.all(range(CROWD).map((index) => create(`crowd-${index}`))));

  const quickest = Math.min(...alone);
  const usualRead = reads.toSorted((a, b) => a - b)[Math.floor(reads.length / 2)];
  drill.expect(quickest >= DELAY_MS, `a write was acknowledged after ${milliseconds(quickest)}, before its flush could end`);
  drill.expect(
    crowd.ms < (CROWD * DELAY_MS) / 3,
    `${CROWD} writes at once took ${milliseconds(crowd.ms)}: they do not share flushes`,
  );
  drill.expect(usualRead < DELAY_MS / 3, `the median read took ${milliseconds(usualRead)}: reads wait for the disk`);
  return `quickest write ${milliseconds(quickest)}, ${CROWD} at once ${milliseconds(crowd.ms)}, median read ${milliseconds(usualRead)}`;
}
