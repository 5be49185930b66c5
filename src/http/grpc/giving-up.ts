import type { Cancellable } from '../../base/caller.ts';

/** A caller's signal costs a tenth of a read to make and to listen to, so only the waits that are open this often ask for it. */
const LISTEN_EVERY_MS = 250;

interface Wait {
  /** Undefined once it is over, so that the list holds on to no request. */
  caller: Cancellable | undefined;
  listener: (() => void) | undefined;
  signal: AbortSignal | undefined;
}

/** They share one timer, which runs only while there are any. */
let unheard: Wait[] = [];

function listenToAll(): void {
  const waits = unheard;
  unheard = [];
  for (const wait of waits) {
    if (!wait.caller || !wait.listener) continue;
    wait.signal = wait.caller.signal;
    if (wait.signal.aborted) wait.listener();
    else wait.signal.addEventListener('abort', wait.listener);
  }
}

/** Calls `listener` soon after the caller gives up, unless the returned function is called first. */
export function whenGivenUp(caller: Cancellable, listener: () => void): () => void {
  const wait: Wait = { caller, listener, signal: undefined };
  if (unheard.push(wait) === 1) setTimeout(listenToAll, LISTEN_EVERY_MS).unref();
  return () => {
    wait.signal?.removeEventListener('abort', listener);
    wait.caller = wait.listener = wait.signal = undefined;
  };
}

/** Rejects when the caller gives up. The work itself is shared, and goes on. */
export function unlessGivenUp<T>(work: Promise<T>, caller: Cancellable | undefined, failure: () => Error): Promise<T> {
  if (!caller) return work;
  return new Promise((resolve, reject) => {
    const stopListening = whenGivenUp(caller, () => reject(failure()));
    void work.then(resolve, reject).then(stopListening);
  });
}
