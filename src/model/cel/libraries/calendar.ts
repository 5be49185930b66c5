// The parts of timestamps and durations.
import { DURATION, INT, STRING, TIMESTAMP } from '../types.ts';
import { HOUR, MILLISECOND, MINUTE, offsetMs, SECOND } from '../values/time.ts';
import { toInt } from '../values/value.ts';
import { cannotRead } from './conversions.ts';
import { method, type Overload } from './overload.ts';

const DAY_MS = 86_400_000;
const MAX_REMEMBERED_ZONES = 1000;
const zoneFormats = new Map<string, Intl.DateTimeFormat>();

/** Intl takes a name in any case, and Go only as the zone's file spells it. */
function makeZoneFormat(timeZone: string): Intl.DateTimeFormat | undefined {
  try {
    const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    const known = format.resolvedOptions().timeZone;
    return known === timeZone || known.toLowerCase() !== timeZone.toLowerCase() ? format : undefined;
  } catch {
    return undefined;
  }
}

function zoneFormat(zone: string): Intl.DateTimeFormat {
  const format = zoneFormats.get(zone) ?? makeZoneFormat(zone || 'UTC') ?? cannotRead(zone, 'a time zone');
  if (zoneFormats.size >= MAX_REMEMBERED_ZONES) zoneFormats.clear();
  zoneFormats.set(zone, format);
  return format;
}

/** A date whose UTC parts are those of the instant in that zone. */
function inZone(instant: number, zone: string): Date {
  const offset = offsetMs(zone) ?? offsetMs(zoneFormat(zone).format(instant).split('GMT')[1] ?? '') ?? 0;
  return new Date(instant + offset);
}

const DATE_PARTS: Record<string, (date: Date) => number> = {
  getFullYear: (date) => date.getUTCFullYear(),
  getMonth: (date) => date.getUTCMonth(),
  getDate: (date) => date.getUTCDate(),
  getDayOfMonth: (date) => date.getUTCDate() - 1,
  getDayOfWeek: (date) => date.getUTCDay(),
  getDayOfYear: (date) => (date.getTime() - new Date(date).setUTCMonth(0, 1)) / DAY_MS,
  getHours: (date) => date.getUTCHours(),
  getMinutes: (date) => date.getUTCMinutes(),
  getSeconds: (date) => date.getUTCSeconds(),
  getMilliseconds: (date) => date.getUTCMilliseconds(),
};
const DURATION_UNITS = { getHours: HOUR, getMinutes: MINUTE, getSeconds: SECOND, getMilliseconds: MILLISECOND };

export const calendar: Overload[] = [
  ...Object.entries(DATE_PARTS).flatMap(([name, part]) => [
    method(name, [TIMESTAMP], INT, ({ milliseconds }) => part(new Date(milliseconds))),
    method(name, [TIMESTAMP, STRING], INT, ({ milliseconds }, zone) => part(inZone(milliseconds, zone))),
  ]),
  ...Object.entries(DURATION_UNITS).map(([name, unit]) =>
    method(name, [DURATION], INT, ({ nanoseconds }) => toInt(nanoseconds / unit)),
  ),
];
