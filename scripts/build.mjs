// Bundles the command and the library into dist/. Code behind a dynamic import runs only on first use.
import { execFileSync } from 'node:child_process';
import { copyFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { buildLibrary } from './build-library.mjs';
import { LICENSE_FILE, readDescriptions } from './descriptions.mjs';
import { lazySchemas } from './lazy-schemas.mjs';

rmSync('dist', { recursive: true, force: true });
const common = {
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.20',
  packages: 'external',
  logLevel: 'warning',
  plugins: [lazySchemas],
};
const mapped = { sourcemap: true, sourcesContent: false };
await Promise.all([
  buildLibrary(common),
  build({
    ...common,
    entryPoints: { pinnace: 'src/server/cli/launch.ts', 'save-bytecode': 'scripts/save-bytecode.ts' },
    outdir: 'dist',
  }),
  // One script, since only a script's bytecode can be saved. See src/server/cli/bundle.ts.
  build({
    ...common,
    entryPoints: ['src/server/cli/main.ts'],
    outfile: 'dist/command.js',
    format: 'cjs',
    ...mapped,
    supported: { 'dynamic-import': false },
    // Every start reads the whole of it. The names stay, for stack traces.
    minifyWhitespace: true,
    lineLimit: 500,
    define: { 'import.meta.url': 'moduleUrl' },
    banner: { js: '(function (require, moduleUrl) {' },
    footer: { js: '})' },
  }),
]);
writeFileSync('dist/descriptions.json', JSON.stringify(readDescriptions()));
copyFileSync(LICENSE_FILE, 'dist/descriptions.LICENSE');
execFileSync(process.execPath, ['dist/save-bytecode.js'], { stdio: 'pipe', timeout: 120_000 });
rmSync('dist/save-bytecode.js');
