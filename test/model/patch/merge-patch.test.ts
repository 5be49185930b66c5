import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyMergePatch } from '../../../src/model/patch/merge-patch.ts';

test('objects merge, null removes, and anything else replaces', () => {
  const document = { a: { b: 1, c: 2 }, list: [1, 2], text: 'x' };
  const patch = { a: { b: null, d: 3 }, list: [{ e: null }, null], text: { f: null, g: 4 } };
  expect(applyMergePatch(document, patch)).toEqual({ a: { c: 2, d: 3 }, list: [{}, null], text: { g: 4 } });
});

test.each([[null], [[]], ['text']])('%j is not a patch', (patch) => {
  expect(() => applyMergePatch({}, patch)).toThrow(expect.objectContaining({ code: 400 }));
});

test('a patch leaves its document alone, and does nothing the second time', () => {
  const { object } = fc.letrec((tie) => ({
    object: fc.dictionary(
      fc.constantFrom('a', 'b', '__proto__'),
      fc.oneof({ maxDepth: 3 }, fc.constantFrom(null, 1, [2]), tie('object')),
    ),
  }));
  const property = fc.property(object, object, (document, patch) => {
    const before = JSON.stringify(document);
    const once = applyMergePatch(document, patch);
    expect(JSON.stringify(applyMergePatch(once, patch))).toBe(JSON.stringify(once));
    expect(JSON.stringify(document)).toBe(before);
  });
  fc.assert(property, { seed: 1 });
});
