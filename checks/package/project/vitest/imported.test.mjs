import { isMainThread } from 'node:worker_threads';
import { startServer } from 'pinnace';
import { afterEach, test, vi } from 'vitest';
import { fitsItsCaller, keepsTime, opensSavedSnapshot } from '../cases.cjs';
import { tour } from '../tour.cjs';

const TIMERS = ['Timeout', 'Interval', 'Immediate'].flatMap((name) => [`set${name}`, `clear${name}`]);
// Vitest refuses to fake nextTick in a fork.
const toFake = [...TIMERS, 'Date', 'performance', 'hrtime', 'queueMicrotask', ...(isMainThread ? [] : ['nextTick'])];

afterEach(() => vi.useRealTimers());

test('every part loads', () => tour(startServer));
test("values are the caller's own", () => fitsItsCaller(startServer, globalThis));
test('a saved snapshot opens', () => opensSavedSnapshot(startServer));
test('all is faked after the start', () => keepsTime(startServer, () => vi.useFakeTimers({ now: 0, toFake })));
test('all is faked before the start', () => {
  vi.useFakeTimers({ now: 0, toFake });
  return keepsTime(startServer);
});
