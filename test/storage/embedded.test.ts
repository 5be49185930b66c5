import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { crc32 } from 'node:zlib';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { silentLogger } from '../../src/base/log/logger.ts';
import { openEmbeddedStore } from '../../src/storage/embedded/embedded-store.ts';
import { decodeRecord, encodeRecord, frameRecord, saltOf } from '../../src/storage/embedded/format.ts';
import { openDatabase } from '../../src/storage/embedded/lmdb.ts';
import { StallMonitor } from '../../src/storage/stall-monitor.ts';
import { CompactedError } from '../../src/storage/store.ts';
import { TestClock } from '../support/clock.ts';
import { scratchFolder } from '../support/files.ts';
import { testStoreContract } from './contract.ts';
import { closedAfterTest, contents, put, record, recordingLogger, revisionNow } from './helpers.ts';

/** Runs endless-writer.ts, and gives the lines that it prints. `ulimit -f` stands in for a disk that fills. */
function startWriter(directory: string, fileBlocks = 'unlimited') {
  const script = join(import.meta.dirname, 'endless-writer.ts');
  const command = [process.execPath, '--import', 'tsx', script, directory];
  const child = spawn('sh', ['-c', `ulimit -f ${fileBlocks} && exec "$@"`, 'sh', ...command], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const lines: string[] = [];
  createInterface(child.stdout).on('line', (line) => lines.push(line));
  return { child, lines };
}

describe('the embedded store', () => {
  const clock = new TestClock();
  const open = (directory = scratchFolder()) =>
    openEmbeddedStore({ directory, clock, log: silentLogger, compactionIntervalMs: 0 });
  testStoreContract({ open: () => open(), passTime: () => clock.advance(1000) });

  test('values, history and expiry survive a restart', async () => {
    const directory = scratchFolder();
    const before = await open(directory);
    const first = await put(before, '/registry/a', 'one');
    const second = await put(before, '/registry/a', 'two', first);
    await put(before, '/registry/a', 'three', second);
    const last = await put(before, '/registry/brief', 'one', 0, 60);
    await before.compact(second);
    await before.close();

    const store = closedAfterTest(await open(directory));
    expect(await contents(store)).toEqual({ '/registry/a': 'three', '/registry/brief': 'one' });
    expect(await contents(store, second)).toEqual({ '/registry/a': 'two' });
    await expect(contents(store, first)).rejects.toThrow(CompactedError);
    const seen = record(store, last);
    clock.advance(60_000);
    await vi.waitFor(() => expect(seen.changes).toMatchObject([{ key: '/registry/brief', value: undefined }]), 20_000);
  });

  test('the revision does not go back when the last record has been compacted away', async () => {
    const directory = scratchFolder();
    const before = await open(directory);
    const deletedAt = await put(before, '/registry/a', undefined, await put(before, '/registry/a', 'one'));
    await before.compact(deletedAt);
    await before.close();
    expect(await revisionNow(closedAfterTest(await open(directory)))).toBe(deletedAt);
  });

  test('the file stops growing under rewrites, and can be read throughout', async () => {
    const directory = scratchFolder();
    const store = closedAfterTest(await open(directory));
    const text = 'x'.repeat(200_000);
    let revision = await put(store, '/registry/a', text);
    for (let round = 0; round < 200; round++) {
      const writing = put(store, '/registry/a', text, revision);
      for (let read = 0; read < 2; read++) expect((await store.range('/registry/')).values).toHaveLength(1);
      revision = await writing;
      if (round % 10 === 0) await store.compact(revision);
    }
    expect(await store.sizeBytes()).toBe(statSync(join(directory, 'store.mdb')).size);
    expect(await store.sizeBytes()).toBeLessThan(50 * text.length);
  });

  test('the folder is private, and serves one store at a time', async () => {
    const directory = join(scratchFolder(), 'new');
    const first = await open(directory);
    const paths = [directory, ...readdirSync(directory).map((name) => join(directory, name))];
    expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
    await expect(open(directory)).rejects.toThrow('in use by another Pinnace');
    await expect(open(directory)).rejects.toThrow('in use by another Pinnace');
    await first.close();
    await (await open(directory)).close();
  });

  test('another process keeps it out until that is killed, and loses no acknowledged write', async () => {
    const directory = scratchFolder();
    const { child, lines } = startWriter(directory);
    await vi.waitFor(() => expect(lines.length).toBeGreaterThan(50), 30_000);
    await expect(open(directory)).rejects.toThrow(`process ${child.pid}`);
    child.kill('SIGKILL');
    await once(child, 'close');
    expect(Object.keys(await contents(closedAfterTest(await open(directory))))).toEqual(expect.arrayContaining(lines));
  });

  test('a write that does not fit is refused, and changes nothing', async () => {
    const directory = scratchFolder();
    const { child, lines } = startWriter(directory, '4096');
    await once(child, 'close');
    const written = lines.slice(0, -1);
    // A write that fits in part looks like a failing disk, since this one has room.
    expect(lines.at(-1)).toMatch(new RegExp(`^(full|unknown), with ${written.length} readable$`));
    expect(Object.keys(await contents(closedAfterTest(await open(directory))))).toEqual(written.toSorted());
  });

  test('an unknown format and a foreign file are refused', async () => {
    const directory = scratchFolder();
    const database = openDatabase(join(directory, 'store.mdb'));
    await database.put(0, Buffer.from('{"format":3}'));
    await database.close();
    await expect(open(directory)).rejects.toThrow('has format 3');
    writeFileSync(join(directory, 'store.mdb'), 'x'.repeat(20_000));
    await expect(open(directory)).rejects.toThrow('not an LMDB file');
  });

  test('a record has the documented bytes', () => {
    const stored = { position: 9, revision: 2 ** 40, previous: 3, expiresAt: 4, key: 'é', value: Buffer.from('v') };
    const hex = ['01', '0000010000000000', '0000000000000003', '0000000000000004', '00000002', 'c3a9', '76'].join('');
    expect(encodeRecord(stored).toString('hex')).toBe(hex);
    expect(decodeRecord(9, Buffer.from(hex, 'hex'))).toEqual(stored);
    expect(() => decodeRecord(9, Buffer.from(hex.slice(0, 60), 'hex'))).toThrow('cannot be read');
    const framed = frameRecord(stored, 5, saltOf('0123456789abcdef')).toString('hex');
    const checked = Buffer.from(`00000000000000090000000000000005${hex}`, 'hex');
    const checksum = crc32(Buffer.concat([Buffer.from('0123456789abcdef'), checked]));
    expect(framed).toBe(checksum.toString(16).padStart(8, '0') + checked.toString('hex'));
  });

  test('a stall is logged once when it begins, and once when it ends', () => {
    const log = recordingLogger();
    const stalls = new StallMonitor(clock, log, 'disk');
    stalls.asked();
    stalls.answered();
    for (let second = 0; second < 10; second++) {
      stalls.asked();
      clock.advance(1000);
    }
    expect(stalls.isStalled).toBe(true);
    stalls.answered();
    expect(log.lines).toEqual([expect.stringContaining('has stalled'), 'Storage answers again']);
  });
});
