// Runs journeys and prints one line per step.
//
// A journey is a module whose default export maps step names to `async (j) => {}` (see traveller.mjs).
// It may also export `flags` for the server, and `lacking()`, which gives a reason to skip it on this machine.
import { cpSync, readdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { start } from '../../harness/servers.mjs';
import { makeTraveller } from './traveller.mjs';

const JOURNEYS = ['kubectl', 'control-plane', 'helm', 'kubeadm', 'kubelet', 'add-ons'];
const STEP_LIMIT_MS = 600_000;
const USAGE = `npm run journeys -- [options] [name ...]
  names           ${JOURNEYS.join(', ')} (default: all)
  --target T      product (default) or reference
  --store etcd    run the product on etcd, not on its embedded store
  --release 1.29  the release of the server and of the clients (default 1.34)
  --emulate 1.35  the product's release, when it is to be newer than the clients
  --keep-going    after a failed step, try the rest of that journey too
  --logs DIR      keep the logs of the server and of the components in DIR
  --audit         have the server write an audit log, kept with --logs`;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    target: { type: 'string', default: 'product' },
    store: { type: 'string', default: 'embedded' },
    ...Object.fromEntries(['release', 'emulate', 'logs'].map((name) => [name, { type: 'string' }])),
    ...Object.fromEntries(['keep-going', 'audit', 'help'].map((name) => [name, { type: 'boolean' }])),
  },
});

const secondsSince = (began) => `${((performance.now() - began) / 1000).toFixed(1)} s`;
const indented = (text) => text.trimEnd().replace(/^/gm, '       ');

function auditFlags(dir) {
  const policy = join(dir, 'audit-policy.json');
  const rules = [{ level: 'Metadata' }];
  writeFileSync(
    policy,
    JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', omitStages: ['RequestReceived'], rules }),
  );
  return { 'audit-policy-file': policy, 'audit-log-path': join(dir, 'audit.log') };
}

function keepLogs(name, dir) {
  const logs = readdirSync(dir).filter((file) => file.endsWith('.log'));
  for (const file of logs) cpSync(join(dir, file), resolve(options.logs, name, file));
}

function withinLimit(work) {
  const overdue = sleep(STEP_LIMIT_MS, undefined, { ref: false }).then(() => Promise.reject(new Error('the step ran too long')));
  overdue.catch(() => {});
  return Promise.race([work, overdue]);
}

/** Takes the steps in order and returns how many passed. */
async function takeSteps(name, steps, traveller) {
  let passed = 0;
  let isStopped = false;
  for (const [title, step] of steps) {
    if (isStopped) {
      console.log(`FAIL ${name}: ${title} (not reached)`);
      continue;
    }
    const began = performance.now();
    try {
      await withinLimit(step(traveller));
      passed += 1;
      console.log(`ok   ${name}: ${title} (${secondsSince(began)})`);
    } catch (error) {
      console.log(`FAIL ${name}: ${title} (${secondsSince(began)})\n${indented(error.message.slice(0, 6000))}`);
      isStopped = !options['keep-going'];
    }
  }
  return passed;
}

async function travel(name) {
  const journey = await import(`../${name}.mjs`);
  const steps = Object.entries(journey.default);
  const lacking = journey.lacking?.();
  if (lacking) {
    console.log(`skip ${name}: ${steps.length} steps skipped, because ${lacking}`);
    return { passed: 0, total: 0, skipped: steps.length };
  }

  const began = performance.now();
  const { target, store, release } = options;
  const flags = ({ dir }) => ({ ...journey.flags, ...(options.audit && auditFlags(dir)) });
  let server;
  try {
    server = await start(target, { store, release: options.emulate ?? release, flags });
  } catch (error) {
    console.log(`FAIL ${name}: none of its ${steps.length} steps was reached\n${indented(error.message)}`);
    return { passed: 0, total: steps.length, skipped: 0 };
  }

  const traveller = makeTraveller(server, release);
  const passed = await takeSteps(name, steps, traveller);
  await traveller.finish();
  if (options.logs) keepLogs(name, server.dir);
  await server.stop();
  console.log(`---- ${name}: ${passed}/${steps.length} in ${secondsSince(began)}`);
  return { passed, total: steps.length, skipped: 0 };
}

const isMisused = positionals.some((name) => !JOURNEYS.includes(name)) || !['product', 'reference'].includes(options.target);
if (options.help || isMisused) {
  console.log(USAGE);
  process.exitCode = isMisused ? 2 : 0;
} else {
  const results = [];
  for (const name of positionals.length > 0 ? positionals : JOURNEYS) results.push(await travel(name));
  const [passed, total, skipped] = ['passed', 'total', 'skipped'].map((field) =>
    results.reduce((sum, result) => sum + result[field], 0),
  );
  console.log(`journeys: ${passed}/${total} steps pass${skipped > 0 ? ` (${skipped} more skipped)` : ''}`);
  process.exitCode = passed === total && total > 0 ? 0 : 1;
}
process.stdout.write('', () => process.exit());
