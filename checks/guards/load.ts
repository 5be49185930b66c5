// What keeps ordinary clients from exhausting memory or the event loop.
import type { Guarded } from './guard.ts';

const MEMORY = ['rest/memory'];
const HISTORY = ['rest/history'];

export const LOAD: readonly Guarded[] = [
  {
    file: 'rest/write/room.ts',
    tests: MEMORY,
    guards: [
      ['an upload waits for room', "reserve(core, exchange, 'transfer', bytes)", 'undefined'],
      ['a write waits for room', '?? 0) <= UNWEIGHED_BYTES', '?? 0) >= 0'],
      ['the stored object counts', '+ (stored?.size ?? 0)', ''],
    ],
  },
  {
    file: 'rest/read/verbs.ts',
    tests: MEMORY,
    guards: [['a large get waits for room', 'entry.size > UNCOUNTED_BYTES', 'false']],
  },
  { file: 'rest/watch/watch.ts', tests: MEMORY, guards: [['initial events wait for room', '> MAX_UNCOUNTED_OBJECTS', '< 0']] },
  {
    file: 'rest/write/retry.ts',
    tests: MEMORY,
    guards: [['writers take turns', 'isDryRun ? undefined : awaitTurn(collection, id, caller)', 'undefined']],
  },
  {
    file: 'rest/watch/watcher.ts',
    tests: HISTORY,
    guards: [['a watcher that does not read holds no history', '!this.#isBusy || !this.#fallsBehind(event)', 'true']],
  },
  {
    file: 'storage/cache/residence.ts',
    tests: HISTORY,
    guards: [['only so much of the store is held', 'this.heldBytes + entry.size > this.limitBytes', 'false']],
  },
  {
    file: 'rest/representation.ts',
    tests: ['crd/versions'],
    guards: [['conversion goes in batches', 'bytes < CONVERSION_BYTES &&', '']],
  },
];
