// Work that is done in steps gives the very bytes that it gives in one piece.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runAtOnce } from '../../src/base/runtime/scheduler.ts';
import { compare } from '../../src/model/apply/compare.ts';
import { fieldsOf } from '../../src/model/apply/fields-of.ts';
import { compareInSteps, fieldsOfInSteps } from '../../src/model/apply/long.ts';
import { parseJsonInSteps } from '../../src/model/codec/json.ts';
import { compileNode } from '../../src/model/custom-schema/node.ts';
import { objectSchemaOf } from '../../src/model/custom-schema/ownership.ts';
import { encodeStoredJson, encodeStoredJsonInSteps } from '../../src/rest/stored-json.ts';

const free = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const keyed = { type: 'array', 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['port'] };
const properties = {
  free,
  set: { type: 'array', 'x-kubernetes-list-type': 'set', items: { type: 'integer' } },
  keyed: { ...keyed, items: { type: 'object', properties: { port: { type: 'integer' }, free } } },
};
const schema = objectSchemaOf(compileNode({ type: 'object', properties }, true), false);

const LEAVES = [0, 'a', null, {}, [], [1], { b: 1, a: {} }, { 10: 1, 9: 2, é: 3 }, undefined];
const size = fc.constantFrom(0, 3, 2500, 4500);
const wide = fc.tuple(size, fc.nat(50), fc.nat(20)).map(([length, shift, odd]) => {
  const member = (_, at) => [
    at % 5 ? `k${(at * 7919 + shift) % 5000}` : `${at}`,
    LEAVES[(at === odd ? at + 1 : at) % LEAVES.length],
  ];
  return Object.fromEntries(Array.from({ length }, member));
});
const numbers = fc
  .tuple(size, fc.nat(3), fc.constantFrom(4000, 5003))
  .map(([length, shift, range]) => Array.from({ length }, (_, at) => (at * 7919 + shift) % range));
const object = fc.record(
  {
    free: fc.oneof(wide, fc.record({ inner: wide }), fc.constant(null)),
    set: numbers,
    keyed: fc
      .tuple(numbers, wide)
      .map(([ports, first]) => ports.map((port, at) => (at === 0 ? { port, free: first } : { port }))),
  },
  { requiredKeys: [], noNullPrototype: true },
);

test('fields, differences and stored bytes are the same in steps', { timeout: 60_000 }, () => {
  const isSame = (left, right) => JSON.stringify(left) === JSON.stringify(right);
  const property = fc.property(object, object, (before, after) => {
    expect(isSame(runAtOnce(compareInSteps(schema, before, after)), compare(schema, before, after))).toBe(true);
    expect(isSame(runAtOnce(fieldsOfInSteps(schema, after)), fieldsOf(schema, after))).toBe(true);
    expect(runAtOnce(encodeStoredJsonInSteps(after)).equals(encodeStoredJson(after))).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 40, endOnFailure: true });
});

test('a dense document is parsed in many steps', () => {
  const steps = parseJsonInSteps(Buffer.from(JSON.stringify(Array(200_000).fill({}))));
  let [count, step] = [0, steps.next()];
  for (; !step.done; step = steps.next()) count++;
  expect([count > 100, step.value.length]).toEqual([true, 200_000]);
});
