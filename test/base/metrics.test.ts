import { expect, test } from 'vitest';
import { Registry } from '../../src/base/metrics.ts';

const textOf = (registry) =>
  registry
    .scrape()
    .flatMap((family) => [...family.render()])
    .join('');

test('writes counters and cumulative histograms, with label values escaped', () => {
  const registry = new Registry();
  registry.counter('a_total', 'A.', ['name']).with('"\\\n').add(2);
  for (const value of [1, 2, 2e6]) registry.histogram('b', 'B.', [], [1, 1e6]).with().observe(value);
  expect(textOf(registry).split('\n')).toEqual([
    ...['# HELP a_total A.', '# TYPE a_total counter', String.raw`a_total{name="\"\\\n"} 2`, '# HELP b B.', '# TYPE b histogram'],
    ...['b_bucket{le="1"} 1', 'b_bucket{le="1e+06"} 2', 'b_bucket{le="+Inf"} 3', 'b_sum 2000003', 'b_count 3', ''],
  ]);
});

test('past the limit, new series are counted together', () => {
  const registry = new Registry();
  for (let index = 0; index < 10_005; index++) registry.counter('a_total', 'A.', ['name']).with(`n${index}`).add();
  expect(textOf(registry)).toContain('a_total{name="other"} 5\n');
});
