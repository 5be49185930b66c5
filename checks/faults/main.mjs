// Puts a server through crashes, stalls, damage and bad input, and says which drills it holds.
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { runDrill } from './drill.mjs';

const GROUPS = new Map([
  [
    'first',
    [
      'kill',
      'counter',
      'watch-order',
      'slow-reader',
      'flood',
      'store-stall',
      'webhook-down',
      'oversize',
      'slow-disk',
      'disk-full',
      'shutdown',
    ],
  ],
  ['guards', ['upgrade-body', 'upgrade-relay', 'metrics-growth', 'debug-signal']],
  ['data', ['damaged-store', 'moved-store', 'etcd-restore', 'wrong-release', 'missing-key']],
  [
    'load',
    [
      'watch-herd',
      'dense-bodies',
      'audited-list',
      'hot-object',
      'medium-writes',
      'conversion-list',
      'short-history',
      'paging-cost',
      'large-store',
    ],
  ],
]);
const DRILLS = [...GROUPS.values()].flat();
const SHOWN_PROBLEMS = 8;
const USAGE = `npm run faults -- [options] [group | drill | FILE.mjs ...]     the default is the group first
  --target TARGET   reference or product (the default)
  --store etcd      run the product on etcd, not on its embedded store
  --verbose         also print each drill's observations
${[...GROUPS].map(([group, drills]) => `${group}: ${drills.join(' ')}`).join('\n')}
store-stall needs etcd: on the embedded store it is skipped, unless it is named, which runs it on etcd.
The product runs on the Node that is first on PATH. Run upgrade-body and upgrade-relay on Node 26 too.
The comment at the top of each file in checks/faults/cases says what must hold. Several drills set time limits: use a quiet machine.`;

/** The drills that one argument stands for, as `{name, url, isNamed}`. */
function drillsOf(word) {
  const inCases = (name) => ({ name, url: `./cases/${name}.mjs`, isNamed: name === word });
  if (GROUPS.has(word)) return GROUPS.get(word).map(inCases);
  if (DRILLS.includes(word)) return [inCases(word)];
  if (word.endsWith('.mjs') && existsSync(word))
    return [{ name: basename(word, '.mjs'), url: pathToFileURL(word).href, isNamed: true }];
  throw new Error(`there is no group, drill or file "${word}"`);
}

function readArguments() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      target: { type: 'string', default: 'product' },
      store: { type: 'string', default: 'embedded' },
      verbose: { type: 'boolean' },
      help: { type: 'boolean' },
    },
  });
  if (!['reference', 'product'].includes(values.target)) throw new Error('--target takes reference or product');
  if (!['embedded', 'etcd'].includes(values.store)) throw new Error('--store takes embedded or etcd');
  return { ...values, chosen: (positionals.length > 0 ? positionals : ['first']).flatMap(drillsOf) };
}

function obstacleTo(drill, { target, store, isNamed }) {
  if (drill.isProductOnly && target === 'reference') return 'only for the product';
  if (drill.needsEtcd && target === 'product' && store !== 'etcd' && !isNamed) return 'needs --store etcd';
  return drill.obstacle;
}

async function faults({ target, store, chosen, verbose }) {
  const say = (verdict, name, text) => console.log(`${verdict.padEnd(8)}${name.padEnd(16)} ${text}`);
  const detail = (text) => console.log(`          ${text.slice(0, 1500)}`);
  let [held, run] = [0, 0];
  for (const { name, url, isNamed } of chosen) {
    const drill = await import(url);
    const obstacle = obstacleTo(drill, { target, store, isNamed });
    if (obstacle) {
      say('skipped', name, obstacle);
      continue;
    }
    const { figure, problems, notes } = await runDrill(drill, target, drill.needsEtcd ? 'etcd' : (drill.store ?? store));
    run++;
    if (problems.length === 0) held++;
    say(problems.length === 0 ? 'holds' : 'FAILS', name, figure);
    for (const problem of problems.slice(0, SHOWN_PROBLEMS)) detail(`x ${problem}`);
    if (problems.length > SHOWN_PROBLEMS) detail(`x and ${problems.length - SHOWN_PROBLEMS} more`);
    if (verbose) for (const note of notes) detail(`. ${note}`);
  }
  console.log(`faults: ${held}/${run} drills hold`);
  return run > 0 && held === run ? 0 : 1;
}

async function main() {
  let options;
  try {
    options = readArguments();
  } catch (error) {
    console.error(`faults: ${error.message}\n${USAGE}`);
    return 2;
  }
  if (!options.help) return faults(options);
  console.log(USAGE);
  return 0;
}

process.exitCode = await main();
process.stdout.write('', () => process.exit());
