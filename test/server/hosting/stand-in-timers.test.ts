import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { standIns } from '../../../src/server/hosting/stand-in-timers.ts';

test('they fire with their arguments, unless they are cleared', async () => {
  const fired = [];
  const note = (name) => fired.push(name);
  standIns.setTimeout(note, 5, 'timeout').unref();
  standIns.setImmediate(note, 'immediate');
  standIns.clearTimeout(standIns.setTimeout(note, 1, 'cleared'));
  standIns.clearImmediate(standIns.setImmediate(note, 'cleared'));
  await expect.poll(() => fired.toSorted()).toEqual(['immediate', 'timeout']);
});

test('an interval repeats until it clears itself', async () => {
  let count = 0;
  const timer = standIns.setInterval(() => ++count === 3 && standIns.clearInterval(timer), 1);
  await expect.poll(() => count).toBe(3);
  await sleep(20);
  expect(count).toBe(3);
});
