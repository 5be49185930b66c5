// `npm run package -- [--node FILE]`: makes release/pinnace from dist/, and prints its path last.
import { execFileSync, spawnSync } from 'node:child_process';
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { buildSync } from 'esbuild';
import { messageOf } from '../../src/base/errors.ts';
import { copyWithBytecode, workFolder } from './bytecode.ts';
import { licences } from './licences.ts';
import { chooseNode, type NodeBinary } from './node.ts';
import { ADDON, bundlePackages } from './packages.ts';

/** The flags of Node and V8 with which the executable always starts. */
const EXEC_ARGV: readonly string[] = [];

const OUTPUT = resolve('release');

function inject(node: NodeBinary, assets: Record<string, string>, work: string): string {
  const [main, output, settings] = [join(work, 'launch.cjs'), join(work, 'pinnace'), join(work, 'sea.json')];
  buildSync({ entryPoints: ['src/server/cli/launch-executable.ts'], outfile: main, bundle: true, platform: 'node' });
  // With `execArgvExtension: 'none'`, Node leaves NODE_OPTIONS unread, and in the environment for children.
  const options = { useCodeCache: true, disableExperimentalSEAWarning: true, execArgv: EXEC_ARGV, execArgvExtension: 'none' };
  writeFileSync(settings, JSON.stringify({ main: 'launch.cjs', output, assets, ...options }));
  execFileSync(node.path, [...EXEC_ARGV, '--build-sea', settings], { cwd: work, env: { ...process.env, NODE_OPTIONS: '' } });
  // The change has broken Node's signature, and macOS runs nothing without one.
  if (process.platform === 'darwin') execFileSync('codesign', ['--force', '--sign', '-', output]);
  return output;
}

function build(node: NodeBinary, work: string): string {
  const bytecode = copyWithBytecode(work, node, EXEC_ARGV);
  const packages = bundlePackages(join(work, 'command.js'), join(work, 'packages'));
  const own = Object.fromEntries(['command.js', 'command.js.map', 'descriptions.json'].map((name) => [name, join(work, name)]));
  const made = inject(node, { ...own, ...packages.files, 'command.cache': bytecode, 'lmdb.node': resolve(ADDON) }, work);
  // Bytecode that does not fit would only make each start slower, so ask.
  const { status, stderr } = spawnSync(made, ['--version'], { encoding: 'utf8', env: { NODE_DEBUG: 'pinnace' } });
  if (status !== 0 || stderr) throw new Error(`the executable does not start cleanly: ${stderr}`);
  writeFileSync(join(OUTPUT, 'LICENSES.txt'), licences(node, packages.sources));
  renameSync(made, join(OUTPUT, 'pinnace'));
  return join(OUTPUT, 'pinnace');
}

const work = workFolder();
try {
  const { values } = parseArgs({ options: { node: { type: 'string' } } });
  console.log(build(chooseNode(values.node), work));
} catch (error) {
  console.error(`Error: ${messageOf(error)}`);
  process.exitCode = 1;
} finally {
  rmSync(work, { recursive: true, force: true });
}
