// The mishaps of a data folder, one by one.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { PageFile } from '../../src/storage/embedded/pages.ts';
import { Overtaken } from '../../src/storage/embedded/reader.ts';
import { StoreWriter } from '../../src/storage/embedded/writer.ts';
import { folderSource } from '../../src/storage/transfer/folder.ts';
import { scratchFolder, useFolder } from '../support/files.ts';
import { CONFIG_MAPS } from '../support/paths.ts';
import { ownServer } from '../support/server.ts';
import { atEach, command, contentsOf, edit, fill, fingerprint, flipIn, keyOf, open, PAGE, storeIn } from './folders.ts';
import { closedAfterTest, contents, put, record, recordingLogger, revisionNow, summarize } from './helpers.ts';

const files = useFolder();
const [intact, foreign] = [files.path('intact'), files.path('foreign')];
const markerIn = (folder: string) => join(folder, 'marker.json');
let truth: Record<string, string>;
beforeAll(async () => {
  [truth] = await Promise.all([fill(intact), fill(foreign)]);
});

function copyOf(source = intact) {
  const folder = join(scratchFolder(), 'data');
  cpSync(source, folder, { recursive: true });
  return folder;
}

async function writeTo(folder: string, ...keys: string[]) {
  const store = await open(folder);
  for (const key of keys) await put(store, key, 'x');
  await store.close();
}

function newestMeta(folder: string) {
  const file = new PageFile(storeIn(folder));
  onTestFinished(() => file.close());
  return file.metas()[0];
}

const zeroPage = (folder: string, page: number) =>
  edit(storeIn(folder), (bytes) => bytes.fill(0, page * PAGE, (page + 1) * PAGE));
const without = (...keys: string[]) => Object.fromEntries(Object.entries(truth).filter(([key]) => !keys.includes(key)));

async function salvage(input: string, ...args: string[]) {
  const target = join(scratchFolder(), 'salvaged');
  const { output, failure } = await command('salvage', input, '--data-dir', target, ...args);
  return { output, failure, target, kept: failure ? undefined : await contentsOf(target) };
}

describe('a stopped store', () => {
  test.each([
    ['is emptied', (folder) => truncateSync(storeIn(folder)), 'it is empty'],
    ['is removed', (folder) => rmSync(storeIn(folder)), 'store.mdb is missing, and the folder had one, at revision'],
    ['is removed with its marker', (folder) => [storeIn, markerIn].map((of) => rmSync(of(folder))), 'store.mdb is missing'],
    ['is cut short', (folder) => truncateSync(storeIn(folder), 10 * PAGE), 'cut short'],
    ['has a flipped bit in a value', (folder) => flipIn(storeIn(folder), 'second of 6.'), /record \d+ is damaged/],
    ['has a flipped bit in a key', (folder) => flipIn(storeIn(folder), keyOf(7)), /record \d+ is damaged/],
    ['has lost its first meta page', (folder) => zeroPage(folder, 0), 'first two pages'],
    ['has lost its second meta page', (folder) => zeroPage(folder, 1), 'first two pages'],
    ["is another cluster's", (folder) => copyFileSync(storeIn(foreign), storeIn(folder)), 'and the folder had the store'],
    ['has lost its marker', (folder) => rmSync(markerIn(folder)), 'marker.json is missing'],
    ['has a damaged marker', (folder) => flipIn(markerIn(folder), '"revision":3'), 'marker.json is damaged'],
    ["has another cluster's marker", (folder) => copyFileSync(markerIn(foreign), markerIn(folder)), 'the folder had the store'],
    [
      'is an old copy, by one write',
      async (folder) => {
        await writeTo(folder, '/registry/late');
        copyFileSync(storeIn(intact), storeIn(folder));
      },
      'is an old copy',
    ],
    [
      'is a copy that went further another way',
      async (folder) => {
        const twin = copyOf();
        await Promise.all([writeTo(folder, '/registry/a'), writeTo(twin, '/registry/b', '/registry/c')]);
        copyFileSync(storeIn(twin), storeIn(folder));
      },
      'went another way',
    ],
  ])('that %s is refused by the server and by every command', async (_, spoil, message) => {
    const folder = copyOf();
    await spoil(folder);
    const before = fingerprint(folder);
    const scratch = scratchFolder();
    expect((await command('verify', folder)).failure).toContain('is damaged');
    expect((await command('snapshot', 'save', join(scratch, 'backup'), '--data-dir', folder)).failure).toMatch(message);
    expect([readdirSync(scratch), fingerprint(folder)]).toEqual([[], before]);
    // A refusal must not leave a folder that the next start takes for a new one.
    for (const _ of [1, 2]) await expect(open(folder)).rejects.toThrow(message);
  });

  test('whose marker a power cut left behind is served, and the marker catches up', async () => {
    const folder = copyOf();
    await writeTo(folder, '/registry/late');
    const current = readFileSync(markerIn(folder), 'utf8');
    copyFileSync(markerIn(intact), markerIn(folder));
    expect(await contentsOf(folder)).toEqual({ ...truth, '/registry/late': 'x' });
    expect(readFileSync(markerIn(folder), 'utf8')).toBe(current);
  });

  test('whose list of free pages names a page in use is written anew, with its history', async () => {
    const folder = copyOf();
    const { free, main } = newestMeta(folder);
    edit(storeIn(folder), (bytes) => {
      const node = free.root * PAGE + 24 + bytes.readUInt16LE(free.root * PAGE + 24);
      for (const [at, word] of [1, main.root].entries()) bytes.writeBigUInt64LE(BigInt(word), node + 16 + at * 8);
    });
    expect((await command('verify', folder)).output).toContain('every record is sound');
    const log = recordingLogger();
    const [store, original] = [closedAfterTest(await open(folder, log)), closedAfterTest(await open(copyOf()))];
    expect(log.lines).toEqual([expect.stringContaining('written anew')]);
    const after = (await revisionNow(original)) - 100;
    expect(record(store, after).changes.map(summarize)).toEqual(record(original, after).changes.map(summarize));
    expect((await command('verify', folder)).failure).toBeUndefined();
  });

  test.each(['owner.mdb', 'owner.mdb-lock', 'store.mdb-lock'])('does not depend on what %s holds', async (name) => {
    for (const junk of ['', 'x'.repeat(100), 'x'.repeat(20_000)]) {
      const folder = copyOf();
      writeFileSync(join(folder, name), junk);
      await writeTo(folder, '/registry/late');
      expect(await contentsOf(folder)).toEqual({ ...truth, '/registry/late': 'x' });
    }
  });

  test('is not made empty where a restore was killed, which can be run again', async () => {
    const [folder, file] = [scratchFolder(), join(scratchFolder(), 'backup')];
    writeFileSync(`${storeIn(folder)}.partial`, 'half');
    await expect(open(folder)).rejects.toThrow('did not finish');
    await command('snapshot', 'save', file, '--data-dir', intact);
    await command('snapshot', 'restore', file, '--data-dir', folder);
    expect(await contentsOf(folder)).toEqual(truth);
  });

  test('that is lost can be restored in its own folder', async () => {
    const [folder, file] = [copyOf(), join(scratchFolder(), 'backup')];
    await command('snapshot', 'save', file, '--data-dir', folder);
    rmSync(storeIn(folder));
    await command('snapshot', 'restore', file, '--data-dir', folder);
    expect(await contentsOf(folder)).toEqual(truth);
  });
});

describe('under a running server', () => {
  test('a renamed store fails writes and the health check, until it has its name back', async () => {
    const folder = scratchFolder();
    const api = await ownServer({ flags: { 'data-dir': folder } });
    const create = (name) => api.post(CONFIG_MAPS, { metadata: { name } });
    renameSync(storeIn(folder), join(folder, 'backup'));
    expect((await create('a')).body).toMatchObject({ code: 503, message: expect.stringContaining('Put it back') });
    expect([(await api.get('/readyz')).status, (await api.get(CONFIG_MAPS)).status]).toEqual([500, 200]);
    expect(existsSync(storeIn(folder))).toBe(false);
    renameSync(join(folder, 'backup'), storeIn(folder));
    expect([(await api.get('/readyz')).status, (await create('a')).status]).toEqual([200, 201]);
  });

  test.each([
    ['its folder is removed', (folder) => rmSync(folder, { recursive: true }), 'moved or removed'],
    [
      'its folder is replaced by a copy',
      (folder) => {
        renameSync(folder, `${folder}.old`);
        cpSync(`${folder}.old`, folder, { recursive: true });
      },
      'was replaced',
    ],
    ['it is emptied', (folder) => truncateSync(storeIn(folder)), 'damaged under the running server'],
    ['it is cut short', (folder) => truncateSync(storeIn(folder), 10 * PAGE), 'damaged under the running server'],
    ['an old copy is written over it', (folder) => copyFileSync(storeIn(intact), storeIn(folder)), 'another program wrote'],
    ['a value is changed', (folder) => flipIn(storeIn(folder), 'second of 6.'), 'is damaged'],
  ])('the store takes no write when %s', async (_, spoil, message) => {
    const folder = copyOf();
    const store = closedAfterTest(await open(folder));
    await put(store, '/registry/a', 'x');
    // The time of modification moves in ticks of the kernel.
    await new Promise((resolve) => setTimeout(resolve, 20));
    spoil(folder);
    await expect(put(store, '/registry/b', 'x')).rejects.toThrow(message);
    await expect(store.checkHealth()).rejects.toThrow(message);
  });

  test('a write is not acknowledged when an old copy is written over the store during its flush', async () => {
    const folder = copyOf();
    const store = closedAfterTest(await open(folder));
    for (const key of ['/registry/a', '/registry/b']) await put(store, key, 'x');
    const { write } = StoreWriter.prototype;
    const writing = vi.spyOn(StoreWriter.prototype, 'write').mockImplementation(async function (update) {
      await write.call(this, update);
      writeFileSync(storeIn(folder), readFileSync(storeIn(intact)), { flag: 'r+' });
    });
    onTestFinished(() => writing.mockRestore());
    await expect(put(store, '/registry/c', 'x')).rejects.toThrow('another program wrote');
  });

  test('a record is checked each time that it is read', async () => {
    const folder = copyOf();
    const store = closedAfterTest(await open(folder));
    await contents(store);
    flipIn(storeIn(folder), 'second of 6.');
    expect((await store.range(keyOf(1))).values).toHaveLength(1);
    await expect(store.range(keyOf(6))).rejects.toThrow(/record \d+ is damaged/);
  });

  test('a store that was only touched goes on, and a removed marker is written again', async () => {
    const folder = copyOf();
    const store = await open(folder);
    utimesSync(storeIn(folder), 0, 0);
    rmSync(markerIn(folder));
    await put(store, '/registry/a', 'x');
    await store.checkHealth();
    expect(existsSync(markerIn(folder))).toBe(true);
    writeFileSync(markerIn(folder), 'junk');
    await store.close();
    expect(await contentsOf(folder)).toEqual({ ...truth, '/registry/a': 'x' });
  });

  test('a reading is of one revision while the store is written and compacted, or says that it was overtaken', async () => {
    const folder = copyOf();
    const store = closedAfterTest(await open(folder));
    async function read(meanwhile: (round: number, revision: number) => Promise<unknown>) {
      const [source, found] = [folderSource(folder), {}];
      onTestFinished(() => source.close());
      for (const { key, value } of source.values()) {
        await meanwhile(Object.keys(found).length, source.revision);
        found[key] = value.toString();
      }
      return found;
    }
    const rewrite = async (key) => put(store, key, 'z'.repeat(9000), (await store.range(key)).values[0]?.revision);
    for (let index = 0; index < 40; index++) await rewrite(`/registry/z${index}/`);
    const expected = await contents(store);
    const keys = Object.keys(expected);
    expect(await read((round, revision) => rewrite(keys[round]).then(() => store.compact(revision)))).toEqual(expected);
    await expect(read(async (round) => store.compact(await rewrite(keys[round])))).rejects.toThrow(Overtaken);
  });

  test('a snapshot is whole while another process writes without pause, and needs no lock', async () => {
    const [folder, scratch] = [join(scratchFolder(), 'data'), scratchFolder()];
    mkdirSync(folder);
    const writer = spawn(process.execPath, ['--import', 'tsx', join(import.meta.dirname, 'endless-writer.ts'), folder]);
    onTestFinished(() => void writer.kill('SIGKILL'));
    await once(writer.stdout.resume(), 'data');
    // A reader that used the lock would make it again. With the server's process id, as in a second container, it could not.
    rmSync(`${storeIn(folder)}-lock`);
    for (let round = 0; round < 5; round++) {
      const { output } = await command('snapshot', 'save', join(scratch, `${round}`), '--data-dir', folder);
      const [, keys, revision] = /(\d+) keys.*revision (\d+)/.exec(output);
      expect(Number(keys)).toBe(revision - 1);
    }
    expect(existsSync(`${storeIn(folder)}-lock`)).toBe(false);
  });
});

describe('pinnace verify and pinnace salvage', () => {
  test('pass a sound folder and a sound snapshot', async () => {
    const file = join(scratchFolder(), 'backup');
    await command('snapshot', 'save', file, '--data-dir', intact);
    for (const path of [intact, storeIn(intact), file]) {
      expect(await command('verify', path)).toEqual({ output: expect.stringContaining('is sound: 160 keys') });
    }
    expect((await command('verify', scratchFolder())).failure).toContain('holds no store');
    expect((await command('verify', `${file}.missing`)).failure).toContain('no such file');
  });

  test.each(['folder', 'snapshot'])('name the damaged keys of a %s, and keep the rest but no older value', async (kind) => {
    const input = kind === 'folder' ? copyOf() : join(scratchFolder(), 'backup');
    if (kind === 'snapshot') await command('snapshot', 'save', input, '--data-dir', intact);
    const file = kind === 'folder' ? storeIn(input) : input;
    flipIn(file, 'second of 6.');
    flipIn(file, keyOf(7));
    const { output, failure } = await command('verify', input);
    expect(output.split('\n').slice(1)).toEqual([`Damaged: ${keyOf(6)}`, `Damaged: ${keyOf(7)}`]);
    expect(failure).toContain('keep its 158 sound keys');
    const { kept, target } = await salvage(input);
    expect(kept).toEqual(without(keyOf(6), keyOf(7)));
    const [before, after] = [closedAfterTest(await open(copyOf())), closedAfterTest(await open(target))];
    expect((await after.range(keyOf(1))).values[0].revision).toBeGreaterThan(await revisionNow(before));
  });

  test('lose nothing to a damaged earlier version', async () => {
    const folder = copyOf();
    flipIn(storeIn(folder), 'second of 8.');
    expect(await salvage(folder)).toMatchObject({
      kept: truth,
      output: expect.stringContaining(`earlier version of "${keyOf(8)}"`),
    });
  });

  test('name the keys whose newest records a zeroed page held, and do not bring their older values back', async () => {
    const folder = copyOf();
    atEach(storeIn(folder), 'second of 106.', (bytes, at) => bytes.fill(0, at - (at % PAGE), at - (at % PAGE) + PAGE));
    const { kept, output } = await salvage(folder);
    expect(output).toContain(`Damaged: ${keyOf(106)}`);
    expect(output).not.toContain('may appear');
    expect(kept).toEqual(without(...Array.from(output.matchAll(/Damaged: (.*)/g), ([, key]) => key)));
  });

  test.each([
    ['both meta pages', (folder) => [0, 1].map((page) => zeroPage(folder, page))],
    ['the root', (folder) => zeroPage(folder, newestMeta(folder).main.root)],
    ['the marker', (folder) => rmSync(markerIn(folder))],
  ])('recover everything after the loss of %s', async (_, spoil) => {
    const folder = copyOf();
    spoil(folder);
    expect(await salvage(folder)).toMatchObject({ kept: truth, output: expect.not.stringMatching(/lost|may appear/) });
  });

  test('leave out the keys that are named, and never write into their input', async () => {
    expect((await salvage(intact, '--without', keyOf(1), '--without', keyOf(2))).kept).toEqual(without(keyOf(1), keyOf(2)));
    expect((await salvage(intact, '--without', '/registry/things/')).kept).toEqual({});
    expect((await salvage(intact, '--without', '/registry/things')).failure).toContain('there is no key /registry/things');
    const before = fingerprint(intact);
    expect((await command('salvage', intact, '--data-dir', intact)).failure).toContain('already holds a store');
    expect(fingerprint(intact)).toBe(before);
  });
});
