// The embedded store holds 1 GiB of Secrets, as old Helm releases would fill it. After a restart the server must list them
// by label, list them whole and serve each, all within 300 MiB of its own memory.
import { randomBytes } from 'node:crypto';
import { NAMESPACE } from '../../bench/fixtures.mjs';
import { halt, resume } from '../../bench/lifecycle.mjs';
import { drive, expectStatus } from '../../bench/load.mjs';
import { ownMemory } from '../../bench/usage.mjs';
import { JSON_TYPE, PROTOBUF_TYPE, prepare } from '../../bench/wire.mjs';
import { seconds } from '../drill.mjs';
import { seed } from '../strain.mjs';

export const store = 'embedded';
export const isProductOnly = true;

const SECRETS = `/api/v1/namespaces/${NAMESPACE}/secrets`;
const COUNT = 4096;
const BYTES = 256 * 1024;
const MAX_MIB = 300;

export default async function largeStore(drill) {
  const { server } = drill;
  const data = { release: randomBytes(BYTES).toString('base64') };
  await seed(drill, SECRETS, COUNT, (index) => ({
    metadata: { name: `v${index}`, labels: { name: `app-${index % 500}` } },
    data,
  }));
  const filled = ownMemory(server);
  drill.disconnect();
  await halt(server);

  let peak = 0;
  const stop = drill.repeat(async () => {
    peak = Math.max(peak, ownMemory(server));
  }, 20);
  const began = performance.now();
  await resume(server);
  const [startMs, started] = [performance.now() - began, peak];
  const [wire] = await drill.wires(1);
  const read = async (path, accept) => expectStatus(await wire.send(prepare('GET', path, { accept })), 200).length;
  drill.expect((await read(`${SECRETS}?labelSelector=name%3Dapp-1`)) > 8 * BYTES, 'the list by label is too short');
  for (const type of [JSON_TYPE, PROTOBUF_TYPE]) drill.expect((await read(SECRETS, type)) > COUNT * BYTES, 'a list is too short');
  await drive({ clients: 4, count: COUNT }, (index) => read(`${SECRETS}/v${index}`, PROTOBUF_TYPE));
  await stop();
  drill.expect(peak <= MAX_MIB, `the server took ${Math.round(peak)} MiB of its own`);
  return `own memory: ${Math.round(filled)} MiB when filled, ${Math.round(started)} in a start of ${seconds(startMs)}, ${Math.round(peak)} serving`;
}
