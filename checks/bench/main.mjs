// The command line of `bench`.
import { parseArgs } from 'node:util';
import { compare, figure, formatRow, HEADING, misses, overallMean, parseMinimum } from './report.mjs';
import { runWorkload } from './run.mjs';

const WORKLOADS = ['start', 'restart', 'get', 'create', 'lease', 'patch-status', 'apply', 'custom', 'list', 'watch', 'crds'];
const TARGETS = ['reference', 'product'];
const USAGE = `npm run bench -- [options] [workload ...]
  --only TARGET      run only the reference or only the product
  --store etcd       run the product on etcd, not on its embedded store, and show each one's CPU apart
  --scale N          multiply the stored data; below 1 it shortens the runs too, for a quick try
  --json             print one JSON document, not a table
  --min NAME=RATIO   exit 1 unless that ratio is reached; NAME is WORKLOAD.METRIC, may hold *, or is "mean"
workloads: ${WORKLOADS.join(' ')}
A ratio above 1 means that the product is better. checks/bench/README.md explains the metrics.`;

function readArguments() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      only: { type: 'string' },
      store: { type: 'string', default: 'embedded' },
      scale: { type: 'string', default: '1' },
      min: { type: 'string', multiple: true, default: [] },
      json: { type: 'boolean' },
      help: { type: 'boolean' },
    },
  });
  const unknown = positionals.find((name) => !WORKLOADS.includes(name));
  if (unknown) throw new Error(`there is no workload "${unknown}"`);
  if (values.only && !TARGETS.includes(values.only)) throw new Error('--only takes reference or product');
  if (values.only && values.min.length > 0) throw new Error('--min compares both servers, so it cannot go with --only');
  if (!['embedded', 'etcd'].includes(values.store)) throw new Error('--store takes embedded or etcd');
  if (!(Number(values.scale) > 0)) throw new Error('--scale takes a number above 0');
  return {
    ...values,
    scale: Number(values.scale),
    minimums: values.min.map(parseMinimum),
    targets: values.only ? [values.only] : TARGETS,
    workloads: positionals.length > 0 ? [...new Set(positionals)] : WORKLOADS,
  };
}

async function bench({ workloads, targets, minimums, store, scale, json }) {
  const say = json ? () => {} : console.log;
  const rows = [];
  const failures = [];
  const seconds = Object.fromEntries(targets.map((target) => [target, 0]));
  say(HEADING);
  for (const name of workloads) {
    const { default: workload } = await import(`./workloads/${name}.mjs`);
    const metrics = {};
    for (const target of targets) {
      const began = performance.now();
      try {
        metrics[target] = await runWorkload(workload, target, { store, scale });
      } catch (error) {
        metrics[target] = error.metrics;
        failures.push({ workload: name, target, error: error.message });
        say(`${name}: the ${target} FAILED: ${error.message.slice(0, 2000)}`);
      }
      seconds[target] += (performance.now() - began) / 1000;
    }
    for (const row of compare(name, metrics)) {
      rows.push(row);
      say(formatRow(row));
    }
  }

  const missed = misses(minimums, rows);
  const mean = overallMean(rows);
  for (const miss of missed) say(`MISSED: ${miss}`);
  const took = targets.map((target) => `${target} ${Math.round(seconds[target])} s`).join(', ');
  say(`bench: geometric mean ${figure(mean)} (${workloads.length} workloads, ${failures.length} failed runs; ${took})`);
  if (json) console.log(JSON.stringify({ store, scale, metrics: rows, failures, missed, seconds, mean }, null, 1));
  return failures.length + missed.length > 0 ? 1 : 0;
}

async function main() {
  let options;
  try {
    options = readArguments();
  } catch (error) {
    console.error(`bench: ${error.message}\n${USAGE}`);
    return 2;
  }
  if (!options.help) return bench(options);
  console.log(USAGE);
  return 0;
}

process.exitCode = await main();
process.stdout.write('', () => process.exit());
