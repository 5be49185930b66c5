// A DaemonSet's agents each send a small patch to the same large custom resource at once, and retry when told to. No
// renewal of a leader's lease may wait 250 ms, and every patch must be in the object within a minute.
// The reference: fails; a renewal takes 1.6 s, and some patches get no reply.
import { range } from '../../bench/load.mjs';
import { MERGE_PATCH } from '../drill.mjs';
import { allAtOnce, BUSY, customObject, freeFormCrd, MAX_RENEWAL_MS, strain } from '../strain.mjs';

const AGENTS = 60;
const ENTRIES = 1000;

export default async function hotObject(drill) {
  const fleets = await drill.install(freeFormCrd('Fleet'));
  const nodes = Object.fromEntries(
    range(ENTRIES).map((index) => [`node-${index}`, { phase: 'Ready', version: 'v1.2.3', observed: 1, message: 'all is well' }]),
  );
  await drill.call('POST', fleets, customObject('Fleet', { name: 'shared' }, { nodes }));

  const patch = (agent) => [
    'PATCH',
    `${fleets}/shared`,
    { body: { spec: { nodes: { [`node-${agent}`]: { observed: 2 } } } }, headers: MERGE_PATCH },
  ];
  const load = () => allAtOnce(drill, AGENTS, patch, { allowed: [200], retried: [409, ...BUSY] });
  const figure = await strain(drill, load, { maxRenewalMs: MAX_RENEWAL_MS });
  const { spec } = await drill.call('GET', `${fleets}/shared`);
  const landed = Object.values(spec.nodes).filter(({ observed }) => observed === 2).length;
  drill.expect(landed === AGENTS, `the object holds ${landed} of ${AGENTS} patches`);
  return figure;
}
