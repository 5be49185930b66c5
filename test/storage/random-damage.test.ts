// LMDB ends the process by a signal when it meets a damaged page, so a hole in the checks takes this file's worker down.
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { useFolder } from '../support/files.ts';
import { command, contentsOf, edit, fill, fingerprint, open, PAGE, storeIn } from './folders.ts';
import { contents, put } from './helpers.ts';

const RUNS = Number(process.env.DAMAGE_RUNS ?? 150);
const SEED = Number(process.env.DAMAGE_SEED ?? 14);

const files = useFolder();
const [intact, older, foreign, folder, salvaged] = ['intact', 'older', 'foreign', 'damaged', 'salvaged'].map(files.path);
let truth: Record<string, string>;

beforeAll(async () => {
  await Promise.all([fill(intact), fill(foreign)]);
  cpSync(intact, older, { recursive: true });
  const store = await open(intact);
  for (let index = 0; index < 20; index++) await put(store, `/registry/late/${index}`, 'x'.repeat(500));
  truth = await contents(store).finally(() => store.close());
});

const anywhere = fc.noBias(fc.nat());
const place = fc.record({
  // The meta pages, the heads of pages and their ends, where the nodes are, matter most.
  page: fc.oneof({ arbitrary: anywhere, weight: 4 }, { arbitrary: fc.nat(1), weight: 1 }),
  offset: fc.oneof(
    fc.noBias(fc.nat(PAGE - 1)),
    fc.noBias(fc.nat(170)),
    fc.noBias(fc.integer({ min: PAGE - 200, max: PAGE - 1 })),
  ),
  other: anywhere,
});
const pageFrom = (directory: string) => (bytes, page) =>
  void readFileSync(storeIn(directory))
    .subarray(page, page + PAGE)
    .copy(bytes, page);
const DAMAGES = {
  'a flipped bit': (bytes, page, offset, other) =>
    void bytes.writeUInt8(bytes[page + offset] ^ (1 << (other % 8)), page + offset),
  'a run of one byte': (bytes, page, offset, other) =>
    void bytes.fill(other % 256, page + offset, Math.min(bytes.length, page + offset + 1 + (other % 600))),
  'zeroed pages': (bytes, page, _, other) => void bytes.fill(0, page, Math.min(bytes.length, page + PAGE * (1 + (other % 3)))),
  'swapped pages': (bytes, page, _, other) => {
    const [second, first] = [(other * PAGE) % bytes.length, Buffer.from(bytes.subarray(page, page + PAGE))];
    bytes.copy(bytes, page, second, second + PAGE);
    first.copy(bytes, second);
  },
  'a page as it was before': pageFrom(older),
  "another store's page": pageFrom(foreign),
  'cut short': (bytes, page, offset) => bytes.subarray(0, page + offset),
};
const damage = fc.record({ kind: fc.constantFrom(...Object.keys(DAMAGES)), place });

function inflict(path: string, damages) {
  for (const { kind, place } of damages) {
    edit(path, (bytes) => {
      const pages = Math.floor(bytes.length / PAGE);
      return pages > 0 && DAMAGES[kind](bytes, (place.page % pages) * PAGE, place.offset, place.other % 2 ** 20);
    });
  }
}

/** Whatever a salvage keeps is right, and whatever it drops is told, unless it says that it cannot know. */
async function expectHonestSalvage(input: string) {
  rmSync(salvaged, { recursive: true, force: true });
  const { output, failure } = await command('salvage', input, '--data-dir', salvaged);
  if (failure) return expect(failure).toContain('holds nothing sound');
  const kept = await contentsOf(salvaged);
  if (!/may appear as it was|is an old copy|had the store/.test(output)) expect(truth).toMatchObject(kept);
  const untold = Object.keys(truth).filter((key) => !(key in kept) && !output.includes(`Damaged: ${key}`));
  // Damage to a key itself can leave only a garbled name.
  const garbled = [...output.matchAll(/Damaged: (.*)/g)].filter(([, key]) => !(key in truth));
  if (!/names cannot be read|may be lost|is an old copy|had the store/.test(output))
    expect(untold.length).toBeLessThanOrEqual(garbled.length);
}

test('a store that is damaged anywhere gives the right data or a refusal', { timeout: RUNS * 2000 }, async () => {
  const outcomes = new Set<string>();
  const property = fc.asyncProperty(fc.array(damage, { minLength: 1, maxLength: 2 }), async (damages) => {
    rmSync(folder, { recursive: true, force: true });
    cpSync(intact, folder, { recursive: true });
    inflict(storeIn(folder), damages);
    const before = fingerprint(folder);
    const verdict = await command('verify', folder);
    if (verdict.failure) await expectHonestSalvage(folder);
    expect(fingerprint(folder)).toBe(before);

    const store = await open(folder).catch((error) => void expect(error.message).toMatch(/^store\.mdb is .*pinnace salvage/));
    outcomes.add(store ? 'served' : 'refused');
    if (!store) return void expect(verdict.failure).toContain('is damaged');
    expect(await contents(store)).toEqual(truth);
    // Writes and a compaction make LMDB itself use the pages, the free ones too.
    const added = Array.from({ length: 8 }, (_, index) => [`/registry/new/${index}`, 'y'.repeat(index * 2000)]);
    for (const [key, text] of added) await store.compact(await put(store, key, text));
    await store.close();
    expect(await contentsOf(folder)).toEqual({ ...truth, ...Object.fromEntries(added) });
  });
  await fc.assert(property, { seed: SEED, numRuns: RUNS, endOnFailure: true });
  expect([...outcomes].sort()).toEqual(['refused', 'served']);
});

test('a snapshot that is damaged anywhere is refused, and salvaged honestly', { timeout: RUNS * 2000 }, async () => {
  const [sound, file] = [files.path('sound.snapshot'), files.path('damaged.snapshot')];
  await command('snapshot', 'save', sound, '--data-dir', intact);
  const property = fc.asyncProperty(damage, async (one) => {
    cpSync(sound, file);
    inflict(file, [one]);
    fc.pre(!readFileSync(file).equals(readFileSync(sound)));
    expect((await command('verify', file)).failure).toMatch(/is damaged|newer Pinnace/);
    const restored = await command('snapshot', 'restore', file, '--data-dir', join(files.folder, 'never'));
    expect(restored.failure).toMatch(/damaged|newer Pinnace/);
    if (!restored.failure.includes('newer')) await expectHonestSalvage(file);
  });
  await fc.assert(property, { seed: SEED, numRuns: Math.ceil(RUNS / 4), endOnFailure: true });
});
