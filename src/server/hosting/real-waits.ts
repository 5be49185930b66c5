// What the library's bundle has in place of node:timers/promises, whose functions a test may have faked. The methods of its
// scheduler do the same, and no fake reaches their class.
import type { TimerOptions } from 'node:timers';
import { scheduler } from 'node:timers/promises';

const real: typeof scheduler = Object.getPrototypeOf(scheduler);

export async function setTimeout<T = void>(delayMs: number, value?: T, options?: TimerOptions): Promise<T> {
  await real.wait.call(scheduler, delayMs, options);
  return value as T;
}

export const setImmediate = (): Promise<void> => real.yield.call(scheduler);
