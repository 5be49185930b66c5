import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isTimeZone, scheduleProblem } from '../../../src/kinds/batch/schedule.ts';

test.each(['*/5 * * * *', '0 0 1 JAN mon-fri', '1,2,10-20/3 * ? * *', '@hourly', '@every 90m'])(
  '%s is a schedule',
  (schedule) => {
    expect(scheduleProblem(schedule)).toBeUndefined();
  },
);

test.each([
  ['* * * *', '5 fields'],
  ['5-1 * * * *', 'minute'],
  ['*/0 * * * *', 'minute'],
  ['0 0 0 * *', 'day of month'],
  ['0 0 * * 7', 'day of week'],
  ['@reboot', '@hourly'],
])('%s is refused with a word on %s', (schedule, phrase) => {
  expect(scheduleProblem(schedule)).toContain(phrase);
});

test('a range of hours is valid exactly when it rises within the day', () => {
  const holds = (first, last) => (scheduleProblem(`0 ${first}-${last} * * *`) === undefined) === (first <= last && last < 24);
  fc.assert(fc.property(fc.nat(30), fc.nat(30), holds), { seed: 1 });
});

test('time zones are those of the IANA database, in its spelling', () => {
  const zones = ['UTC', 'Europe/Lisbon', 'US/Pacific', 'Etc/GMT+5'];
  expect([...zones, 'Local', 'PST', 'Europe/LISBON', 'Asia/KOLKATA', '+02:00', 'Mars/Olympus', ''].filter(isTimeZone)).toEqual(
    zones,
  );
});
