// A limit of processor time for a library's code, which cannot be asked to yield.
import { type Context, createContext, Script } from 'node:vm';

const CALL = new Script('work()');
let context: Context | undefined;

const cpuMs = (): number => process.cpuUsage().user / 1000;

/** Undefined when `work` was cut off, which skips even its `finally` blocks. It may be run again. A call costs a thread. */
export function runInterruptibly<T>(limitMs: number, work: () => T): { value: T } | undefined {
  context ??= createContext();
  // The watchdog knows only the wall clock, so work that a busy machine kept from running gets longer.
  for (let timeout = limitMs; ; timeout *= 2) {
    const before = cpuMs();
    context.work = work;
    try {
      return { value: CALL.runInContext(context, { timeout, displayErrors: false }) };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      if (cpuMs() - before > limitMs / 2) return undefined;
    } finally {
      context.work = undefined;
    }
  }
}
