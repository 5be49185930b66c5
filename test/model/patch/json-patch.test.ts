import { expect, test } from 'vitest';
import { applyJsonPatch } from '../../../src/model/patch/json-patch.ts';

const document = Object.freeze({ map: Object.freeze({ a: 1, 'x/~': 2 }), list: Object.freeze(['a', 'b']) });
const patched = (...operations) => applyJsonPatch(document, operations);
const failure = (code) => expect.objectContaining({ code });

test('operations run in order, on a copy that shares what they leave alone', () => {
  const result = patched(
    { op: 'copy', from: '/map', path: '/copy' },
    { op: 'move', from: '/copy/x~1~0', path: '/copy/b' },
    { op: 'remove', path: '/map/a' },
    { op: 'test', path: '/copy', value: { b: 2, a: 1 } },
  );
  expect(result).toEqual({ map: { 'x/~': 2 }, list: ['a', 'b'], copy: { a: 1, b: 2 } });
  expect(result.list).toBe(document.list);
});

test.each([
  ['add', '0', 'nab'],
  ['add', '-', 'abn'],
  ['add', '-1', 'abn'],
  ['add', '-3', 'nab'],
  ['replace', '-1', 'an'],
  ['remove', '-2', 'b'],
])('%s at index %s', (op, index, expected) => {
  expect(patched({ op, path: `/list/${index}`, value: 'n' }).list.join('')).toBe(expected);
});

test('a missing member can be replaced, and tests as null', () => {
  expect(patched({ op: 'test', path: '/new', value: null }, { op: 'replace', path: '/new', value: 1 }).new).toBe(1);
});

test('__proto__ is an ordinary key', () => {
  expect(Object.keys(patched({ op: 'add', path: '/map/__proto__', value: {} }).map)).toContain('__proto__');
  expect(() => patched({ op: 'add', path: '/__proto__/polluted', value: 1 })).toThrow(failure(422));
});

test.each([
  { op: 'add', path: '/list/3', value: 1 },
  { op: 'add', path: '/absent/a', value: 1 },
  { op: 'remove', path: '/list/-' },
  { op: 'remove', path: '/map/absent' },
  { op: 'move', from: '/map', path: '/map/inside' },
  { op: 'test', path: '/map/a', value: '1' },
  { op: 'erase', path: '/map' },
  { op: 'remove' },
])('%j cannot be carried out', (operation) => {
  expect(() => patched(operation)).toThrow(failure(422));
});

test.each([[{}], [['remove']], [[{ op: 1 }]]])('%j is not a patch', (patch) => {
  expect(() => applyJsonPatch(document, patch)).toThrow(failure(400));
});

test('the number of operations and the size of copies are limited', () => {
  expect(() => applyJsonPatch(document, Array(10_001).fill({ op: 'test', path: '/map/a', value: 1 }))).toThrow(failure(413));
  const doubling = Array.from({ length: 40 }, (_, index) => ({ op: 'copy', from: '/map', path: `/map/${index}` }));
  expect(() => patched(...doubling)).toThrow(/3 MiB/);
});
