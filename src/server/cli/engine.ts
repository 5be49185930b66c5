// Settings of the JavaScript engine. Only the commands make them: a library leaves its host's process alone.
import { setFlagsFromString } from 'node:v8';

/** Call it after starting: a changed flag makes Node compile its own modules anew. */
export function tuneEngine(): void {
  // After a wave of watches V8 would conclude that all requests live long, and put each later one in the old heap.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // Later releases compile in other tiers, and print an error for the first of these flags.
  if (!process.version.startsWith('v20.')) return;
  // By default V8 optimizes every function on a request's path within the first 2,000 requests, which costs as much CPU as
  // serving them. With these it waits until a function has run long enough to repay that, and inlines little.
  setFlagsFromString('--bytecode-size-allowance-per-tick=15');
  // Leave --max-inlined-bytecode-size alone: lowering it under a compilation that is in progress aborts the process.
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=120');
  // These two make each compilation larger, and the result no faster.
  setFlagsFromString('--no-turbo-loop-peeling');
  setFlagsFromString('--no-turbo-inline-array-builtins');
}
