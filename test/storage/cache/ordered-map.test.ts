import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OrderedMap } from '../../../src/storage/cache/ordered-map.ts';

const byBytes = (left, right) => Buffer.compare(Buffer.from(left), Buffer.from(right));
const key = fc.string({ unit: fc.constantFrom('a', 'b', '-', '/', 'é', '\uffee', '😀'), maxLength: 6 });

test('ranges follow the order of UTF-8 bytes through any sets and deletes', () => {
  const steps = fc.array(fc.tuple(key, fc.nat(3)), { maxLength: 4000, size: 'max' });
  const property = fc.property(steps, key, key, (changes, prefix, from) => {
    const map = new OrderedMap();
    const model = new Set<string>();
    for (const [name, choice] of changes) {
      if (choice > 0) map.set(name, name);
      else map.delete(name);
      model[choice > 0 ? 'add' : 'delete'](name);
    }
    const sorted = [...model].sort(byBytes);
    expect(map.range('', '')).toEqual(sorted);
    expect(map.range(`${prefix}/`, from)).toEqual(
      sorted.filter((name) => name.startsWith(`${prefix}/`) && byBytes(name, from) >= 0),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});
