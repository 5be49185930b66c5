import { expect, test } from 'vitest';
import { isOverdue, nextTurn } from '../../../src/base/runtime/scheduler.ts';
import { Share } from '../../../src/base/runtime/share.ts';

const tenant = (share, name, more = {}) => ({ signal: new AbortController().signal, share, user: { name }, loopMs: 0, ...more });

function work(ms) {
  for (const end = performance.now() + ms; performance.now() < end; );
}

/** Gives the names in the order in which their turns came. */
async function turnsOf(tenants, ms = 6) {
  const order = [];
  const take = async ([name, each]) => {
    await nextTurn(each);
    order.push(name);
    work(ms);
  };
  await Promise.all(Object.entries(tenants).map(take));
  return order;
}

test('short work goes before long work that came first', async () => {
  const share = new Share('one');
  const order = await turnsOf({
    timed: tenant(share, 'a', { loopMs: 50 }),
    bulky: tenant(share, 'a', { isBulky: true }),
    short: tenant(share, 'a'),
  });
  expect(order[0]).toBe('short');
});

test('a level that has had time waits for one that has not, and its users take turns', async () => {
  const [busy, quiet] = [new Share('busy'), new Share('quiet')];
  const long = (share, name) => tenant(share, name, { isBulky: true });
  const order = await turnsOf({ a1: long(busy, 'a'), a2: long(busy, 'a'), b: long(busy, 'b'), c: long(quiet, 'c') });
  expect(order).toEqual(['a1', 'c', 'b', 'a2']);
  expect(busy.ranMs).toBeGreaterThanOrEqual(12);
});

test('requests that have held the loop are overdue, whatever their size', async () => {
  let steps = 0;
  for (; steps < 100 && !isOverdue(); steps++) work(1);
  expect(steps).toBeLessThan(40);
});

test('while long work waits, requests are overdue sooner', async () => {
  await new Promise((resolve) => setTimeout(resolve, 5));
  const waiting = nextTurn(tenant(new Share('one'), 'a', { isBulky: true }));
  let steps = 0;
  for (; steps < 100 && !isOverdue(); steps++) work(1);
  expect(steps).toBeLessThan(10);
  await waiting;
});

test('whoever has given up is not resumed', async () => {
  await expect(nextTurn({ signal: AbortSignal.abort(new Error('gone')) })).rejects.toThrow('gone');
});
