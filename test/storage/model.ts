// The model of a store: one whole map for each revision.
import fc from 'fast-check';
import { expect } from 'vitest';
import { CompactedError, type Store } from '../../src/storage/store.ts';
import { record, revisionNow, summarize } from './helpers.ts';

const key = fc.constantFrom('a/1', 'a/2', 'b/1', 'b/é').map((name) => `/registry/${name}`);
const write = fc.record({
  key,
  text: fc.option(fc.string(), { nil: undefined, freq: 3 }),
  isStale: fc.nat(7).map((n) => n === 3),
});
const commit = fc.uniqueArray(write, { minLength: 1, maxLength: 3, selector: ({ key }) => key });

export const steps = fc.array(
  fc.oneof(
    { weight: 6, arbitrary: fc.record({ commit }) },
    { weight: 3, arbitrary: fc.record({ readAt: fc.nat() }) },
    { weight: 1, arbitrary: fc.record({ compactAt: fc.nat() }) },
  ),
  { minLength: 20, maxLength: 50 },
);

type Plan = typeof steps extends fc.Arbitrary<infer T> ? T : never;
type State = Map<string, { key: string; value: Buffer; revision: number }>;

export async function checkAgainstModel(store: Store, plan: Plan) {
  let latest = { revision: await revisionNow(store), state: new Map() as State };
  const versions = [latest];
  const changes: string[] = [];
  const seen = record(store, latest.revision);
  let compacted = 0;

  for (const step of plan) {
    if ('commit' in step) {
      const writes = step.commit.map(({ key, text, isStale }) => ({
        key,
        value: text === undefined ? undefined : Buffer.from(text),
        expectedRevision: (latest.state.get(key)?.revision ?? 0) + Number(isStale),
      }));
      const result = await store.commit(writes);
      expect(result.outcome).toBe(step.commit.some(({ isStale }) => isStale) ? 'conflict' : 'committed');
      const effective = writes.filter(({ key, value }) => value || latest.state.has(key));
      if (result.outcome === 'conflict' || effective.length === 0) continue;
      const { revision } = result;
      expect(revision).toBeGreaterThan(latest.revision);
      latest = { revision, state: new Map(latest.state) };
      versions.push(latest);
      for (const { key, value } of effective) {
        if (value) latest.state.set(key, { key, value, revision });
        else latest.state.delete(key);
        changes.push(summarize({ key, value, revision }));
      }
      expect(seen.changes.map(summarize)).toEqual(changes);
    } else if ('compactAt' in step) {
      const { revision } = versions[step.compactAt % versions.length];
      await store.compact(revision);
      compacted = Math.max(compacted, revision);
    } else {
      const { revision, state } = versions[step.readAt % versions.length];
      const reading = store.range('/registry/', { revision });
      if (revision < compacted) await expect(reading).rejects.toThrow(CompactedError);
      else
        expect((await reading).values.map(summarize)).toEqual([...state.keys()].sort().map((key) => summarize(state.get(key))));
    }
  }
}
