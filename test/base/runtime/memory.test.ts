import { expect, test } from 'vitest';
import { Pool } from '../../../src/base/runtime/memory.ts';
import { Share } from '../../../src/base/runtime/share.ts';

const [busy, quiet] = [new Share('busy'), new Share('quiet')];
const granted = (...claims) => claims.map(({ isGranted }) => isGranted);

test('claims wait in order, and one that gives up lets the next go', () => {
  const pool = new Pool('test', 800);
  const claims = [500, 500, 200, 200].map((bytes) => pool.claim(bytes, busy));
  expect(granted(...claims)).toEqual([true, false, false, false]);
  claims[1].release();
  expect(granted(claims[2], claims[3])).toEqual([true, false]);
  for (const claim of [...claims, ...claims]) claim.release();
  expect([pool.usedBytes, pool.waiting()]).toEqual([0, []]);
});

test('a claim past the whole limit is granted, as the only large one', () => {
  const pool = new Pool('test', 800);
  expect(granted(pool.claim(5000, busy), pool.claim(150, busy), pool.claim(5000, quiet))).toEqual([true, true, false]);
});

test('a level that holds everything shuts no other out, and is served last', () => {
  const pool = new Pool('test', 800);
  const [first, second, third] = [400, 400, 400].map((bytes) => pool.claim(bytes, busy));
  const [small, large] = [100, 300].map((bytes) => pool.claim(bytes, quiet));
  expect(granted(second, third, small, large)).toEqual([true, false, true, false]);
  first.release();
  expect(granted(third, large)).toEqual([false, true]);
});
