import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diff } from '../../../src/model/patch/diff.ts';
import { applyJsonPatch } from '../../../src/model/patch/json-patch.ts';

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(1, 'a', 'b', true),
    fc.array(tie('value'), { maxLength: 5 }),
    fc.dictionary(fc.constantFrom('name', 'a/b', '~'), tie('value')),
  ),
}));

test('a diff is a patch that leads from one value to the other', () => {
  const property = fc.property(value, value, (before, after) => {
    expect(applyJsonPatch({ root: before }, diff({ root: before }, { root: after }))).toEqual({ root: after });
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('items are matched by name', () => {
  expect(diff([{ name: 'app', image: 'a' }], [{ name: 'proxy' }, { name: 'app', image: 'b' }])).toEqual([
    { op: 'add', path: '/0', value: { name: 'proxy' } },
    { op: 'replace', path: '/1/image', value: 'b', oldValue: 'a' },
  ]);
});
