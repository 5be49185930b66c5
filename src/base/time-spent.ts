type Place = 'queue' | 'admission' | 'storage';

/** Milliseconds that a request has spent in each place where it can wait. */
export interface TimeSpent extends Record<Place, number> {
  /** The wait that is under way. */
  current?: { readonly place: Place; readonly since: number };
}

/** Counts the wait that is under way. A request that times out ends in the middle of the one that explains why. */
export function endWait(spent: TimeSpent): void {
  if (!spent.current) return;
  spent[spent.current.place] += performance.now() - spent.current.since;
  spent.current = undefined;
}

/** Counts the time until `work` settles, unless it lies within another wait. */
export function countWait<T>(spent: TimeSpent, place: Place, work: Promise<T>, since = performance.now()): Promise<T> {
  if (spent.current) return work;
  spent.current = { place, since };
  return work.finally(() => endWait(spent));
}
