// Bundles the command and the library into dist/. Code behind a dynamic import becomes a chunk that loads on first use.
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
