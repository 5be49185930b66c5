// Bytecode fits only the Node that saved it, and only under the same flags.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { buildSync } from 'esbuild';
import type { NodeBinary } from './node.ts';

/** Inside the checkout, so that a command which runs there finds its packages. The caller removes it. */
export function workFolder(): string {
  mkdirSync('release', { recursive: true });
  return mkdtempSync(resolve('release/work-'));
}

/** Copies dist/ to a work folder, with bytecode for `node` in place of its own. Gives the bytecode's path. */
export function copyWithBytecode(folder: string, node: NodeBinary, flags: readonly string[]): string {
  cpSync('dist', folder, { recursive: true, filter: (path) => !path.endsWith('.cache') });
  const saver = join(folder, 'save-bytecode.mjs');
  buildSync({ entryPoints: ['scripts/save-bytecode.ts'], outfile: saver, bundle: true, format: 'esm', platform: 'node' });
  execFileSync(node.path, [...flags, saver], { stdio: 'pipe', timeout: 120_000, env: { ...process.env, NODE_OPTIONS: '' } });
  rmSync(saver);
  const saved = readdirSync(folder).find((name) => name.endsWith('.cache'));
  if (!saved) throw new Error('no bytecode was saved');
  return join(folder, saved);
}
