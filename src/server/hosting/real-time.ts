// Time as it is, whatever a test has faked. In the library's bundle the build puts these in place of the globals that they are
// named for. The command has no need of them.
import { performance as nodePerformance } from 'node:perf_hooks';
import timers from 'node:timers';
import { runInNewContext } from 'node:vm';
import { standIns } from './stand-in-timers.ts';

/** Sinon's fakes, which are Jest's and Vitest's too, have a `clock`. Those of node:test, and spies, have other names. */
const isReal = (found: { name: string }, name: string): boolean => found.name === name && !('clock' in found);

const areTimersReal = Object.keys(standIns).every((name) => isReal(timers[name as keyof typeof standIns], name));

export const { setTimeout, setInterval, setImmediate, clearTimeout, clearInterval, clearImmediate } = areTimersReal
  ? timers
  : (standIns as unknown as typeof timers);

export const queueMicrotask = (callback: () => void): void => void Promise.resolve().then(callback);

export const performance = {
  // A fake is set on the object, and leaves its class alone.
  now: (Object.getPrototypeOf(nodePerformance) as typeof nodePerformance).now.bind(nodePerformance),
  timeOrigin: nodePerformance.timeOrigin,
};

const now: () => number = String(Date.now).includes('now() { [native code]') ? Date.now : runInNewContext('Date.now');

const nextTick = isReal(process.nextTick, 'nextTick') ? process.nextTick : queueAsTick;

function queueAsTick(callback: (...args: unknown[]) => void, ...args: unknown[]): void {
  process.nextTick(callback, ...args);
}

function timeout(delayMs: number): AbortSignal {
  const controller = new AbortController();
  setTimeout(
    () => controller.abort(new DOMException('The operation was aborted due to timeout', 'TimeoutError')),
    delayMs,
  ).unref();
  return controller.signal;
}

export { nextTick as 'process.nextTick', now as 'Date.now', timeout as 'AbortSignal.timeout' };
