import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { silentLogger } from '../../src/base/log/logger.ts';
import { systemClock } from '../../src/base/runtime/clock.ts';
import { resolveFlags } from '../../src/config/flags.ts';
import { run as migrate } from '../../src/server/cli/commands/migrate.ts';
import { run as snapshot } from '../../src/server/cli/commands/snapshot.ts';
import { openStores } from '../../src/storage/open.ts';
import { CompactedError } from '../../src/storage/store.ts';
import { UNFINISHED_KEY } from '../../src/storage/transfer/marks.ts';
import { type EtcdCluster, hasEtcd, startEtcd } from '../support/etcd.ts';
import { scratchFolder } from '../support/files.ts';
import { closedAfterTest, contents, put, revisionNow } from './helpers.ts';

const context = { clock: systemClock, log: silentLogger };
const open = async (flags: object) => closedAfterTest((await openStores(resolveFlags(flags), context)).main);
const CONTENTS = { '/registry/a': 'two', '/registry/events/a': 'brief' };

async function filledFolder() {
  const printing = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => printing.mockRestore());
  const scratch = scratchFolder();
  const folder = join(scratch, 'original');
  const store = await open({ 'data-dir': folder });
  await put(store, '/registry/a', 'two', await put(store, '/registry/a', 'one'));
  await put(store, '/registry/gone', undefined, await put(store, '/registry/gone', 'one'));
  const revision = await put(store, '/registry/events/a', 'brief', 0, 3600);
  return { store, folder, revision, scratch, file: join(scratch, 'backup'), target: join(scratch, 'target') };
}

describe('pinnace snapshot', () => {
  test('restores what a running store held, above every revision that it reached later', async () => {
    const { store, folder, file, target } = await filledFolder();
    await snapshot(['save', file, '--data-dir', folder]);
    expect(statSync(file).mode & 0o077).toBe(0);
    const later = await put(store, '/registry/later', 'one');
    await snapshot(['restore', file, '--data-dir', target]);
    const restored = await open({ 'data-dir': target });
    expect(await contents(restored)).toEqual(CONTENTS);
    const [a, event] = (await restored.range('/registry/')).values;
    expect(a.revision).toBeGreaterThan(later);
    expect(event.expiresAt).toBe((await store.range('/registry/events/')).values[0].expiresAt);
    await expect(contents(restored, later)).rejects.toThrow(CompactedError);
  });

  test('overwrites neither a file nor a store', async () => {
    const { store, folder, file } = await filledFolder();
    await snapshot(['save', file, '--data-dir', folder]);
    await expect(snapshot(['save', file, '--data-dir', folder])).rejects.toThrow('already exists');
    await expect(snapshot(['restore', file, '--data-dir', folder])).rejects.toThrow('in use');
    await store.close();
    await expect(snapshot(['restore', file, '--data-dir', folder])).rejects.toThrow('already holds a store');
    expect(await contents(await open({ 'data-dir': folder }))).toEqual(CONTENTS);
  });

  test.each([
    ['cut short', (bytes: Buffer) => bytes.subarray(0, -40), 'damaged'],
    ['changed', (bytes: Buffer) => Buffer.from(bytes.toString('latin1').replace('brief', 'grief'), 'latin1'), 'damaged'],
    ['something else', () => Buffer.from('hello'), 'is not a snapshot'],
  ])('makes no store from a file that is %s', async (_, spoil, message) => {
    const { folder, file, target } = await filledFolder();
    await snapshot(['save', file, '--data-dir', folder]);
    writeFileSync(file, spoil(readFileSync(file)));
    await expect(snapshot(['restore', file, '--data-dir', target])).rejects.toThrow(message);
    expect(existsSync(target) ? readdirSync(target).filter((name) => name.startsWith('store')) : []).toEqual([]);
  });
});

describe.skipIf(!hasEtcd)('pinnace migrate (needs etcd on the PATH, or ETCD_BINARY)', () => {
  let cluster: EtcdCluster;
  beforeAll(async () => {
    cluster = await startEtcd();
  });
  afterAll(() => cluster.stop());

  const etcdArguments = (prefix: string) => [`--etcd-servers=${cluster.urls}`, `--etcd-prefix=${prefix}`];
  const move = (to: string, folder: string, prefix: string) =>
    migrate(['--to', to, '--data-dir', folder, ...etcdArguments(prefix)]);
  const openEtcd = (prefix: string) => open({ 'etcd-servers': cluster.urls, 'etcd-prefix': prefix });
  async function raiseRevision(wanted: number) {
    const other = await openEtcd('/other');
    for (let revision = await revisionNow(other); revision < wanted; ) revision = await put(other, `/registry/${revision}`, 'x');
  }

  test('moves a stopped store to etcd and back, once etcd has caught up with its revision', async () => {
    const { store, folder, revision, file, target } = await filledFolder();
    await expect(move('etcd', folder, '/trip')).rejects.toThrow('in use');
    await store.close();
    await expect(move('etcd', folder, '/trip')).rejects.toThrow(`--bump-revision ${revision} --mark-compacted`);
    await raiseRevision(revision);
    await move('etcd', folder, '/trip');
    const etcd = await openEtcd('/trip');
    expect(await contents(etcd)).toEqual(CONTENTS);
    await expect(contents(etcd, revision)).rejects.toThrow(CompactedError);
    await expect(move('etcd', folder, '/trip')).rejects.toThrow('already holds data');
    await snapshot(['save', file, ...etcdArguments('/trip')]);
    expect(readFileSync(file, 'latin1')).toContain('/registry/events/abrief');

    const lease = await put(etcd, '/registry/masterleases/192.0.2.1', 'x', 0, 15);
    await expect(move('embedded', target, '/trip')).rejects.toThrow('An API server is using this etcd');
    const last = await put(etcd, '/registry/masterleases/192.0.2.1', undefined, lease);
    await move('embedded', target, '/trip');
    const back = await open({ 'data-dir': target });
    expect(await contents(back)).toEqual(CONTENTS);
    const [a, event] = (await back.range('/registry/')).values;
    expect(a.revision).toBeGreaterThan(last);
    expect(event.expiresAt).toBeGreaterThan(Date.now() + 3000_000);
  });

  test('leaves etcd empty when it fails half-way', async () => {
    const { store, folder } = await filledFolder();
    await raiseRevision(await put(store, '/registry/huge', 'x'.repeat(1_700_000)));
    await store.close();
    await expect(move('etcd', folder, '/failing')).rejects.toThrow('too large');
    expect(await contents(await openEtcd('/failing'))).toEqual({});
  });

  test('keeps a server from starting on what a killed migration left', async () => {
    await put(await openEtcd('/killed'), UNFINISHED_KEY, '{}');
    await expect(openEtcd('/killed')).rejects.toThrow('etcdctl del --prefix /killed/');
  });
});
