import { expect, test } from 'vitest';
import { scheduleOf } from '../../../src/features/simulation/workloads/cron.ts';

const MINUTE = 60_000;
const next = (schedule, after, zone) => new Date(scheduleOf(schedule, zone)(Date.parse(after))).toISOString().slice(0, 16);

test.each([
  ['*/15 9-17 * * mon-fri', '2026-01-02T17:45Z', undefined, '2026-01-05T09:00'],
  ['0 0 13 * 5', '2026-01-01T00:00Z', undefined, '2026-01-02T00:00'],
  ['0 0 29 feb *', '2026-01-01T00:00Z', undefined, '2028-02-29T00:00'],
  ['5/20 * * * *', '2026-01-01T00:25Z', undefined, '2026-01-01T00:45'],
  ['@every 90m', '2026-01-01T00:00Z', undefined, '2026-01-01T01:30'],
  ['@daily', '2026-01-01T00:00Z', 'Asia/Kolkata', '2026-01-01T18:30'],
  // That night has no 2:30.
  ['30 2 * * *', '2026-03-28T12:00Z', 'Europe/Berlin', '2026-03-30T00:30'],
])('%s after %s in %s', (schedule, after, zone, wanted) => expect(next(schedule, after, zone)).toBe(wanted));

test('a day that never comes has no time', () => expect(scheduleOf('0 0 30 2 *')(0)).toBeUndefined());

test('the next time is the first minute that fits', () => {
  let seed = 20;
  const below = (limit) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % limit;
  };
  for (let round = 0; round < 200; round++) {
    const [minute, hour, weekday] = [below(60), below(24), below(7)];
    const after = Date.UTC(2026, below(12), 1 + below(28), below(24), below(60));
    const date = new Date(after + MINUTE);
    while (date.getUTCMinutes() !== minute || date.getUTCHours() !== hour || date.getUTCDay() !== weekday)
      date.setTime(date.getTime() + MINUTE);
    expect(scheduleOf(`${minute} ${hour} * * ${weekday}`)(after)).toBe(date.getTime());
  }
});
