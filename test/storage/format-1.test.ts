// What the first release wrote. `format-1/` holds the store and the snapshot of a `pinnace up` without RBAC.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { encodeRecord } from '../../src/storage/embedded/format.ts';
import { openDatabase } from '../../src/storage/embedded/lmdb.ts';
import { writeMarker } from '../../src/storage/embedded/marker.ts';
import { scratchFolder } from '../support/files.ts';
import { CONFIG_MAPS } from '../support/paths.ts';
import { ownServer } from '../support/server.ts';
import { command, contentsOf, edit, flipIn, open, PAGE, released, storeIn } from './folders.ts';
import { closedAfterTest, record } from './helpers.ts';

const [KEYS, COMPACTED, REVISION] = [56, 69, 74];

function releasedFolder() {
  const folder = scratchFolder();
  writeFileSync(storeIn(folder), released('store.mdb'));
  return folder;
}

/** With 20 MB more, so that its migration takes several commits. */
async function largeFolder() {
  const folder = releasedFolder();
  const database = openDatabase(storeIn(folder));
  await database.batch(() => {
    for (let position = REVISION + 1; position <= REVISION + 200; position++) {
      const stored = { position, revision: position, previous: 0, expiresAt: 0, key: `/registry/large/${position}` };
      database.put(position, encodeRecord({ ...stored, value: Buffer.alloc(100_000, 'x') }));
    }
  });
  await database.close();
  return folder;
}

function startUp(folder: string, fileBlocks = 'unlimited') {
  const words = [process.execPath, 'dist/pinnace.js', 'up', '--secure-port=0', `--data-dir=${folder}`];
  const child = spawn('sh', ['-c', `ulimit -f ${fileBlocks} && exec "$@"`, 'sh', ...words]);
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

async function expectObjects(folder: string) {
  const api = await ownServer({ flags: { 'data-dir': folder } });
  const { items } = (await api.get(CONFIG_MAPS)).body;
  expect(items.map(({ metadata, data }) => [metadata.name, data.text])).toEqual([
    ['changed', 'second'],
    ['large', 'x'.repeat(20_000)],
  ]);
  expect((await api.get('/version')).body.minor).toBe('34');
  return items;
}

describe('a folder in format 1', () => {
  test('is migrated at its first start, and keeps its resourceVersions', async () => {
    const folder = releasedFolder();
    expect((await command('verify', folder)).output).toContain('without checksums');
    expect((await expectObjects(folder)).map(({ metadata }) => metadata.resourceVersion)).toEqual(['73', '69']);
    expect(await command('verify', folder)).toEqual({ output: expect.not.stringContaining('without checksums') });
  });

  test('keeps its history, which can be read by revision and by resource after a restart', async () => {
    const folder = releasedFolder();
    await contentsOf(folder);
    const store = closedAfterTest(await open(folder));
    const { changes } = record(store, COMPACTED);
    expect(changes.map(({ revision }) => revision)).toEqual([70, 71, 72, 73, 74]);
    const { values } = await store.range('/registry/configmaps/default/', { revision: 72 });
    expect(values.map(({ key, revision }) => `${key.split('/').at(-1)}@${revision}`)).toEqual([
      'changed@72',
      'deleted@71',
      'large@69',
    ]);
  });

  test('is refused when it is put back over its successor', async () => {
    const folder = releasedFolder();
    await contentsOf(folder);
    writeFileSync(storeIn(folder), released('store.mdb'));
    await expect(open(folder)).rejects.toThrow('has format 1, so it is older');
  });

  test.each([
    ['emptied', (path) => truncateSync(path)],
    ['cut short', (path) => truncateSync(path, 20 * PAGE)],
    ['without a meta page', (path) => edit(path, (bytes) => bytes.fill(0, PAGE, 2 * PAGE))],
    [
      'with a meta page that passes for the older one',
      (path) =>
        edit(path, (bytes) => {
          const newest = bytes.readUInt32LE(152) > bytes.readUInt32LE(PAGE + 152) ? 152 : PAGE + 152;
          bytes.writeUInt32LE(bytes.readUInt32LE(newest) - 2, newest);
        }),
    ],
  ])('is not migrated when it is %s', async (_, spoil) => {
    const folder = releasedFolder();
    spoil(storeIn(folder));
    const before = readFileSync(storeIn(folder));
    await expect(open(folder)).rejects.toThrow('store.mdb is damaged');
    expect(readFileSync(storeIn(folder)).equals(before)).toBe(true);
  });

  test('stays as it was when the disk has no room for the migration', async () => {
    const folder = await largeFolder();
    const before = readFileSync(storeIn(folder));
    const child = startUp(folder, '10000');
    const [[code], said] = await Promise.all([once(child, 'exit'), child.stderr.toArray()]);
    expect([code, said.join('')]).toEqual([1, expect.stringContaining('could not be migrated to format 2, and is as it was')]);
    expect(readFileSync(storeIn(folder)).equals(before)).toBe(true);
    expect(readdirSync(folder).filter((name) => /new|marker/.test(name))).toEqual([]);
    expect(Object.keys(await contentsOf(folder))).toHaveLength(KEYS + 200);
  });

  test('is whole after a kill in the middle of the migration', async () => {
    const folder = await largeFolder();
    const child = startUp(folder);
    await expect
      .poll(() => ['store.mdb.new', 'marker.json'].some((name) => existsSync(join(folder, name))), {
        interval: 1,
        timeout: 30_000,
      })
      .toBe(true);
    child.kill('SIGKILL');
    await once(child, 'exit');
    expect(Object.keys(await contentsOf(folder)).filter((key) => key.startsWith('/registry/large/'))).toHaveLength(200);
  });

  test.each(['before', 'after'])('is whole after a kill just %s the new store takes its name', async (moment) => {
    const [folder, migrated] = [releasedFolder(), releasedFolder()];
    const expected = await contentsOf(migrated);
    cpSync(storeIn(migrated), moment === 'before' ? `${storeIn(folder)}.new` : storeIn(folder));
    writeMarker(folder, { ...JSON.parse(readFileSync(join(migrated, 'marker.json'), 'utf8')), revision: 0, record: 0 });
    expect(await contentsOf(folder)).toEqual(expected);
    expect(JSON.parse(readFileSync(join(folder, 'marker.json'), 'utf8')).revision).toBe(REVISION);
  });

  test('can be saved without being migrated', async () => {
    const [folder, file] = [releasedFolder(), join(scratchFolder(), 'backup')];
    expect((await command('snapshot', 'save', file, '--data-dir', folder)).output).toContain(`${KEYS} keys`);
    expect(readdirSync(folder)).toEqual(['store.mdb']);
  });
});

test('a snapshot of the first release is restored, unless it is damaged', async () => {
  const [folder, file] = [scratchFolder(), join(scratchFolder(), 'backup')];
  writeFileSync(file, released('snapshot'));
  await command('snapshot', 'restore', file, '--data-dir', folder);
  await expectObjects(folder);
  flipIn(file, 'second');
  expect((await command('salvage', file, '--data-dir', scratchFolder())).failure).toContain('holds nothing sound');
});
