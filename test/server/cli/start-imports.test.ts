import { build } from 'esbuild';
import { expect, test } from 'vitest';

async function loadedBy(entry) {
  const options = { bundle: true, write: false, metafile: true, packages: 'external', platform: 'node', format: 'esm' };
  const { inputs } = (await build({ ...options, entryPoints: [entry] })).metafile;
  const loaded = new Set([entry]);
  for (const file of loaded)
    for (const { kind, path } of inputs[file]?.imports ?? []) if (kind === 'import-statement') loaded.add(path);
  return { loaded, inputs };
}

test('the server loads no package before it needs one', async () => {
  const { loaded, inputs } = await loadedBy('src/server/cli/commands/drop-in.ts');
  expect(loaded).toContain('src/server/features.ts');
  expect([...loaded].filter((path) => !inputs[path] && !path.startsWith('node:'))).toEqual([]);
});

test.each(['index.ts', 'cli/commands/up.ts', 'cli/commands/exec.ts'])(
  '%s leaves the simulation until nodes are asked for',
  async (entry) => {
    const { loaded } = await loadedBy(`src/server/${entry}`);
    expect([...loaded].filter((path) => path.includes('features/simulation'))).toEqual([]);
  },
);
