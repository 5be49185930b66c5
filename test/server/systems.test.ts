import { expect, onTestFinished, test } from 'vitest';
import { startServer } from '../../src/server/index.ts';
import { systemCaveat } from '../../src/server/systems.ts';
import { syncFolder } from '../../src/storage/embedded/folder.ts';

function pretend(value) {
  const real = Object.getOwnPropertyDescriptor(process, 'platform');
  Object.defineProperty(process, 'platform', { value });
  onTestFinished(() => Object.defineProperty(process, 'platform', real));
}

test('only a system that is not supported has a caveat', () => {
  expect(['linux', 'darwin', 'freebsd'].map(systemCaveat)).toEqual([
    undefined,
    undefined,
    expect.stringMatching(/freebsd.*lmdb/),
  ]);
});

test('on Windows the start says that folders are not synced, and none is', async () => {
  pretend('win32');
  const lines = [];
  await (await startServer({ log: (line) => lines.push(line) })).stop();
  expect(lines).toContainEqual(expect.stringMatching(/^W.*On Windows, a folder cannot be synced/));
  expect(() => syncFolder('no such folder')).not.toThrow();
});
