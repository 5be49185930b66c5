import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Bag } from '../../../src/base/runtime/bag.ts';

test('it holds what a Set would, through any adds and deletes', () => {
  const property = fc.property(fc.array(fc.tuple(fc.nat(9), fc.boolean()), { size: 'large' }), (steps) => {
    const items = Array.from({ length: 10 }, (_, id) => ({ id, place: -1 }));
    const bag = new Bag();
    const model = new Set();
    for (const [id, isAdded] of steps) {
      if (!isAdded) expect(bag.delete(items[id])).toBe(model.delete(items[id]));
      else if (!model.has(items[id])) for (const set of [bag, model]) set.add(items[id]);
    }
    expect(bag.size).toBe(model.size);
    expect(new Set(bag.all())).toEqual(model);
  });
  fc.assert(property, { seed: 1 });
});
