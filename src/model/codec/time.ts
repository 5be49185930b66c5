// RFC 3339 times. The API holds them in UTC: most to the second, a few to the microsecond.
import { DecodeError, excerpt } from './decode-error.ts';

export interface Instant {
  /** Since 1970. */
  readonly seconds: number;
  readonly micros: number;
}

export type TimePrecision = 'time' | 'microTime';

const CANONICAL = { time: /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/, microTime: /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$/ };
const SYNTAX = /^(\d{4}-\d\d-\d\d)T(\d\d?:\d\d:\d\d)(?:[.,](\d+))?(?:Z|([+-])(\d\d):(\d\d))$/;
/** The start of the year 1, which stands for "no time" and is printed as `null`. */
const ZERO_SECONDS = -62_135_596_800;
const FIRST_SECOND = -62_167_219_200;
const LAST_SECOND = 253_402_300_799;
const SECONDS_IN_400_YEARS = 146_097 * 86_400;

function daysInMonth(year: number, month: number): number {
  if (month !== 2) return month === 4 || month === 6 || month === 9 || month === 11 ? 30 : 31;
  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : 28;
}

/** The number that the digits of `text` from `start` to `end` spell. */
function digits(text: string, start: number, end: number): number {
  let value = 0;
  for (let at = start; at < end; at++) value = value * 10 + text.charCodeAt(at) - 0x30;
  return value;
}

/** For a text that is known to begin with `YYYY-MM-DDTHH:MM:SS`. */
function instantOf(text: string, offsetSeconds: number, micros: number): Instant | undefined {
  const year = digits(text, 0, 4);
  const month = digits(text, 5, 7);
  const day = digits(text, 8, 10);
  const hour = digits(text, 11, 13);
  const minute = digits(text, 14, 16);
  const second = digits(text, 17, 19);
  if (month < 1 || month > 12 || day < 1 || day > daysInMonth(year, month) || hour > 23 || minute > 59 || second > 59)
    return undefined;
  // `Date.UTC` takes the years below 100 for 19xx, and the calendar repeats every 400 years.
  const local = Date.UTC(year + 400, month - 1, day, hour, minute, second) / 1000 - SECONDS_IN_400_YEARS;
  return { seconds: local - offsetSeconds, micros };
}

function tryParseInstant(text: string, precision: TimePrecision): Instant | undefined {
  if (CANONICAL[precision].test(text)) return instantOf(text, 0, digits(text, 20, text.length - 1));
  const [, date, clock, fraction = '', sign, hours = '0', minutes = '0'] = SYNTAX.exec(text) ?? [];
  if (!clock || (precision === 'microTime' && fraction.length !== 6) || Number(hours) > 24 || Number(minutes) > 60)
    return undefined;
  const offsetSeconds = (Number(hours) * 60 + Number(minutes)) * (sign === '-' ? -60 : 60);
  return instantOf(`${date}T${clock.padStart(8, '0')}`, offsetSeconds, digits(fraction.padEnd(6, '0'), 0, 6));
}

export function parseInstant(text: string, precision: TimePrecision): Instant {
  const instant = tryParseInstant(text, precision);
  if (instant) return instant;
  const example = precision === 'time' ? '2025-01-31T18:00:00Z' : '2025-01-31T18:00:00.000000Z';
  throw new DecodeError(`parsing time ${excerpt(text)}: write a real date and time in the form ${example}`);
}

const TWO_DIGITS = Array.from({ length: 60 }, (_, value) => String(value).padStart(2, '0'));
/** Caches each day's text: printing a date is slow, and most times in a cluster fall on a few days. */
const recentDays = Array.from({ length: 64 }, () => ({ day: 0, text: '1970-01-01T' }));

function formatSeconds(seconds: number): string {
  if (!(seconds >= FIRST_SECOND && seconds <= LAST_SECOND)) throw new DecodeError('a time must lie in the years 0 to 9999');
  const day = Math.floor(seconds / 86_400);
  const recent = recentDays[day & 63] as { day: number; text: string };
  if (recent.day !== day) Object.assign(recent, { day, text: new Date(seconds * 1000).toISOString().slice(0, 11) });
  const rest = seconds - day * 86_400;
  return `${recent.text}${TWO_DIGITS[Math.floor(rest / 3600)]}:${TWO_DIGITS[Math.floor(rest / 60) % 60]}:${TWO_DIGITS[rest % 60]}`;
}

const withMicros = (seconds: number, micros: number): string => `${formatSeconds(seconds)}.${String(micros).padStart(6, '0')}Z`;

/** The canonical JSON value of a time. */
export function formatInstant({ seconds, micros }: Instant, precision: TimePrecision): string | null {
  if (precision === 'time') return seconds === ZERO_SECONDS ? null : `${formatSeconds(seconds)}Z`;
  return seconds === ZERO_SECONDS && micros === 0 ? null : withMicros(seconds, micros);
}

/** The same for a time as a client wrote it. */
export function canonicalTime(text: string, precision: TimePrecision): string | null {
  const instant = parseInstant(text, precision);
  return instant.seconds !== ZERO_SECONDS && CANONICAL[precision].test(text) ? text : formatInstant(instant, precision);
}

/** Milliseconds since 1970, or `undefined` if the text is no RFC 3339 time. */
export function parseTime(text: string): number | undefined {
  const instant = tryParseInstant(text, 'time');
  return instant && instant.seconds * 1000 + instant.micros / 1000;
}

export const formatTime = (milliseconds: number): string => `${formatSeconds(Math.floor(milliseconds / 1000))}Z`;

export function formatMicroTime(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  return withMicros(seconds, Math.min(Math.round((milliseconds - seconds * 1000) * 1000), 999_999));
}
