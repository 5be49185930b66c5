import { build } from 'esbuild';
import { expect, test } from 'vitest';

test('the server loads no package before it needs one', async () => {
  const entry = 'src/server/cli/commands/drop-in.ts';
  const options = { bundle: true, write: false, metafile: true, packages: 'external', platform: 'node', format: 'esm' };
  const { inputs } = (await build({ ...options, entryPoints: [entry] })).metafile;
  const loaded = new Set([entry]);
  for (const file of loaded)
    for (const { kind, path } of inputs[file]?.imports ?? []) if (kind === 'import-statement') loaded.add(path);

  expect(loaded).toContain('src/server/features.ts');
  expect([...loaded].filter((path) => !inputs[path] && !path.startsWith('node:'))).toEqual([]);
});
