import fc from 'fast-check';
import { expect, test } from 'vitest';
import { rebalance } from '../../../src/features/flow/borrowing.ts';
import { Level } from '../../../src/features/flow/level.ts';
import { dealHand } from '../../../src/features/flow/shuffle-sharding.ts';

function makeLevel(nominal, more = {}) {
  const queuing = { queues: 128, handSize: 1, queueLengthLimit: 100 };
  const level = new Level('test', { nominal, lower: nominal, upper: nominal, isExempt: false, queuing, ...more });
  const running = [];
  level.setLimit(nominal);
  function ask(flow, seats = 1) {
    const claim = { flow, seats, onSeated: () => running.push(claim) };
    if (level.trySeat(claim)) running.push(claim);
    else claim.refusal = level.enqueue(claim, flow);
    return claim;
  }
  return { level, running, ask };
}

test('a hand is distinct queues, the same each time', () => {
  const property = fc.property(fc.string(), fc.integer({ min: 1, max: 8 }), fc.nat(120), (flow, handSize, more) => {
    const hand = dealHand(flow, handSize + more, handSize);
    expect(new Set(hand.filter((index) => index >= 0 && index < handSize + more)).size).toBe(handSize);
    expect(dealHand(flow, handSize + more, handSize)).toEqual(hand);
  });
  fc.assert(property, { seed: 1 });
});

test('flows get equal time in the seats, not equal numbers of requests', () => {
  const { level, running, ask } = makeLevel(1);
  for (let count = 0; count < 50; count++) ask('slow');
  for (let count = 0; count < 50; count++) ask('quick');
  const served = { slow: 0, quick: 0 };
  for (let count = 0; count < 44; count++) {
    const claim = running.shift();
    served[claim.flow]++;
    level.release(claim, claim.flow === 'slow' ? 100 : 10);
  }
  expect(served.slow).toBeGreaterThanOrEqual(4);
  expect(served.slow).toBeLessThanOrEqual(6);
});

test('whatever happens, seats are never exceeded and nothing is left behind', () => {
  const step = fc.record({
    action: fc.constantFrom('ask', 'ask', 'end', 'leave'),
    flow: fc.nat(3),
    seats: fc.integer({ min: 1, max: 6 }),
  });
  const property = fc.property(fc.array(step, { maxLength: 80, size: 'max' }), (steps) => {
    const { level, running, ask } = makeLevel(4);
    const claims = [];
    for (const { action, flow, seats } of steps) {
      if (action === 'ask') claims.push(ask(`flow-${flow}`, seats));
      else if (action === 'end' && running.length > 0) level.release(running.shift(), seats);
      else if (claims.length > 0) level.withdraw(claims.pop());
      expect(level.seatsInUse <= 4 || level.executing === 1).toBe(true);
    }
    while (running.length > 0) level.release(running.shift(), 1);
    expect([level.waiting, level.seatsInUse, level.queues.size]).toEqual([0, 0, 0]);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test('a busy level borrows only what is lendable and idle, up to its own limit', () => {
  const [busy, capped, idle] = [makeLevel(10, { upper: 100 }), makeLevel(10), makeLevel(10, { lower: 4 })];
  const limits = () => {
    const levels = [busy, capped, idle].map(({ level }) => level);
    rebalance(levels);
    return levels.map(({ limit }) => limit);
  };
  for (let count = 0; count < 40; count++) for (const { ask } of [busy, capped]) ask('flow');
  expect(limits()).toEqual([16, 10, 4]);
  expect(busy.running).toHaveLength(16);
  for (let count = 0; count < 8; count++) idle.ask('flow');
  expect(limits()).toEqual([12, 10, 8]);
});
