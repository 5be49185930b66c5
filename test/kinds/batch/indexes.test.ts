import fc from 'fast-check';
import { expect, test } from 'vitest';
import { countIndexes, overlap, parseIndexes } from '../../../src/kinds/batch/indexes.ts';

test.each(['1,1', '2-1', '1-1', '1-2-3', '1,', '-1', '9', 'a'])('%s is refused for 9 completions', (text) => {
  expect(parseIndexes(text, 9)).toBeUndefined();
});

test('ranges count all of their indexes', () => {
  expect(countIndexes(parseIndexes('0,2-4,8', 9))).toBe(5);
});

test('two sets overlap exactly when they share an index', () => {
  const indexes = fc.uniqueArray(fc.nat(40)).map((list) => list.sort((a, b) => a - b));
  const parse = (list) => parseIndexes(list.join(), 41);
  const holds = (these, those) => overlap(parse(these), parse(those)) === these.some((index) => those.includes(index));
  fc.assert(fc.property(indexes, indexes, holds), { seed: 1 });
});
