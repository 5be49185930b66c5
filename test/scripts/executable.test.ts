// The parts of `npm run package` that need no download. checks/executable.ts tries the whole.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { licences } from '../../scripts/executable/licences.ts';
import { chooseNode, NODE_VERSION } from '../../scripts/executable/node.ts';
import { bundlePackages } from '../../scripts/executable/packages.ts';
import { scratchFolder } from '../support/files.ts';

const node = { version: NODE_VERSION, licence: "Node's terms" };

test('every dependency is bundled with its licence, and requires only what is inside', () => {
  const { files, sources } = bundlePackages('dist/command.js', scratchFolder());
  const text = licences(node, sources);
  for (const [name, version] of Object.entries(manifest.dependencies)) expect(text).toContain(`\n${name} ${version}\n`);
  for (const words of ['OpenLDAP Public License', 'LZ4 Library', "Node's terms"]) expect(text).toContain(words);
  const required = Object.values(files).flatMap((path) => [...readFileSync(path, 'utf8').matchAll(/\brequire\(\s*"([^"]+)"/g)]);
  const outside = required.map(([, name]) => name).filter((name) => !isBuiltin(name) && !files[`packages/${name}`]);
  // The store supplies one, and the others are optional.
  expect(new Set(outside)).toEqual(
    new Set(['node-gyp-build-optional-packages', 'msgpackr-extract', 'bufferutil', 'utf-8-validate']),
  );
});

test('a package with no licence stops the build', () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'package.json'), '{"name":"bare"}');
  expect(() => licences(node, [folder])).toThrow('bare has no licence file');
});

test('a Node of another release, or one that needs libraries beside it, is refused', () => {
  const folder = scratchFolder();
  const path = join(folder, 'bin/node');
  mkdirSync(join(folder, 'bin'));
  writeFileSync(join(folder, 'LICENSE'), node.licence);
  function choose(version, variables) {
    writeFileSync(path, `#!/bin/sh\necho '${JSON.stringify([version, variables])}'`, { mode: 0o755 });
    return chooseNode(path);
  }
  expect(choose(NODE_VERSION, { node_shared: false })).toMatchObject(node);
  expect(() => choose('22.1.0', {})).toThrow('is Node 22.1.0');
  expect(() => choose(NODE_VERSION, { node_shared_openssl: true })).toThrow('needs libraries beside it (node_shared_openssl)');
});

test("the Containerfile has the executable's Node", () => {
  const majors = readFileSync('Containerfile', 'utf8').match(/(?<=^FROM node:)\d+/gm);
  expect(new Set(majors)).toEqual(new Set([NODE_VERSION.split('.')[0]]));
});
