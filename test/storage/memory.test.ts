import { describe, expect, test } from 'vitest';
import { createMemoryStore } from '../../src/storage/memory.ts';
import { CompactedError } from '../../src/storage/store.ts';
import { TestClock } from '../support/clock.ts';
import { testStoreContract } from './contract.ts';
import { closedAfterTest, contents, put, record, revisionNow } from './helpers.ts';

describe('the memory store', () => {
  const clock = new TestClock();
  const open = (options = {}) => createMemoryStore({ clock, compactionIntervalMs: 60_000, ...options });
  testStoreContract({ open, passTime: () => clock.advance(1000) });

  test('an empty store is at revision 1, and its feed gets the very buffer', async () => {
    const store = closedAfterTest(open());
    expect(await revisionNow(store)).toBe(1);
    const seen = record(store, 1);
    const value = Buffer.from('one');
    await store.commit([{ key: '/registry/a', value, expectedRevision: 0 }]);
    expect(seen.changes[0].value).toBe(value);
  });

  test('a copy shares its buffers, and then goes its own way', async () => {
    const original = closedAfterTest(open());
    await original.commit(
      ['a', 'b'].map((name) => ({ key: `/registry/${name}`, value: Buffer.from(name), expectedRevision: 0 })),
    );
    const initial = await original.range('/registry/');
    const copy = closedAfterTest(open({ initial }));
    expect((await copy.range('/registry/')).values[0].value).toBe(initial.values[0].value);
    await copy.compact(await put(copy, '/registry/a', undefined, initial.revision));
    expect(await contents(copy)).toEqual({ '/registry/b': 'b' });
    expect(await original.range('/registry/')).toEqual(initial);
  });

  test('history lasts for at least one interval, and at most two', async () => {
    const store = closedAfterTest(open());
    const first = await put(store, '/registry/a', 'one');
    await put(store, '/registry/a', 'two', first);
    clock.advance(60_000);
    await put(store, '/registry/b', 'one');
    expect(await contents(store, first)).toEqual({ '/registry/a': 'one' });
    clock.advance(60_000);
    await put(store, '/registry/c', 'one');
    await expect(contents(store, first)).rejects.toThrow(CompactedError);
  });

  test('a small commit does not wait behind many large ones', async () => {
    const store = closedAfterTest(open());
    const large = Array.from({ length: 20 }, (_, at) => put(store, `/registry/large/${at}`, 'x'.repeat(1 << 20)));
    const small = await put(store, '/registry/small', 'x');
    expect((await Promise.all(large)).filter((revision) => revision < small)).toHaveLength(4);
  });

  test('history is bounded in bytes too, at any rate of writing', async () => {
    const store = closedAfterTest(open());
    const value = Buffer.alloc(1 << 20);
    await put(store, '/registry/a', 'one');
    for (let revision = 2; revision < 520; revision++)
      await store.commit([{ key: '/registry/a', value, expectedRevision: revision }]);
    await expect(store.range('/registry/', { revision: 10 })).rejects.toThrow(CompactedError);
    expect((await store.range('/registry/', { revision: 300 })).values).toHaveLength(1);
  });

  test('what is deleted counts towards that bound', async () => {
    const store = closedAfterTest(open());
    const value = Buffer.alloc(1 << 20);
    for (let round = 0; round < 520; round++) {
      const { revision } = await store.commit([{ key: `/registry/${round}`, value, expectedRevision: 0 }]);
      await put(store, `/registry/${round}`, undefined, revision);
    }
    await expect(store.range('/registry/', { revision: 10 })).rejects.toThrow(CompactedError);
    expect((await store.range('/registry/', { revision: 600 })).values).toHaveLength(1);
  });
});
