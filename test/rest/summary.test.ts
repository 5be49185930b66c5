import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fieldAt, packFields, sharedLabels } from '../../src/rest/summary.ts';

test('each packed field reads back as it was, whatever it holds', () => {
  const values = fc.array(fc.string({ unit: fc.constantFrom('a', 'é', '\0', ','), maxLength: 3 }));
  const property = fc.property(values, (fields) => {
    expect(fields.map((_, position) => fieldAt(packFields(fields), position))).toEqual(fields);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('equal labels are one object, which a later change to the original does not reach', () => {
  const first = JSON.parse('{"app":"web","__proto__":"x"}');
  const shared = sharedLabels(first);
  expect(sharedLabels({ ...first })).toBe(shared);
  first.app = 'other';
  expect(Object.entries(shared)).toEqual([
    ['app', 'web'],
    ['__proto__', 'x'],
  ]);
  expect(sharedLabels(first).app).toBe('other');
});
