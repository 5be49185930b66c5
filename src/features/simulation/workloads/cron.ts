// When a cron schedule is next due.
import { parseDuration } from '../../../base/go-duration.ts';
import { valuesIn } from '../../../kinds/batch/schedule.ts';

const MINUTE_MS = 60_000;
/** A schedule such as February 30th never comes. */
const HORIZON_MS = 5 * 366 * 24 * 60 * MINUTE_MS;
const SHORTHANDS: Readonly<Record<string, string>> = {
  '@yearly': '0 0 1 1 *',
  '@annually': '0 0 1 1 *',
  '@monthly': '0 0 1 * *',
  '@weekly': '0 0 * * 0',
  '@daily': '0 0 * * *',
  '@midnight': '0 0 * * *',
  '@hourly': '0 * * * *',
};

/** A function that gives the zone's wall clock, as a date whose UTC fields show it. */
function wallClockIn(timeZone: string | undefined): (time: number) => Date {
  if (!timeZone) return (time) => new Date(time);
  // Swedish dates are written as ISO 8601 has them.
  const format = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'medium' });
  return (time) => new Date(`${format.format(time).replace(' ', 'T')}Z`);
}

/** Gives a function from a time to the first one after it that is due. Without a zone, that is UTC. */
export function scheduleOf(text: string, timeZone: string | undefined): (after: number) => number | undefined {
  const [, named, schedule = ''] = /^(?:(?:CRON_)?TZ=(\S+)\s+)?(.*)$/s.exec(text.trim()) ?? [];
  if (schedule.startsWith('@every '))
    return (after) => after + Math.max(parseDuration(schedule.slice('@every '.length)) ?? 0, 1000);
  const parts = (SHORTHANDS[schedule] ?? schedule).split(/\s+/);
  const [minutes, hours, days, months, weekdays] = valuesIn(parts);
  const isEitherDay = [parts[2], parts[4]].every((part) => !/^[*?](?:\/1)?$/.test(part ?? ''));
  const wallClock = wallClockIn(timeZone ?? named);

  return (after) => {
    for (let time = (Math.floor(after / MINUTE_MS) + 1) * MINUTE_MS; time < after + HORIZON_MS; ) {
      const date = wallClock(time);
      const dayFits = [days?.has(date.getUTCDate()), weekdays?.has(date.getUTCDay())];
      const isTheDay = months?.has(date.getUTCMonth() + 1) && (isEitherDay ? dayFits.some(Boolean) : dayFits.every(Boolean));
      // Not straight to midnight, since a change of the clocks can make a day shorter.
      const hoursSkipped = isTheDay ? 0 : Math.max(21 - date.getUTCHours(), 0);
      if (!isTheDay || !hours?.has(date.getUTCHours())) time += (60 - date.getUTCMinutes() + 60 * hoursSkipped) * MINUTE_MS;
      else if (minutes?.has(date.getUTCMinutes())) return time;
      else time += MINUTE_MS;
    }
    return undefined;
  };
}
