// Builds what `import` and `require` of the package load, with its types. See src/server/hosting.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { build } from 'esbuild';

const HOSTING = 'src/server/hosting';
const commonJs = {
  format: 'cjs',
  banner: { js: "'use strict';const moduleUrl = require('node:url').pathToFileURL(__filename).href;" },
};
const ownUrl = { 'import.meta.url': 'moduleUrl' };

const realTime = {
  name: 'real-time',
  setup(builder) {
    const path = resolve(HOSTING, 'real-waits.ts');
    builder.onResolve({ filter: /^node:timers\/promises$/ }, ({ importer }) => (importer === path ? undefined : { path }));
    builder.onResolve({ filter: /\/require-package\.ts$/ }, () => ({ path: resolve(HOSTING, 'require-package.ts') }));
  },
};

/** The public types import nothing else, so two files are all there is to declare. `npm run typecheck` does the checking. */
function declare() {
  const onlyThese = [
    '--ignoreConfig',
    '--noResolve',
    '--noCheck',
    '--types',
    '',
    'src/server/index.ts',
    'src/server/library/types.ts',
  ];
  const declarations = [
    '--declaration',
    '--emitDeclarationOnly',
    '--isolatedDeclarations',
    '--rootDir',
    'src/server',
    '--outDir',
    'dist/types',
  ];
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...onlyThese, ...declarations], { stdio: 'inherit' });
  const [types, index] = ['library/types', 'index'].map((name) => readFileSync(`dist/types/${name}.d.ts`, 'utf8'));
  rmSync('dist/types', { recursive: true });
  // A file that imports nothing means the same under every moduleResolution.
  const joined = types + index.replace(/^.* from '.*';\n/gm, '');
  for (const name of ['index.d.ts', 'index.d.cts']) writeFileSync(`dist/${name}`, joined);
}

export async function buildLibrary(common) {
  const entryPoints = [`${HOSTING}/entry.ts`];
  await Promise.all([
    build({ ...common, entryPoints, outfile: 'dist/index.js' }),
    build({ ...common, entryPoints, outfile: 'dist/index.cjs', ...commonJs, define: ownUrl }),
    build({
      ...common,
      ...commonJs,
      entryPoints: [`${HOSTING}/library.ts`],
      outfile: 'dist/library.cjs',
      sourcemap: true,
      sourcesContent: false,
      minifyWhitespace: true,
      lineLimit: 500,
      define: { ...ownUrl, 'process.getBuiltinModule': 'require' },
      inject: [`${HOSTING}/real-time.ts`],
      plugins: [realTime],
    }),
  ]);
  declare();
}
