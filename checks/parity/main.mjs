// Sends the same requests to the real kube-apiserver and to the product, and reports where they differ.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { differences } from './observe.mjs';
import { runScenario } from './scenario.mjs';

const USAGE = `npm run parity -- [options] [scenario file or folder ...]
  --grep TEXT     only the cases whose name contains TEXT
  --store etcd    run the product on etcd, not on its embedded store
  --release 1.35  the release of both servers, for the files that name none (default 1.34)
  --part 1/2      only the first of each two files, to share a run among processes
  --show N        explain the first N differing cases of each file (default 3)
  --min PERCENT   exit 0 from this share of matching cases (default 100)
  --print         print the requests and the reference's replies, and run nothing else
  --fresh         ask the reference again, not its cached recording
  --self          compare the reference with a second run of itself, to check a scenario`;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    grep: { type: 'string', default: '' },
    store: { type: 'string', default: 'embedded' },
    release: { type: 'string' },
    part: { type: 'string', default: '1/1' },
    show: { type: 'string', default: '3' },
    min: { type: 'string', default: '100' },
    ...Object.fromEntries(['print', 'fresh', 'self', 'help'].map((name) => [name, { type: 'boolean' }])),
  },
});
const here = import.meta.dirname;

/** Files whose name starts with "_" hold helpers, not cases. */
function scenarioFiles(path) {
  if (!statSync(path).isDirectory()) return [path];
  const names = readdirSync(path, { recursive: true }).filter((name) => /(^|\/)[^_/][^/]*\.mjs$/.test(name));
  return names.sort().map((name) => join(path, name));
}

function withImports(file, found = new Set()) {
  if (found.has(file)) return found;
  found.add(file);
  for (const [, path] of readFileSync(file, 'utf8').matchAll(/ from '(\.[^']+)';/g))
    withImports(resolve(dirname(file), path), found);
  return found;
}

async function recording(file, scenario, cases) {
  const sources = [...withImports(file), ...withImports(join(here, 'scenario.mjs'))].map((path) => readFileSync(path));
  const key = createHash('sha256')
    .update(Buffer.concat(sources))
    .update(options.release ?? '')
    .update(cases.map(([name]) => name).join())
    .digest('hex');
  const folder = join(homedir(), '.cache/kube-recordings');
  const cached = join(folder, `${key}.json`);
  if (!options.fresh && existsSync(cached)) return JSON.parse(readFileSync(cached, 'utf8'));
  const results = await runScenario(scenario, cases, 'reference');
  mkdirSync(folder, { recursive: true });
  if (!Object.values(results).some(({ error }) => error)) writeFileSync(cached, JSON.stringify(results));
  return results;
}

function firstDifference(expected, actual) {
  if (expected.error) return [`the case fails on the reference: ${expected.error}`];
  for (const [index, { step, sent, saw }] of expected.steps.entries()) {
    if (!actual.steps[index]) return [`step ${index + 1} (${step}) was not reached: ${actual.error}`];
    const lines = differences(saw, actual.steps[index].saw);
    if (lines.length === 0) continue;
    return [`step ${index + 1}: ${step} ${JSON.stringify(sent)?.slice(0, 600) ?? ''}`, ...lines.slice(0, 8)];
  }
  if (actual.steps.length > expected.steps.length) return ['the product took more steps than the reference'];
  return actual.error ? [actual.error] : [];
}

async function compare(file) {
  const scenario = { release: options.release, ...(await import(pathToFileURL(file))) };
  const cases = Object.entries(scenario.default).filter(([name]) => name.includes(options.grep));
  if (cases.length === 0) return { matched: 0, total: 0 };
  const expected = await recording(file, scenario, cases);
  if (options.print) {
    console.log(JSON.stringify(expected, null, 1));
    return { matched: 0, total: 0 };
  }
  const title = relative(process.cwd(), file);
  let actual;
  try {
    actual = await runScenario(scenario, cases, options.self ? 'reference' : 'product', {
      store: scenario.store ?? options.store,
    });
  } catch (error) {
    console.log(`0/${cases.length} ${title}: ${error.message}`);
    return { matched: 0, total: cases.length };
  }
  const failures = cases
    .map(([name]) => [name, firstDifference(expected[name], actual[name])])
    .filter(([, lines]) => lines.length > 0);
  console.log(`${cases.length - failures.length}/${cases.length} ${title}`);
  for (const [name, lines] of failures.slice(0, Number(options.show)))
    console.log(`  x ${name}\n      ${lines.join('\n      ')}`);
  return { matched: cases.length - failures.length, total: cases.length };
}

if (options.help) {
  console.log(USAGE);
} else {
  const roots = positionals.length > 0 ? positionals.map((path) => resolve(path)) : [join(here, 'scenarios')];
  const results = [];
  const [part, parts] = options.part.split('/').map(Number);
  const files = roots.flatMap(scenarioFiles).filter((_, position) => position % parts === part - 1);
  for (const file of files) results.push(await compare(file));
  if (!options.print) {
    const sum = (field) => results.reduce((total, result) => total + result[field], 0);
    const percent = (100 * sum('matched')) / sum('total');
    console.log(`parity: ${sum('matched')}/${sum('total')} cases match (${(Math.floor(percent * 10) / 10).toFixed(1)}%)`);
    process.exitCode = percent >= Number(options.min) ? 0 : 1;
  }
}
process.stdout.write('', () => process.exit());
