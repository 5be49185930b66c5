import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Spool } from '../../../src/features/why/spool.ts';

test('all that was written since the start of a spool reads back unchanged', () => {
  const data = fc.oneof(fc.string({ unit: 'binary', maxLength: 10 }), fc.uint8Array({ maxLength: 64 }).map(Buffer.from));
  const property = fc.property(fc.array(data, { minLength: 1, maxLength: 30 }), (items) => {
    const spool = new Spool(64);
    const kept = items
      .map((item) => ({ item, from: spool.write(item), to: spool.end }))
      .filter(({ from }) => from >= spool.start);
    expect(kept.at(-1).item).toBe(items.at(-1));
    for (const { item, from, to } of kept) expect(spool.read(from, to)).toEqual(Buffer.from(item));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
