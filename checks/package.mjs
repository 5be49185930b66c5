// Installs Pinnace as users do, into empty folders outside the checkout: from `npm pack`'s tarball, and from a git URL (so
// the last commit). In each, the command and the typed library must work. Then the example's tests run against the tarball.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const ROOT = join(import.meta.dirname, '..');
const EXAMPLE = join(ROOT, 'examples/operator');
const { devDependencies } = JSON.parse(readFileSync(join(EXAMPLE, 'package.json'), 'utf8'));
const INSTALL = ['install', '--no-audit', '--no-fund', '--prefer-offline', '--loglevel=error'];

/** It reaches what is loaded lazily or lies beside the code: YAML, the field descriptions and the embedded store. */
const CONSUMER = `
import assert from 'node:assert/strict';
import { get } from 'node:https';
import { text } from 'node:stream/consumers';
import { type Server, startServer } from 'pinnace';

await using server: Server = await startServer({ manifests: 'settings.yaml', flags: { 'data-dir': 'data' } });
const read = (path: string) => new Promise<string>((resolve) => get(server.url + path, server.tls, (reply) => resolve(text(reply))));
assert.match(await read('/api/v1/namespaces/default/configmaps/settings'), /"colour":"green"/);
assert.match(await read('/openapi/v3/api/v1'), /"description":"ConfigMap holds/);
// @ts-expect-error The types know the options.
await assert.rejects(startServer({ crd: 'x' }));
`;
const COMPILER_OPTIONS = {
  strict: true,
  skipLibCheck: false,
  module: 'NodeNext',
  target: 'ES2022',
  lib: ['ES2022'],
  types: ['node'],
};

const scratch = mkdtempSync(join(tmpdir(), 'pinnace-package-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, stdio: 'inherit' });

function checkInstall(name, source) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  const files = {
    'package.json': JSON.stringify({ private: true, type: 'module' }),
    'tsconfig.json': JSON.stringify({ compilerOptions: COMPILER_OPTIONS }),
    'settings.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {colour: green}\n',
    'consumer.ts': CONSUMER,
  };
  for (const [file, contents] of Object.entries(files)) writeFileSync(join(folder, file), contents);
  run(folder, 'npm', ...INSTALL, source, ...['typescript', '@types/node'].map((tool) => `${tool}@${devDependencies[tool]}`));
  run(folder, 'node_modules/.bin/tsc');
  run(folder, process.execPath, 'consumer.js');
  const command = ['exec', '--', 'sh', '-c', 'grep -q client-key-data "$KUBECONFIG" && exit 7'];
  assert.equal(spawnSync('node_modules/.bin/pinnace', command, { cwd: folder, stdio: 'inherit' }).status, 7);
  console.log(`From the ${name}, the command and the typed library work.`);
}

run(ROOT, 'npm', 'pack', '--loglevel=error', `--pack-destination=${scratch}`);
const tarball = join(scratch, readdirSync(scratch)[0]);
checkInstall('tarball', tarball);
checkInstall('repository', `git+${pathToFileURL(ROOT)}`);

const example = join(scratch, 'example');
cpSync(EXAMPLE, example, { recursive: true, filter: (path) => !path.endsWith('node_modules') });
run(example, 'npm', ...INSTALL, '--save-dev', `pinnace@${tarball}`);
run(example, 'npm', 'test');
