// Runs the programs of the package's check, two at a time, and shows the output only of one that fails.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';

export const ROOT = join(import.meta.dirname, '../..');
/** Servers run where there is only loopback. */
export const ISOLATED = join(ROOT, 'checks/harness/isolated');
const TIME_LIMIT_MS = 300_000;

export async function run(cwd, [command, ...args], env = {}) {
  try {
    await promisify(execFile)(command, args, {
      cwd,
      env: { ...process.env, ...env },
      timeout: TIME_LIMIT_MS,
      maxBuffer: 2 ** 26,
    });
  } catch (error) {
    throw new Error(`${[command, ...args].join(' ')} ended with ${error.signal ?? error.code}:\n${error.stdout}${error.stderr}`);
  }
}

export const install = (cwd, ...args) =>
  run(cwd, ['npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', '--loglevel=error', ...args]);

/** `checks` has an async function under each name. Resolves to whether all passed. */
export async function runAll(checks) {
  const waiting = Object.entries(checks);
  let isGood = true;
  async function work() {
    for (let next = waiting.shift(); next; next = waiting.shift()) {
      const [name, check] = next;
      const began = performance.now();
      try {
        await check();
        console.log(`ok      ${name} (${Math.round((performance.now() - began) / 1000)} s)`);
      } catch (error) {
        isGood = false;
        console.log(`FAILED  ${name}\n${error.message}`);
      }
    }
  }
  await Promise.all([work(), work()]);
  return isGood;
}
