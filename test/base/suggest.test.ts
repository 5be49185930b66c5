import { expect, test } from 'vitest';
import { closestWord } from '../../src/base/suggest.ts';

const KNOWN = ['up', 'save', 'salvage', 'snapshot', 'etcd-cafile', 'etcd-certfile', 'garbageCollection'];

test.each([
  ['pu', 'up'],
  ['svae', 'save'],
  ['snapshots', 'snapshot'],
  ['SNAPSHOT', 'snapshot'],
  ['snap', 'snapshot'],
  ['etcd-cert-file', 'etcd-certfile'],
  ['garbage-collection', 'garbageCollection'],
  ['etcd', undefined],
  ['down', undefined],
  ['x', undefined],
  ['', undefined],
])('%j stands for %j', (typed, meant) => {
  expect(closestWord(typed, KNOWN)).toBe(meant);
});
