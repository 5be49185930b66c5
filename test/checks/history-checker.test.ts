import { expect, test } from 'vitest';
import { check } from '../../checks/drills/high-availability/checker.ts';
import type { History, WatchEvent } from '../../checks/drills/high-availability/history.ts';
import { proveCheckerCanFail } from '../../checks/drills/high-availability/tampering.ts';

const events: WatchEvent[] = [
  { type: 'ADDED', key: 'a', value: 'one', revision: 2 },
  { type: 'MODIFIED', key: 'a', value: 'two', revision: 3 },
  { type: 'DELETED', key: 'a', value: 'two', revision: 5 },
];

const history: History = {
  watchers: [events, events],
  operations: [
    { verb: 'create', key: 'a', value: 'one', outcome: 'ok', revision: 2, began: 0, ended: 1 },
    { verb: 'update', key: 'a', value: 'two', expected: 2, outcome: 'ok', revision: 3, began: 2, ended: 5 },
    { verb: 'get', key: 'a', value: 'one', outcome: 'ok', revision: 2, began: 3, ended: 6 },
    { verb: 'update', key: 'a', value: 'rival', expected: 2, outcome: 'conflict', began: 3, ended: 4 },
    { verb: 'update', key: 'a', value: 'never', expected: 3, outcome: 'unknown', began: 7, ended: 8 },
    { verb: 'delete', key: 'a', expected: 3, outcome: 'unknown', began: 7, ended: 8 },
    { verb: 'get', key: 'a', value: 'two', outcome: 'ok', revision: 3, began: 9, ended: 10 },
    { verb: 'get', key: 'a', outcome: 'absent', began: 11, ended: 12 },
  ],
};

test("the drill's checker allows overlapping operations, and unanswered writes that land late or never", () => {
  expect(check(history)).toBeUndefined();
});

test("the drill's checker names the promise that a spoiled history breaks", () => {
  expect(proveCheckerCanFail(history)).toBe(7);
});
