// The proof that the checker can fail: each way of spoiling a good history must be caught, under the right name.
import { check } from './checker.ts';
import type { History, Operation, WatchEvent } from './history.ts';

const withFirstWatcher = (history: History, spoil: (events: readonly WatchEvent[]) => WatchEvent[]): History => ({
  ...history,
  watchers: history.watchers.with(0, spoil(history.watchers[0] ?? [])),
});

const withExtra = (history: History, extra: Operation): History => ({ ...history, operations: [...history.operations, extra] });

function tamperings(history: History): [promise: string, spoiled: History][] {
  const { operations } = history;
  const update = operations.find(({ verb, outcome }) => verb === 'update' && outcome === 'ok');
  if (!update) throw new Error('the history has no successful update to tamper with');
  const replaced = history.watchers[0]?.find(({ revision }) => revision === update.expected);
  const afterAll = operations.reduce((latest, { ended }) => Math.max(latest, ended), 0) + 1;
  const late = { began: afterAll, ended: afterAll + 1 };
  const read = { verb: 'get', key: update.key, outcome: 'ok' } as const;
  return [
    ['watches have no duplicates', withFirstWatcher(history, (events) => [...events.slice(0, 1), ...events])],
    ['watches are ordered', withFirstWatcher(history, (events) => [...events.slice(0, 2).reverse(), ...events.slice(2)])],
    ['watches are complete', withFirstWatcher(history, (events) => events.toSpliced(1, 1))],
    ['a reply is never stale', withExtra(history, { ...read, ...late, value: replaced?.value, revision: replaced?.revision })],
    [
      // A read from the future also makes the true reads after it look stale, and one of those may be met first.
      'nothing is seen before it is written|a reply is never stale',
      withExtra(history, { ...read, began: -2, ended: -1, value: update.value, revision: update.revision }),
    ],
    ['an acknowledged write is never lost', withExtra(history, { ...update, ...late, value: 'lost' })],
    [
      'every change is a write that was allowed',
      { ...history, operations: operations.with(operations.indexOf(update), { ...update, outcome: 'conflict' }) },
    ],
  ];
}

/** Throws if one goes unnoticed. Returns how many were caught. */
export function proveCheckerCanFail(history: History): number {
  const all = tamperings(history);
  for (const [promise, spoiled] of all) {
    const verdict = check(spoiled);
    if (!promise.split('|').some((name) => verdict?.startsWith(name)))
      throw new Error(`the checker should have found that "${promise}" broke, but said: ${verdict}`);
  }
  return all.length;
}
