// Settings of the JavaScript engine. Only the commands make them: a library leaves its host's process alone.
import { setFlagsFromString } from 'node:v8';

/**
 * By default V8 optimizes every function on a request's path within the first 2,000 requests, which costs as much CPU as
 * serving them. With these it waits until a function has run long enough to repay that, and inlines only short ones.
 * Call it after starting: a changed flag makes Node compile its own modules anew.
 */
export function tuneEngine(): void {
  setFlagsFromString('--bytecode-size-allowance-per-tick=15');
  setFlagsFromString('--max-inlined-bytecode-size=60');
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=120');
}
