import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ADDON } from '../../scripts/executable/packages.ts';
import { loadAddon } from '../../src/storage/embedded/addon.ts';
import { scratchFolder } from '../support/files.ts';

test('the addon loads from the first folder that works, and no copy stays', () => {
  const folder = scratchFolder();
  // In a process of its own, since this one may have LMDB loaded.
  const script = `
    import { readFileSync } from 'node:fs';
    import { loadAddon } from './src/storage/embedded/addon.ts';
    const [addon, ...folders] = process.argv.slice(1);
    console.log(typeof loadAddon(readFileSync(addon), folders).Env);`;
  const args = ['--import=tsx', '--input-type=module', '-e', script, ADDON, join(folder, 'missing'), folder];
  expect(spawnSync(process.execPath, args, { encoding: 'utf8' }).stdout).toBe('function\n');
  expect(readdirSync(folder)).toEqual([]);
});

test('when no folder works, the error gives each cause and the remedy, and no copy stays', () => {
  const folder = scratchFolder();
  expect(() => loadAddon(Buffer.from('no library'), [join(folder, 'missing'), folder])).toThrow(/Set TMPDIR.*ENOENT.*lmdb\.node/);
  expect(readdirSync(folder)).toEqual([]);
});
