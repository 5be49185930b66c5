import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';

/** The largest young generation, in MiB, of a process whose objects live as long as those of concurrent writes. */
function largest(setUp) {
  const program = `
    import { getHeapSpaceStatistics } from 'node:v8';
    import { tuneEngine } from ${JSON.stringify(new URL('../../../src/server/cli/engine.ts', import.meta.url))};
    ${setUp}
    const held = [];
    let most = 0;
    for (let turn = 0; turn < 3000; turn++) {
      held[turn % 100] = Array.from({ length: 1000 }, (_, at) => ({ at }));
      most = Math.max(most, getHeapSpaceStatistics().find((space) => space.space_name === 'new_space').space_size);
      await new Promise(setImmediate);
    }
    process.stdout.write(String(most / 2 ** 20));`;
  const flags = ['--max-semi-space-size=32', '--no-allocation-site-pretenuring', '--import=tsx', '--input-type=module'];
  return Number(execFileSync(process.execPath, [...flags, '--eval', program]));
}

test('the young generation of a small heap stops growing at 16 MiB', () => {
  expect(largest('')).toBeGreaterThan(30);
  expect(largest('tuneEngine();')).toBeLessThanOrEqual(17);
});
