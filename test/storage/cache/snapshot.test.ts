import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareText } from '../../../src/base/json.ts';
import { Entry } from '../../../src/storage/cache/entry.ts';
import { OrderedMap } from '../../../src/storage/cache/ordered-map.ts';
import { amended, Cursor } from '../../../src/storage/cache/snapshot.ts';

const namespace = fc.constantFrom('a', 'a-b', 'ab', 'b');
const id = fc.tuple(namespace, fc.nat(600)).map((parts) => parts.join('/'));
const changes = fc.array(fc.tuple(id, fc.nat(3)), { maxLength: 3000, size: 'max' });
const told = (entries) => entries.map((entry) => `${entry.id}@${entry.revision}`);

function apply(map, steps, revision) {
  const applied = new Map();
  for (const [key, choice] of steps) {
    const entry = choice > 0 ? new Entry(key, Buffer.alloc(0), revision) : undefined;
    if (entry) map.set(key, entry);
    else map.delete(key);
    applied.set(key, entry);
  }
  return applied;
}

test('a snapshot stays as it was taken, and amending it gives what the same changes give', () => {
  const property = fc.property(changes, changes, namespace, fc.nat(600), (first, later, wanted, from) => {
    const map = new OrderedMap();
    apply(map, first, 1);
    const [snapshot, before] = [map.snapshot(), map.range()];
    const applied = apply(map, later, 2);
    expect(told(snapshot.flat())).toEqual(told(before));
    expect(told(amended(snapshot, applied).flat())).toEqual(told(map.range()));

    const start = `${wanted}/${from}`;
    const expected = before.filter((entry) => entry.namespace === wanted && compareText(entry.id, start) >= 0);
    const cursor = Cursor.within(snapshot, wanted, start);
    expect(cursor.remaining).toBe(expected.length);
    expect(told([...cursor.take(7), ...cursor.take(Infinity)])).toEqual(told(expected));
    expect(Cursor.within(snapshot, '').remaining).toBe(before.length);
  });
  fc.assert(property, { seed: 1, numRuns: 25 });
});
