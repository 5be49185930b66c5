// The built library, in a process of its own. `npm run check:package` does the same under Jest and in Vitest's pools.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { useFolder } from '../../support/files.ts';

const files = useFolder();

const PRELUDE = `
  import { mock } from 'node:test';
  import { keepsTime } from './checks/package/project/cases.cjs';
  const load = async () => (await import('./dist/index.js')).startServer;`;
/** As Sinon's does, it only queues. */
const FAKE_TICKS = `
  const ticks = [];
  const runMicrotasks = () => { while (ticks.length > 0) ticks.shift()(); };
  process.nextTick = Object.assign((callback, ...args) => void ticks.push(() => callback(...args)), { clock: { runMicrotasks } });
  performance.now = () => 0;
  globalThis.queueMicrotask = () => {};`;

test.each([
  ['before the import', 'mock.timers.enable(); await keepsTime(await load());'],
  ['before the start', 'const start = await load(); mock.timers.enable(); await keepsTime(start);'],
  ['after the start, with nextTick', `await keepsTime(await load(), () => { mock.timers.enable(); ${FAKE_TICKS} });`],
  [
    'on the embedded store',
    `mock.timers.enable(); const start = await load();
     await (await start({ flags: { 'data-dir': process.env.DATA } })).stop();`,
  ],
])('a server keeps real time when timers are faked %s', async (_, script) => {
  const args = ['--input-type=module', '-e', `${PRELUDE} ${script} process.stdout.write('done');`];
  const options = { timeout: 50_000, env: { ...process.env, DATA: files.path('data') } };
  expect((await promisify(execFile)(process.execPath, args, options)).stdout).toBe('done');
});
