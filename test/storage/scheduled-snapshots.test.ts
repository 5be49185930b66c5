import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MovableClock } from '../../src/server/library/clock.ts';
import { hasEtcd, startEtcd } from '../support/etcd.ts';
import { scratchFolder } from '../support/files.ts';
import { CONFIG_MAPS } from '../support/paths.ts';
import { launch } from '../support/server.ts';
import { command, contentsOf, flipIn, storeIn } from './folders.ts';
import { recordingLogger } from './helpers.ts';

const HOUR_MS = 3_600_000;
const SAVED = 'Saved a snapshot';

async function start(storage: object, snapshots: string, offsetMs = 0) {
  const [clock, log] = [new MovableClock(offsetMs), recordingLogger()];
  const api = await launch({ flags: { ...storage, 'snapshot-dir': snapshots, 'snapshot-keep': 2 }, clock, log });
  onTestFinished(api.stop);
  const logged = (line: string) => vi.waitFor(() => expect(log.lines).toContain(line), 20_000);
  return {
    ...api,
    log,
    logged,
    metric: async (name) => Number(new RegExp(`^pinnace_snapshot_${name} (.*)`, 'm').exec((await api.get('/metrics')).body)[1]),
    passHour(line = SAVED) {
      log.lines.length = 0;
      clock.advance(HOUR_MS);
      return logged(line);
    },
  };
}

test('snapshots are saved on schedule, the newest are kept, and they restore', async () => {
  const [folder, snapshots] = [scratchFolder(), join(scratchFolder(), 'new')];
  const api = await start({ 'data-dir': folder }, snapshots);
  await api.logged(SAVED);
  const [first] = readdirSync(snapshots);
  writeFileSync(join(snapshots, `${first}.0123abcd.partial`), 'left by a kill');
  writeFileSync(join(snapshots, 'mine.snapshot'), '');
  await api.post(CONFIG_MAPS, { metadata: { name: 'a' } });
  for (const _ of [1, 2]) await api.passHour();
  const names = readdirSync(snapshots).sort();
  expect(names).toEqual(['mine.snapshot', ...Array(2).fill(expect.stringMatching(/^pinnace-\w{8}-.*Z\.snapshot$/))]);
  expect(names).not.toContain(first);
  expect(await api.metric('age_seconds')).toBeLessThan(600);
  const restored = scratchFolder();
  await command('snapshot', 'restore', join(snapshots, names[2]), '--data-dir', restored);
  expect(await contentsOf(restored)).toHaveProperty(['/registry/configmaps/default/a']);
});

test('a restart goes on from the last good one, and a lost folder is noticed, and another cluster removes none', async () => {
  const [folder, snapshots] = [scratchFolder(), scratchFolder()];
  const first = await start({ 'data-dir': folder }, snapshots);
  await first.logged(SAVED);
  await first.stop();
  const second = await start({ 'data-dir': folder }, snapshots, HOUR_MS / 2);
  await vi.waitFor(async () => expect(Math.floor((await second.metric('age_seconds')) / 600)).toBe(3), 20_000);
  await second.stop();
  const [only, ...others] = readdirSync(snapshots);
  expect(others).toEqual([]);

  flipIn(join(snapshots, only), 'kube-public');
  const third = await start({ 'data-dir': folder }, snapshots, HOUR_MS / 2);
  await Promise.all(['A snapshot is damaged', SAVED].map(third.logged));
  const old = readdirSync(snapshots);
  const other = scratchFolder();
  await expect(start({ 'data-dir': other }, snapshots)).rejects.toThrow('holds no store, yet --snapshot-dir holds snapshots');
  await contentsOf(other);
  const empty = await start({ 'data-dir': other }, snapshots);
  await empty.logged(SAVED);
  for (const _ of [1, 2]) await empty.passHour();
  expect(readdirSync(snapshots)).toEqual(expect.arrayContaining(old));
});

test('a damaged store makes no snapshot and removes none, which the metrics show', async () => {
  const [folder, snapshots] = [scratchFolder(), scratchFolder()];
  const api = await start({ 'data-dir': folder }, snapshots);
  await api.logged(SAVED);
  await api.passHour();
  const before = readdirSync(snapshots);
  flipIn(storeIn(folder), 'kube-public');
  await api.passHour('A scheduled snapshot failed, and will be tried again');
  expect(readdirSync(snapshots)).toEqual(before);
  expect(await api.metric('failures_total')).toBe(1);
  expect(await api.metric('age_seconds')).toBeGreaterThanOrEqual(3600);
});

test.skipIf(!hasEtcd)('they are saved from etcd too', async () => {
  const [etcd, snapshots] = [await startEtcd(), scratchFolder()];
  onTestFinished(etcd.stop);
  await (await start({ 'etcd-servers': etcd.urls }, snapshots)).logged(SAVED);
  expect((await command('verify', join(snapshots, readdirSync(snapshots)[0]))).output).toContain('is sound');
});

test('flags that cannot work stop the start', async () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'data'));
  writeFileSync(join(folder, 'file'), '');
  for (const [flags, message] of [
    [{ 'snapshot-keep': 3 }, '--snapshot-keep needs --snapshot-dir'],
    [{ 'snapshot-dir': folder }, '--snapshot-dir needs --data-dir or --etcd-servers'],
    [{ 'snapshot-dir': folder, 'snapshot-keep': 0 }, '1 or more'],
    [{ 'snapshot-dir': folder, 'snapshot-interval': 0 }, '1s or more'],
    [{ 'snapshot-dir': join(folder, 'file'), 'data-dir': join(folder, 'data') }, '--snapshot-dir: '],
  ]) {
    await expect(launch({ flags })).rejects.toThrow(message);
  }
});
