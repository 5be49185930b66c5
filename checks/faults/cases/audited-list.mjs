// The audit policy logs lists of pods with their bodies, and one client lists 10,000 pods. The list must be served and
// logged whole, and no renewal of a leader's lease may wait 250 ms.
// The reference: holds; its longest renewal takes 10 ms.
import { PROTOBUF_TYPE, prepare } from '../../bench/wire.mjs';
import { describe } from '../drill.mjs';
import { auditing, expectAudited, insist, MAX_RENEWAL_MS, strain } from '../strain.mjs';

export const flags = auditing('list', 'pods');

const PODS = 10_000;
const LIST = '/api/v1/pods?resourceVersion=0';

export default async function auditedList(drill) {
  await drill.storePods(PODS);
  const [wire] = await drill.wires(1);
  async function list() {
    const reply = await insist(drill, () => wire.send(prepare('GET', LIST, { accept: PROTOBUF_TYPE })));
    if (reply.status !== 200) throw new Error(`the list gave ${describe(reply)}`);
    return `a list of ${reply.length >> 20} MiB`;
  }
  const figure = await strain(drill, list, { maxRenewalMs: MAX_RENEWAL_MS });
  await expectAudited(drill, LIST, PODS);
  return figure;
}
