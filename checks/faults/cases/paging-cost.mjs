// A client pages through 20,000 ConfigMaps. Between its early and its late pages, another ConfigMap of 1 MB is rewritten
// 40 times. A late page must cost no more than 3 times the CPU of an early one (or of 2 ms, if that is more).
// The reference: holds.
import { setTimeout as sleep } from 'node:timers/promises';
import { percentile, range } from '../../bench/load.mjs';
import { cpuMeter } from '../../bench/usage.mjs';
import { CONFIG_MAPS } from '../drill.mjs';
import { rewriteBig, seed } from '../strain.mjs';

const OBJECTS = 20_000;
const PAGE_SIZE = 100;
const PAGES = 30;
const REWRITES = 40;
const MAX_RATIO = 3;
const NEGLIGIBLE_MS = 2;

const nameOf = (index) => `map-${String(index).padStart(5, '0')}`;

export default async function pagingCost(drill) {
  await seed(drill, CONFIG_MAPS, OBJECTS, (index) => ({ metadata: { name: nameOf(index) }, data: { text: 'b'.repeat(500) } }));
  await drill.call('POST', CONFIG_MAPS, { metadata: { name: 'big' } });
  const names = [];
  let token = '';

  /** Reads on, and resolves to the median milliseconds of CPU for a page. */
  async function readPages() {
    await sleep(2000); // lets the work that the writes left behind end
    const costs = [];
    for (const _ of range(PAGES)) {
      const used = cpuMeter(drill.server);
      const { items, metadata } = await drill.call(
        'GET',
        `${CONFIG_MAPS}?limit=${PAGE_SIZE}&continue=${encodeURIComponent(token)}`,
      );
      costs.push(used() / 1000);
      names.push(...items.map((item) => item.metadata.name));
      token = metadata.continue;
    }
    return percentile(costs, 0.5);
  }

  const early = await readPages();
  await rewriteBig(drill, REWRITES);
  const late = await readPages();
  drill.expect(
    names.join() === ['big', ...range(2 * PAGES * PAGE_SIZE - 1).map(nameOf)].join(),
    'the pages do not hold each object once, in order',
  );
  drill.expect(
    late <= MAX_RATIO * Math.max(early, NEGLIGIBLE_MS),
    `a late page costs ${(late / early).toFixed(1)} times an early one`,
  );
  return `CPU for a page: ${early.toFixed(1)} ms early, ${late.toFixed(1)} ms late`;
}
