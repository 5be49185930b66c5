import { jest } from '@jest/globals';
import { startServer } from 'pinnace';
import { fitsItsCaller, keepsTime, opensSavedSnapshot } from '../cases.cjs';
import { tour } from '../tour.cjs';

afterEach(() => jest.useRealTimers());

test('every part loads', () => tour(startServer));
test("values are the sandbox's own", () => fitsItsCaller(startServer, globalThis));
test('a saved snapshot opens', () => opensSavedSnapshot(startServer));
test('timers are faked before the start', () => {
  jest.useFakeTimers({ now: 0 });
  return keepsTime(startServer);
});
