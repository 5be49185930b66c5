// Bundles the command and the library into dist/. Code behind a dynamic import becomes a chunk that loads on first use.
import { execFileSync } from 'node:child_process';
import { copyFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { LICENSE_FILE, readDescriptions } from './descriptions.mjs';

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: { pinnace: 'src/cli/main.ts', index: 'src/index.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.20',
  packages: 'external',
  logLevel: 'warning',
});
writeFileSync('dist/descriptions.json', JSON.stringify(readDescriptions()));
copyFileSync(LICENSE_FILE, 'dist/descriptions.LICENSE');

// The public types import nothing else, so two files are all there is to declare. `npm run typecheck` does the checking.
const onlyThese = ['--ignoreConfig', '--noResolve', '--noCheck', '--types', '', 'src/index.ts', 'src/library/types.ts'];
const declarations = [
  '--declaration',
  '--emitDeclarationOnly',
  '--isolatedDeclarations',
  '--rootDir',
  'src',
  '--outDir',
  'dist/types',
];
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...onlyThese, ...declarations], { stdio: 'inherit' });
