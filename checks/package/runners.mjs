// The ways in which `project` is run, once it has the package installed.
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ISOLATED, run } from './programs.mjs';

const JEST = 'node_modules/jest/bin/jest.js';
const RESOLUTIONS = {
  node10: ['ts', { module: 'commonjs', moduleResolution: 'node10' }],
  'node16 from CommonJS': ['cts', { module: 'node16' }],
  'node16 from a module': ['mts', { module: 'node16' }],
  nodenext: ['mts', { module: 'nodenext', skipLibCheck: false }],
  bundler: ['ts', { module: 'esnext', moduleResolution: 'bundler' }],
};
/** Sorted, so the runs do not differ by file system. */
const testsIn = (project, folder) =>
  readdirSync(join(project, folder))
    .filter((name) => name.includes('.test.'))
    .sort()
    .map((name) => `${folder}/${name}`);

let runs = 0;
const runOn = (node, project, ...args) => run(project, [ISOLATED, node, ...args], { RUN: String(++runs) });

export function runners(project) {
  const node = (...args) => runOn(process.execPath, project, ...args);
  const vitest = (pool) => [`Vitest in ${pool}`, () => node('node_modules/vitest/vitest.mjs', 'run', `--pool=${pool}`)];
  return {
    'Jest in its workers, with babel-jest and ts-jest': () => node(JEST, '--maxWorkers=2', ...testsIn(project, 'jest')),
    'Jest with ES modules': () => node('--experimental-vm-modules', JEST, ...testsIn(project, 'jest-esm')),
    ...Object.fromEntries(['forks', 'threads', 'vmThreads'].map(vitest)),
  };
}

export const checkNode = (node, project) => runOn(node, project, '--test', ...testsIn(project, 'node'));

/** Jest's sandbox is left in another way before Node 22.3. */
export const checkOldJest = (node, project) => runOn(node, project, JEST, 'jest/faked-first.test.js');

export function typeChecks(project, consumer) {
  const checkOf = ([name, [extension, options]], index) => {
    const [file, config] = [`consumer-${index}.${extension}`, `tsconfig-${index}.json`];
    const compilerOptions = {
      strict: true,
      skipLibCheck: true,
      noEmit: true,
      target: 'ES2022',
      lib: ['ES2022'],
      types: ['node'],
      ...options,
    };
    writeFileSync(join(project, file), consumer);
    writeFileSync(join(project, config), JSON.stringify({ compilerOptions, files: [file] }));
    return [`types under ${name}`, () => run(project, ['node_modules/.bin/tsc', '--project', config])];
  };
  return Object.fromEntries(Object.entries(RESOLUTIONS).map(checkOf));
}
