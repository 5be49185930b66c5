// Judges a history. Watchers reveal the order of each key's versions, so nothing has to be searched for: the operations
// are linearizable exactly when each can be given a version that explains its reply, without going back in real time.
import { isDeepStrictEqual } from 'node:util';
import type { History, Operation, WatchEvent } from './history.ts';

/** The state of one key. `revision` is undefined while it is absent. */
interface Version {
  readonly value?: string;
  readonly revision?: number;
  /** The write that made it. The first version has none. */
  readonly cause?: Operation;
}

class BrokenPromise extends Error {}

function promise(isKept: unknown, text: string, evidence: unknown): asserts isKept {
  if (!isKept) throw new BrokenPromise(`${text}: ${JSON.stringify(evidence)}`);
}

/** The first promise that the history breaks, if any. */
export function check({ operations, watchers }: History): string | undefined {
  try {
    const events = agreedEvents(watchers);
    for (const key of new Set([...operations, ...events].map(({ key }) => key))) {
      const ofKey = operations.filter((operation) => operation.key === key);
      checkRealTime(
        ofKey,
        versionsOf(
          events.filter((event) => event.key === key),
          ofKey,
        ),
      );
    }
    return undefined;
  } catch (error) {
    if (error instanceof BrokenPromise) return error.message;
    throw error;
  }
}

function agreedEvents(watchers: History['watchers']): readonly WatchEvent[] {
  const longest = watchers.reduce((a, b) => (b.length > a.length ? b : a));
  for (const events of watchers) {
    for (const [at, event] of events.entries()) {
      const before = events[at - 1]?.revision ?? 0;
      promise(event.revision !== before, 'watches have no duplicates', event);
      promise(event.revision > before, 'watches are ordered', event);
    }
  }
  for (const events of watchers) {
    const missed = longest.find((event, at) => !isDeepStrictEqual(event, events[at]));
    promise(!missed, 'watches are complete', missed);
  }
  return longest;
}

/** The model: what an operation is answered when it meets a version. */
function outcomeOn(version: Version, { verb, expected }: Operation): Operation['outcome'] {
  if (verb === 'create') return version.revision === undefined ? 'ok' : 'conflict';
  if (version.revision === undefined) return 'absent';
  return verb === 'get' || expected === version.revision ? 'ok' : 'conflict';
}

const VERBS = { ADDED: 'create', MODIFIED: 'update', DELETED: 'delete' };

function versionsOf(events: readonly WatchEvent[], operations: readonly Operation[]): Version[] {
  const versions: Version[] = [{}];
  for (const event of events) {
    const before = versions[versions.length - 1];
    const isDeletion = event.type === 'DELETED';
    const candidates = operations
      .filter(
        ({ verb, value, outcome }) =>
          verb === VERBS[event.type] && (isDeletion || value === event.value) && (outcome === 'ok' || outcome === 'unknown'),
      )
      .filter((operation) => outcomeOn(before as Version, operation) === 'ok')
      .sort((a, b) => a.began - b.began);
    const cause = candidates.find(({ outcome }) => outcome === 'ok') ?? candidates[0];
    promise(cause, 'every change is a write that was allowed', event);
    promise(!versions.some((version) => version.cause === cause), 'a write takes effect once', cause);
    promise(isDeletion || cause.outcome !== 'ok' || cause.revision === event.revision, 'a write is told its revision', cause);
    versions.push(isDeletion ? { cause } : { cause, value: event.value, revision: event.revision });
  }
  return versions;
}

/** Gives each operation the earliest version that it can have, which leaves the most room for those after it. */
function checkRealTime(operations: readonly Operation[], versions: readonly Version[]): void {
  const placed: { ended: number; at: number }[] = [];
  for (const operation of operations.toSorted((a, b) => a.began - b.began)) {
    const floor = placed.reduce((highest, { ended, at }) => (ended < operation.began ? Math.max(highest, at) : highest), 0);
    let at = versions.findIndex(({ cause }) => cause === operation);
    if (at >= 0) promise(at > floor, 'nothing is seen before it is written', operation);
    else if (operation.outcome !== 'unknown') {
      promise(operation.verb === 'get' || operation.outcome !== 'ok', 'an acknowledged write is never lost', operation);
      at = versions.findIndex((version, index) => index >= floor && explains(version, operation));
      promise(at >= 0, 'a reply is never stale', operation);
    }
    if (operation.outcome !== 'unknown') placed.push({ ended: operation.ended, at });
  }
}

function explains(version: Version, operation: Operation): boolean {
  if (outcomeOn(version, operation) !== operation.outcome) return false;
  return operation.outcome !== 'ok' || (operation.value === version.value && operation.revision === version.revision);
}
