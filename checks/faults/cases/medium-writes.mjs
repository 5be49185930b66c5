// A scanner creates 100 reports at once: custom resources of a little under 256 KiB, with many small fields. No renewal
// of a leader's lease may wait 250 ms, and every report must be stored within a minute, after retries if need be.
// The reference: fails; a renewal takes 2 s.
import { range } from '../../bench/load.mjs';
import { allAtOnce, customObject, freeFormCrd, MAX_RENEWAL_MS, strain } from '../strain.mjs';

const WRITES = 100;
const CHECKS = 2800;

export default async function mediumWrites(drill) {
  const reports = await drill.install(freeFormCrd('Report'));
  const results = Object.fromEntries(
    range(CHECKS).map((line) => [`check-${line}`, { result: 'pass', severity: 'low', scored: true, source: { line } }]),
  );
  const body = Buffer.from(JSON.stringify(customObject('Report', { generateName: 'report-' }, { results })));
  const load = () => allAtOnce(drill, WRITES, () => ['POST', reports, { body }], { allowed: [201] });
  return strain(drill, load, { maxRenewalMs: MAX_RENEWAL_MS });
}
