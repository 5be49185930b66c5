import type { Cancellable } from '../../base/caller.ts';

/** A caller's signal costs a tenth of a read to make and to listen to, so only a wait that lasts this long asks for it. */
const LISTEN_AFTER_MS = 250;

/** Calls `listener` soon after the caller gives up, unless the returned function is called first. */
export function whenGivenUp(caller: Cancellable, listener: () => void): () => void {
  let signal: AbortSignal | undefined;
  const timer = setTimeout(() => {
    signal = caller.signal;
    if (signal.aborted) listener();
    else signal.addEventListener('abort', listener);
  }, LISTEN_AFTER_MS);
  return () => {
    clearTimeout(timer);
    signal?.removeEventListener('abort', listener);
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
