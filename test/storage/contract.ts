// What every store promises. Each store's test file runs this suite.
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { CompactedError, type Store } from '../../src/storage/store.ts';
import { closedAfterTest, contents, put, record, revisionNow, summarize } from './helpers.ts';
import { checkAgainstModel, steps } from './model.ts';

interface Subject {
  /** An empty store. */
  open(): Store | Promise<Store>;
  /** Lets a second go by for the stores. etcd's time passes by itself. */
  passTime(): void;
}

export function testStoreContract({ open, passTime }: Subject) {
  const fresh = async () => closedAfterTest(await open());

  test('a commit applies all of its writes at one revision, or none', async () => {
    const store = await fresh();
    const first = await put(store, '/registry/a/x', 'one');
    const writes = (expectedRevision: number) => [
      { key: '/registry/b/x', value: Buffer.from('new'), expectedRevision: 0 },
      { key: '/registry/a/x', value: undefined, expectedRevision },
    ];
    const seen = record(store, first);
    expect(await store.commit(writes(0))).toEqual({ outcome: 'conflict' });
    expect(await contents(store)).toEqual({ '/registry/a/x': 'one' });
    expect((await store.commit(writes(first))).outcome).toBe('committed');
    const revision = await revisionNow(store);
    expect(seen.changes.map(summarize)).toEqual([`/registry/b/x=new@${revision}`, `/registry/a/x=deleted@${revision}`]);
  });

  test('of rival writes one wins, and the losers have already been told of it', async () => {
    const store = await fresh();
    const seen = record(store, await revisionNow(store));
    const outcomes = await Promise.all(
      Array.from({ length: 20 }, async (_, index) => {
        const { outcome } = await store.commit([{ key: '/registry/a/x', value: Buffer.from(`${index}`), expectedRevision: 0 }]);
        expect(seen.changes).toHaveLength(1);
        return outcome;
      }),
    );
    expect(outcomes.filter((outcome) => outcome === 'committed')).toHaveLength(1);
  });

  test('concurrent commits each have their own revision, and arrive in order', async () => {
    const store = await fresh();
    const seen = record(store, await revisionNow(store));
    const revisions = await Promise.all(Array.from({ length: 600 }, (_, index) => put(store, `/registry/a/${index}`, 'x')));
    expect(new Set(revisions).size).toBe(600);
    expect(seen.changes.map(({ revision }) => revision)).toEqual(revisions.toSorted((a, b) => a - b));
  });

  test('a range keeps to its prefix, in UTF-8 order, and can be paged', async () => {
    const store = await fresh();
    const keys = ['a', 'a-b', 'a/b', 'é', '\uffee', '😀'].map((name) => `/registry/p/${name}`);
    for (const key of [...keys.toReversed(), '/registry/p', '/registry/p0', '/registry/o/z']) await put(store, key, key);
    const first = await store.range('/registry/p/', { limit: 4, from: '/registry/a' });
    await put(store, '/registry/p/😀😀', 'later');
    const second = await store.range('/registry/p/', { limit: 2, from: `${keys[3]}\0`, revision: first.revision });
    expect([first.hasMore, second.hasMore, second.revision]).toEqual([true, false, first.revision]);
    expect([...first.values, ...second.values].map(({ key }) => key)).toEqual(keys);
  });

  test('long keys, empty values and large values come back whole', async () => {
    const store = await fresh();
    const wanted = { [`/registry/a/${'k'.repeat(5000)}`]: 'v', '/registry/b': '', '/registry/c': 'xyz'.repeat(400_000) };
    for (const [key, text] of Object.entries(wanted)) await put(store, key, text);
    expect(await contents(store)).toEqual(wanted);
  });

  test('a follower that starts in the past misses nothing, and one that stops hears no more', async () => {
    const store = await fresh();
    const first = await put(store, '/registry/a/x', 'one');
    const second = await put(store, '/registry/a/x', 'two', first);
    const seen = record(store, first);
    await store.catchUp();
    expect(seen.changes.map(summarize)).toEqual([`/registry/a/x=two@${second}`]);
    seen.stop();
    await put(store, '/registry/a/y', 'three');
    expect(seen.changes).toHaveLength(1);
  });

  test("a resource's history has each change with the value before it, until it is compacted", async () => {
    const store = await fresh();
    const first = await put(store, '/registry/a/x', 'one');
    const second = await put(store, '/registry/a/x', 'two', first);
    await put(store, '/registry/a/x', undefined, second);
    await put(store, '/registry/a/x', 'anew');
    const upTo = await put(store, '/registry/b/x', 'of another resource');
    const told = async (to: number) => {
      const { changes, revision } = await store.history('/registry/a/', first, to);
      return [...changes.map(({ current, previous }) => `${previous?.value ?? ''}>${current?.value ?? ''}`), revision];
    };
    expect(await told(upTo)).toEqual(['one>two', 'two>', '>anew', upTo]);
    expect(await told(second)).toEqual(['one>two', second]);
    await store.compact(second);
    for (const to of [first, upTo]) await expect(told(to)).rejects.toThrow(CompactedError);
  });

  test('compaction ends the past, and keeps the present', async () => {
    const store = await fresh();
    const first = await put(store, '/registry/a/x', 'one');
    const third = await put(store, '/registry/a/x', 'three', await put(store, '/registry/a/x', 'two', first));
    await store.compact(third);
    await store.compact(first);
    await expect(contents(store, first)).rejects.toThrow(CompactedError);
    expect(await contents(store, third)).toEqual({ '/registry/a/x': 'three' });
    const seen = record(store, first);
    await vi.waitFor(() => expect(seen.lost).toBeInstanceOf(CompactedError), 20_000);
    expect(seen.changes).toEqual([]);
  });

  test('a key expires, unless it is written again', async () => {
    const store = await fresh();
    const seen = record(store, await revisionNow(store));
    await put(store, '/registry/a/kept', 'two', await put(store, '/registry/a/kept', 'one', 0, 1));
    await put(store, '/registry/a/brief', 'one', 0, 1);
    const { values } = await store.range('/registry/', { withExpiry: true });
    expect(values.map(({ expiresAt }) => expiresAt !== undefined)).toEqual([true, false]);
    passTime();
    await vi.waitFor(() => expect(seen.changes.at(-1)).toMatchObject({ key: '/registry/a/brief', value: undefined }), 20_000);
    expect(await contents(store)).toEqual({ '/registry/a/kept': 'two' });
  });

  test('closing finishes the commits in flight, and refuses later ones', async () => {
    const store = await open();
    await store.checkHealth();
    const inFlight = put(store, '/registry/a/x', 'one');
    await store.close();
    expect(await inFlight).toBeGreaterThan(1);
    await expect(put(store, '/registry/a/y', 'two')).rejects.toMatchObject({ kind: 'unavailable' });
    await expect(store.checkHealth()).rejects.toMatchObject({ kind: 'unavailable' });
  });

  test('it behaves as a list of versions of a map', async () => {
    const property = fc.asyncProperty(steps, async (plan) => {
      const store = await open();
      await checkAgainstModel(store, plan).finally(() => store.close());
    });
    await fc.assert(property, { seed: 7, numRuns: 10 });
  });
}
