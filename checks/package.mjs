// Installs Pinnace as users do, into folders outside the checkout: from `npm pack`'s tarball, and from a git URL (so the last
// commit). The tarball then meets each JavaScript runner, each way to resolve types, and the example's tests.
// Arguments are more Node programs to try, besides this one and the oldest of Node 22.
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ISOLATED, install, ROOT, run, runAll } from './package/programs.mjs';
import { checkNode, checkOldJest, runners, typeChecks } from './package/runners.mjs';

/** It lacks more than any other that `engines` admits, such as `zlib.crc32` and the `require` of an ES module. */
const OLD_NODE = '22.0.0';

const scratch = mkdtempSync(join(tmpdir(), 'pinnace-package-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

function copyOf(path, name) {
  cpSync(join(ROOT, path), join(scratch, name), { recursive: true, filter: (file) => !file.endsWith('node_modules') });
  return join(scratch, name);
}

function emptyProject(name) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{"private":true}');
  return folder;
}

async function checkRepository() {
  const folder = copyOf('checks/package/project', 'repository');
  await install(folder, '--omit=dev', `git+${pathToFileURL(ROOT)}`);
  await run(folder, [ISOLATED, process.execPath, 'node/command.test.cjs']);
  await run(folder, [ISOLATED, process.execPath, '-e', "require('./tour.cjs').tour(require('pinnace').startServer)"]);
}

async function checkExample() {
  const folder = copyOf('examples/operator', 'example');
  await install(folder, '--save-dev', `pinnace@${tarball}`);
  await run(folder, [ISOLATED, 'npm', 'test']);
}

async function checkOldNode() {
  const [folder, name] = [emptyProject('old-node'), `node-linux-${process.arch}`];
  await install(folder, `${name}@${OLD_NODE}`);
  const node = join(folder, 'node_modules', name, 'bin/node');
  await checkNode(node, project);
  await checkOldJest(node, project);
}

await run(ROOT, ['npm', 'pack', '--loglevel=error', `--pack-destination=${scratch}`]);
const tarball = join(scratch, readdirSync(scratch)[0]);
const project = copyOf('checks/package/project', 'project');
await install(project, tarball);

const nodes = [process.execPath, ...process.argv.slice(2).map((path) => resolve(path))];
const isGood = await runAll({
  'from the repository': checkRepository,
  'the example': checkExample,
  ...runners(project),
  [`Node ${OLD_NODE}`]: checkOldNode,
  ...Object.fromEntries(nodes.map((node) => [`node:test, workers and the command on ${node}`, () => checkNode(node, project)])),
  ...typeChecks(project, readFileSync(join(project, 'types/consumer.ts'), 'utf8')),
});
process.exitCode = isGood ? 0 : 1;
