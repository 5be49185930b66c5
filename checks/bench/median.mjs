// Joins runs into one, of each figure's median: node checks/bench/median.mjs RUN.json... > MEDIAN.json
import { readFileSync } from 'node:fs';
import { percentile } from './load.mjs';
import { overallMean } from './report.mjs';

const runs = process.argv.slice(2).map((path) => JSON.parse(readFileSync(path, 'utf8')));
const median = (values) => percentile(values, 0.5);

const metrics = runs[0].metrics.map((row) => {
  const same = runs.map((run) => run.metrics.find(({ name }) => name === row.name));
  const [reference, product, ratio] = ['reference', 'product', 'ratio'].map((key) => median(same.map((one) => one[key])));
  return { ...row, reference, product, ratio };
});
console.log(
  JSON.stringify({ runs: runs.length, store: runs[0].store, scale: runs[0].scale, metrics, mean: overallMean(metrics) }, null, 1),
);
