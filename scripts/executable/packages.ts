// Bundles each npm package that the command requires into a file of its own, so that none is compiled before it is used.
import { readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { PLATFORM } from './node.ts';

/** The build that fits every Node. */
export const ADDON: string = `node_modules/@lmdb/lmdb-${PLATFORM}/node.napi${process.platform === 'linux' ? '.glibc' : ''}.node`;

/** src/storage/embedded/lmdb.ts supplies the first. The second only speeds up an encoding that the store does not use. */
const LEFT_OUT = ['node-gyp-build-optional-packages', 'msgpackr-extract'];

export interface Packages {
  /** The path of each bundle, by its name inside the executable. */
  readonly files: Record<string, string>;
  /** The folder of every package that gave code to one. */
  readonly sources: readonly string[];
}

export function bundlePackages(command: string, folder: string): Packages {
  const required = [...readFileSync(command, 'utf8').matchAll(/\brequire\(\s*"([^"]+)"\s*\)/g)].map(([, name = '']) => name);
  const names = [...new Set(['lmdb', ...required.filter((name) => !isBuiltin(name))])];
  const files: Record<string, string> = {};
  const sources = new Set<string>();
  for (const name of names) {
    const outfile = join(folder, `${name}.cjs`);
    const { metafile } = buildSync({
      stdin: { contents: `module.exports = require(${JSON.stringify(name)});`, resolveDir: '.' },
      outfile,
      bundle: true,
      format: 'cjs',
      platform: 'node',
      external: [...LEFT_OUT, ...names.filter((other) => other !== name)],
      minifyWhitespace: true,
      lineLimit: 500,
      metafile: true,
      logLevel: 'warning',
    });
    files[`packages/${name}`] = outfile;
    for (const input of Object.keys(metafile.inputs)) {
      const [source] = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? [];
      if (source) sources.add(source);
    }
  }
  return { files, sources: [...sources].sort() };
}
