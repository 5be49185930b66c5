// Settings of the JavaScript engine. Only the commands make them: a library leaves its host's process alone.
import { setFlagsFromString } from 'node:v8';
import { sizeGenerations } from './heap-sizes.ts';

/** By default V8 optimizes a request's whole path within its first few thousand runs, which costs as much CPU as they do. */
function compilerFlags(node: number): string[] {
  // Maglev's code is nearly as fast as TurboFan's, and takes a tenth of the time to make.
  if (node >= 24) return ['--invocation-count-for-turbofan=30000'];
  if (node > 20) return [];
  return [
    '--bytecode-size-allowance-per-tick=15',
    // Leave --max-inlined-bytecode-size alone: lowering it under a compilation that is in progress aborts the process.
    '--max-inlined-bytecode-size-cumulative=120',
    // These two make each compilation larger, and the result no faster.
    '--no-turbo-loop-peeling',
    '--no-turbo-inline-array-builtins',
  ];
}

/** Call it after starting: a changed flag makes Node compile its own modules anew. */
export function tuneEngine(): void {
  // After a wave of watches V8 would conclude that all requests live long, and put each later one in the old heap.
  setFlagsFromString('--no-allocation-site-pretenuring');
  sizeGenerations();
  // One slice that lives a little longer takes its whole slab to the old generation, and newer Nodes' slabs have 64 KiB.
  Buffer.poolSize = 8 * 1024;
  for (const flag of compilerFlags(Number.parseInt(process.versions.node, 10))) setFlagsFromString(flag);
}
