import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  describePaths,
  difference,
  intersection,
  isSubset,
  readFieldSet,
  setOfPath,
  union,
  without,
} from '../../../src/model/apply/field-set.ts';

const paths = fc.array(fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 1, maxLength: 3 }));
const setOf = (list) => list.map(setOfPath).reduce(union, undefined);
const listed = (set) => (set ? describePaths(set).sort() : []);

test('the operations agree with those on lists of paths, and give one form for each set', () => {
  const property = fc.property(paths, paths, (left, right) => {
    const [a, b] = [setOf(left), setOf(right)];
    const isInRight = (path) => right.some((other) => other.join() === path.join());
    expect(JSON.stringify(union(a, b))).toBe(JSON.stringify(setOf([...right, ...left])));
    expect(JSON.stringify(intersection(a, b))).toBe(JSON.stringify(setOf(left.filter(isInRight))));
    expect(JSON.stringify(difference(a, b))).toBe(JSON.stringify(setOf(left.filter((path) => !isInRight(path)))));
    expect(isSubset(a, b)).toBe(left.every(isInRight));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('an operation that changes nothing returns the set itself', () => {
  const set = setOf([['a', 'b'], ['c']]);
  expect(union(set, setOf([['c']]))).toBe(set);
  expect(difference(set, setOf([['a']]))).toBe(set);
  expect(without(set, ['a', 'x'])).toBe(set);
});

test('paths can be cut off, with all below them', () => {
  const set = setOf([['a'], ['a', 'x', 'b'], ['a', 'y', 'b', 'deep'], ['a', 'y', 'c'], ['c']]);
  expect(listed(without(set, ['a']))).toEqual(['.c']);
});

test("a client's set is put in order, with numbers by their value", () => {
  const set = readFieldSet({
    'k:{"port": 443}': {},
    'x:later': {},
    'k:{"port":80}': { 'f:b': {}, '.': {} },
    'v:"<"': { '.': {} },
  });
  expect(JSON.stringify(set)).toBe(
    JSON.stringify({ 'k:{"port":80}': { '.': {}, 'f:b': {} }, 'k:{"port":443}': {}, 'v:"\\u003c"': {} }),
  );
  expect(describePaths(set)).toEqual(['[port=80]', '[port=443]', '[="<"]', '[port=80].b']);
});

test.each([{ 'k:{': {} }, { 'k:1': {} }, { name: {} }, { 'f:a': 1 }])('%j is malformed', (value) => {
  expect(() => readFieldSet(value)).toThrow(SyntaxError);
});
