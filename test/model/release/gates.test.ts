import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { featureNotes, featuresOf } from '../../../src/config/features.ts';
import { resolveFlags } from '../../../src/config/flags.ts';
import { NOT_SWITCHABLE, WITHOUT_EFFECT } from '../../../src/model/release/gate-support.ts';
import { GATES } from '../../../src/model/release/gates.ts';
import { RELEASES, stateIn } from '../../../src/model/release/history.ts';

const switched = (release, gates) => featuresOf(resolveFlags({ 'feature-gates': gates }), release);

test('no gate is accepted and ignored: the code asks for it, or it is listed', () => {
  const source = readdirSync('src', { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.ts') && !/^model.(release|schema)/.test(path))
    .map((path) => readFileSync(`src/${path}`, 'utf8'))
    .join();
  const isOpen = (history) =>
    RELEASES.map((release) => stateIn(history, release)).some(({ stage, isLocked }) => stage !== undefined && !isLocked);
  const unlisted = Object.keys(GATES).filter((name) => ![...NOT_SWITCHABLE, ...WITHOUT_EFFECT].includes(name));
  expect(unlisted.filter((name) => isOpen(GATES[name]) && !new RegExp(`'${name}'|\\b${name}: \\{`).test(source))).toEqual([]);
});

test('a gate follows its stages, and stays as it was once removed', () => {
  expect([31, 32, 33, 34].map((release) => stateIn(GATES.WatchList, release).isOn)).toEqual([false, true, false, true]);
  expect(stateIn(GATES.PodHostIPs, 34)).toEqual({ stage: undefined, isOn: true });
  expect(stateIn(GATES.EnvFiles, 33)).toEqual({ stage: undefined, isOn: false });
});

test('a gate that is named wins over its whole stage, in either order', () => {
  for (const gates of [
    { AllAlpha: 'false', ImageVolume: 'true' },
    { ImageVolume: 'true', AllAlpha: 'false' },
  ])
    expect([...switched(32, gates).switched]).toEqual([['ImageVolume', true]]);
});

test.each([
  [34, { SidecarContainers: 'false' }, /cannot set feature gate SidecarContainers to false, feature is locked to true/],
  [34, { PodHostIPs: 'true' }, /unrecognized feature gate: PodHostIPs/],
  [33, { EnvFiles: 'false' }, /unrecognized feature gate: EnvFiles/],
  [34, { CBORServingAndStorage: 'true' }, /CBORServingAndStorage=true is not supported/],
])('1.%i refuses %j', (release, gates, message) => {
  expect(() => switched(release, gates)).toThrow(message);
});

test('a gate without effect says so, when it is switched', () => {
  expect(featureNotes(switched(34, { ListFromCacheSnapshot: 'true' }))).toEqual([]);
  expect(featureNotes(switched(34, { ListFromCacheSnapshot: 'false' }))).toEqual([
    expect.stringMatching(/Snapshot has no effect/),
  ]);
});

test('from 1.35, a gate cannot be on without those that it needs', () => {
  expect(switched(34, { UserNamespacesSupport: 'false' }).has('ProcMountType')).toBe(true);
  expect(() => switched(35, { UserNamespacesSupport: 'false' })).toThrow(/ProcMountType is enabled, but depends on/);
  for (const release of RELEASES) switched(release, {});
});
