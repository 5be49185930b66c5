// Builds an image that stands in for kube-apiserver's, from dist/, the installed packages and the executable's Node.
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parseArgs } from 'node:util';
import { RELEASES } from '../src/model/release/history.ts';
import { copyWithBytecode, workFolder } from './executable/bytecode.ts';
import { chooseNode } from './executable/node.ts';
import { addLibraries, addProgram, writeImage } from './oci-image.ts';

const HOME = '/opt/pinnace';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    repository: { type: 'string', default: 'localhost/pinnace' },
    output: { type: 'string', default: 'image.tar' },
    node: { type: 'string' },
  },
});
const [version = ''] = positionals;
const release = Number(/^v1\.(\d+)\.\d+$/.exec(version)?.[1]);
if (!RELEASES.includes(release)) {
  console.error(
    `npm run image -- vX.Y.Z [--repository NAME] [--output FILE] [--node FILE], for a release from 1.${RELEASES[0]} to 1.${RELEASES.at(-1)}`,
  );
  process.exit(1);
}

const launcher = (preamble: string): string => `#!/usr/local/bin/node\n${preamble}import('${HOME}/dist/pinnace.js');\n`;
/** As with the real image, the tag decides the release. So kubeadm's upgrade, which changes the tag, is a real one. */
const AS_TAGGED = `if (!process.argv.some((word) => /^--emulated[-_]version/.test(word))) process.argv.push('--emulated-version=1.${release}');\n`;

const isNeeded = (file: string): boolean => !file.endsWith('.d.ts');

function fill(root: string): void {
  const node = chooseNode(values.node);
  addProgram(root, node.path, 'node');
  const dist = workFolder();
  try {
    copyWithBytecode(dist, node, []);
    cpSync(dist, join(root, HOME, 'dist'), { recursive: true, filter: isNeeded });
  } finally {
    rmSync(dist, { recursive: true });
  }
  writeFileSync(join(root, HOME, 'node.LICENSE'), node.licence);
  const [, ...packages] = execFileSync('npm', ['ls', '--omit=dev', '--all', '--parseable'], { encoding: 'utf8' })
    .trim()
    .split('\n');
  for (const path of ['package.json', 'LICENSE', 'NOTICE', ...packages.map((folder) => relative('.', folder))])
    cpSync(path, join(root, HOME, path), { recursive: true, dereference: true, filter: isNeeded });
  for (const file of readdirSync(join(root, HOME), { recursive: true, encoding: 'utf8' }))
    if (file.endsWith('.node')) addLibraries(root, join(root, HOME, file));
  writeFileSync(join(root, 'usr/local/bin/pinnace'), launcher(''), { mode: 0o755 });
  writeFileSync(join(root, 'usr/local/bin/kube-apiserver'), launcher(AS_TAGGED), { mode: 0o755 });
}

const name = `${values.repository}/kube-apiserver:${version}`;
writeImage(values.output, { name, entrypoint: 'kube-apiserver', fill });
console.log(`${values.output} holds ${name}`);
