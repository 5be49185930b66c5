// Holds `pinnace check` against the real server's dry run, on the add-ons in $WORKLOADS and on spoiled copies of their objects.
//
//   npm run check:manifests -- [--seed WORD] [--copies 200] [--release 1.34]
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { stringifyYaml } from '../../src/model/codec/yaml.ts';
import { Random } from '../fuzz/random.ts';
import { isDefinition, lackingWorkloads, readComponents, readList } from '../harness/workloads.mjs';
import { startDryRuns } from './dry-run.mjs';
import { spoil } from './spoil.ts';

const text = (value) => ({ type: 'string', default: value });
const { seed, copies, release } = parseArgs({ options: { seed: text('ci'), copies: text('200'), release: text('1.34') } }).values;
if (lackingWorkloads()) {
  console.error(lackingWorkloads());
  process.exit(2);
}

const folder = mkdtempSync(join(tmpdir(), 'pinnace-manifests-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));

/** Gives each case a file of its own, so that a finding's file tells whose it is. */
function save(name, cases) {
  mkdirSync(join(folder, name));
  return cases.map((each, at) => {
    const file = join(folder, name, `${String(at).padStart(5, '0')}.yaml`);
    writeFileSync(file, stringifyYaml(each.object));
    return { ...each, file };
  });
}

const check = (...args) =>
  new Promise((resolve, reject) => {
    const command = ['dist/pinnace.js', 'check', `--release=${release}`, '--output=json', ...args];
    execFile(process.execPath, command, { maxBuffer: 2 ** 28 }, (error, stdout, stderr) =>
      stdout && !stderr ? resolve(JSON.parse(stdout).findings) : reject(error ?? new Error(stderr)),
    );
  });

/** How the real server names the object as a whole. */
const isVague = (field) => !field || field === '<nil>';

function compare(title, cases, findings, verdicts) {
  const errors = findings.filter(({ severity }) => severity === 'error');
  const counts = { same: 0, refused: 0 };
  for (const { object, how, file } of cases) {
    const theirs = verdicts.get(file);
    const ours = errors.filter((finding) => finding.file === file);
    const missed = theirs.fields.filter((field) => !isVague(field) && !ours.some((finding) => finding.field === field));
    const isSame = theirs.isAccepted === (ours.length === 0) && missed.length === 0;
    counts.same += Number(isSame);
    counts.refused += Number(!theirs.isAccepted);
    if (isSame) continue;
    console.log(`differs: ${object.kind}, ${how}\n  real: ${theirs.message.slice(0, 600) || 'accepted'}`);
    console.log(
      `  ours: ${
        ours
          .map(({ field, message }) => `${field}: ${message}`)
          .join('; ')
          .slice(0, 600) || 'accepted'
      }`,
    );
  }
  console.log(`${title}: ${counts.same} of ${cases.length} verdicts are the same; the real server refuses ${counts.refused}`);
  return counts.same === cases.length && cases.length > 0;
}

async function timeOfOneFile(file) {
  const times = [];
  for (let run = 0; run < 9; run++) {
    const began = performance.now();
    await check(file);
    times.push(performance.now() - began);
  }
  return times.sort((a, b) => a - b)[4];
}

const listed = Object.entries(readComponents()).flatMap(([how, objects]) => objects.map((object) => ({ object, how })));
const examples = ['valid', 'invalid'].flatMap((sort) => readList(`examples/gateway-api-${sort}`));
const originals = save('add-ons', listed);
const objects = listed.map(({ object }) => object);

// Mostly a kind is picked first, as most objects are of a few kinds.
const random = new Random(seed);
const byKind = [...new Set(objects.map(({ kind }) => kind))].map((kind) => objects.filter((object) => object.kind === kind));
const spoiled = Array.from({ length: Number(copies) }, () =>
  spoil(random.pick(random.chance(70) ? random.pick(byKind) : objects), random),
);
// A spoiled definition would stand in for the sound one.
const spoiledDefinitions = save(
  'definitions',
  spoiled.filter(({ object }) => isDefinition(object)),
);
const spoiledOthers = save(
  'spoiled',
  spoiled.filter(({ object }) => !isDefinition(object)),
);
const exampleCases = save(
  'examples',
  examples.map(({ object, file }) => ({ object, how: file })),
);

const real = await startDryRuns(release, objects);
try {
  const checkMs = await timeOfOneFile(originals.find(({ object }) => object.kind === 'Deployment').file);
  console.log(`one Deployment: ${checkMs.toFixed(0)} ms; the real server's start: ${real.readyMs.toFixed(0)} ms`);
  async function checkAll() {
    const kinds = new Set([...spoiledOthers, ...exampleCases].map(({ object }) => object.kind));
    const isNeeded = ({ object }) => kinds.has(object.spec?.names?.kind) || /^(Priority|Runtime)Class$/.test(object.kind);
    const present = originals.filter(isNeeded).map(({ file }) => `--with=${file}`);
    const runs = [['add-ons'], ['examples', ...present], ['spoiled', ...present], ['definitions', '--skip-other-files']];
    const findings = [];
    for (const [name, ...more] of runs) findings.push(await check(join(folder, name), ...more));
    return findings.flat();
  }
  async function judgeAll() {
    await real.install();
    const verdicts = new Map();
    for (const { file, object } of [originals, exampleCases, spoiledOthers, spoiledDefinitions].flat())
      verdicts.set(file, await real.judge(object));
    return verdicts;
  }
  const [findings, verdicts] = await Promise.all([checkAll(), judgeAll()]);
  const results = [
    compare('add-ons', originals, findings, verdicts),
    compare("Gateway API's examples", exampleCases, findings, verdicts),
    compare('spoiled copies', [...spoiledOthers, ...spoiledDefinitions], findings, verdicts),
  ];
  process.exitCode = results.every(Boolean) ? 0 : 1;
} finally {
  await real.stop();
}
