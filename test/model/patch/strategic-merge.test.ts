import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyStrategicMergePatch } from '../../../src/model/patch/strategic-merge.ts';
import { namedSchema } from '../../../src/model/schema/builtin.ts';

const patcher = (type) => (document, patch) => applyStrategicMergePatch(namedSchema(type), document, patch);
const container = patcher('io.k8s.api.core.v1.Container');
const podSpec = patcher('io.k8s.api.core.v1.PodSpec');
const metadata = patcher('io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta');
const named = (letters) => [...letters].map((name) => ({ name }));
const order = (patch) =>
  container({ env: named('ABCD') }, patch)
    .env.map(({ name }) => name)
    .join('');

test('keyed lists merge by item, and other lists are replaced', () => {
  const document = {
    args: ['a'],
    env: [
      { name: 'A', value: '1' },
      { name: 'B', value: '2' },
    ],
  };
  const patch = { args: ['b'], env: [{ name: 'B', value: null }] };
  expect(container(document, patch)).toEqual({ args: ['b'], env: [{ name: 'A', value: '1' }, { name: 'B' }] });
});

test.each([
  ['X', 'XABCD'],
  ['CA', 'BCAD'],
  ['XCYA', 'XBCYAD'],
  ['AXD', 'AXBCD'],
])('a patch that names %s gives the order %s', (names, expected) => {
  expect(order({ env: named(names) })).toBe(expected);
});

test('$setElementOrder orders the items that it names around the others', () => {
  expect(order({ '$setElementOrder/env': named('DA') })).toBe('BCDA');
  expect(order({ '$setElementOrder/env': named('AXB'), env: named('X') })).toBe('AXBCD');
  expect(order({ '$setElementOrder/env': named('AX'), env: [...named('X'), { name: 'B', $patch: 'delete' }] })).toBe('ACDX');
});

test('$patch deletes or replaces', () => {
  expect(order({ env: [{ name: 'B', $patch: 'delete' }] })).toBe('ACD');
  expect(order({ env: [{ name: 'X' }, { $patch: 'replace' }] })).toBe('X');
  expect(podSpec({ nodeSelector: { a: '1' } }, { nodeSelector: { $patch: 'replace', b: '2' } })).toEqual({
    nodeSelector: { b: '2' },
  });
  expect(podSpec({}, { nodeSelector: { $patch: 'delete' }, volumes: [{ name: 'v', $patch: 'delete' }] })).toEqual({
    volumes: [],
  });
});

test('$retainKeys clears the other members of a union', () => {
  const patch = { volumes: [{ $retainKeys: ['name', 'secret'], name: 'v', secret: {} }] };
  expect(podSpec({ volumes: [{ name: 'v', emptyDir: {} }] }, patch)).toEqual({ volumes: [{ name: 'v', secret: {} }] });
});

test('finalizers merge as a set', () => {
  const patch = { finalizers: ['d', 'b'], '$deleteFromPrimitiveList/finalizers': ['a'] };
  expect(metadata({ finalizers: ['a', 'b', 'c'] }, patch)).toEqual({ finalizers: ['d', 'b', 'c'] });
});

test.each([
  [400, []],
  [400, { $retainKeys: ['name'], image: 'x' }],
  [400, { $setElementOrder: [] }],
  [500, { $patch: 'erase' }],
  [500, { env: [{ value: 'nameless' }] }],
  [500, { env: ['A'] }],
  [500, { '$setElementOrder/env': named('AB'), env: named('BA') }],
])('%i answers the patch %j', (code, patch) => {
  expect(() => order(patch)).toThrow(expect.objectContaining({ code }));
});

test('a merged list has each key once, with those of the patch in its order', () => {
  const letters = fc.shuffledSubarray([...'ABCDXYZ']);
  const property = fc.property(letters, (names) => {
    const result = [...order({ env: named(names) })];
    expect(result.toSorted()).toEqual([...new Set([...'ABCD', ...names])].sort());
    expect(result.filter((name) => names.includes(name))).toEqual(names);
  });
  fc.assert(property, { seed: 1 });
});
