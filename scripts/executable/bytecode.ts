// Bytecode fits only the Node that saved it, and only under the same flags.
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import type { NodeBinary } from './node.ts';

/** Copies dist/ to a folder inside the checkout, with bytecode for `node` in place of its own. Gives the bytecode's path. */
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
