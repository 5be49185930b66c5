// RFC 3339 times. The API holds them in UTC: most to the second, a few to the microsecond.
import { DecodeError, excerpt } from './decode-error.ts';

export interface Instant {
  /** Since 1970. */
  readonly seconds: number;
  readonly micros: number;
}

export type TimePrecision = 'time' | 'microTime';

const SYNTAX = /^(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?(?:Z|([+-])(\d\d):(\d\d))$/;
/** The start of the year 1, which stands for "no time" and is printed as `null`. */
const ZERO_SECONDS = -62_135_596_800;
const FIRST_SECOND = -62_167_219_200;
const LAST_SECOND = 253_402_300_799;
const SECONDS_IN_400_YEARS = 146_097 * 86_400;

function daysInMonth(year: number, month: number): number {
  if (month !== 2) return month === 4 || month === 6 || month === 9 || month === 11 ? 30 : 31;
  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : 28;
}

function tryParseInstant(text: string, precision: TimePrecision): Instant | undefined {
  const parts = SYNTAX.exec(text);
  if (!parts) return undefined;
  const part = (index: number): number => Number(parts[index] ?? 0);
  const fraction = parts[7] ?? '';
  if (precision === 'microTime' && fraction.length !== 6) return undefined;
  const [year, month, day, hour, minute, second] = [part(1), part(2), part(3), part(4), part(5), part(6)];
  if (month < 1 || month > 12 || day < 1 || day > daysInMonth(year, month)) return undefined;
  if (hour > 23 || minute > 59 || second > 59 || part(9) > 24 || part(10) > 60) return undefined;
  // `Date.UTC` takes the years below 100 for 19xx, and the calendar repeats every 400 years.
  const local = Date.UTC(year + 400, month - 1, day, hour, minute, second) / 1000 - SECONDS_IN_400_YEARS;
  const offset = (part(9) * 60 + part(10)) * (parts[8] === '-' ? -60 : 60);
  return { seconds: local - offset, micros: fraction ? Number(fraction.slice(0, 6).padEnd(6, '0')) : 0 };
}

export function parseInstant(text: string, precision: TimePrecision): Instant {
  const instant = tryParseInstant(text, precision);
  if (instant) return instant;
  const example = precision === 'time' ? '2025-01-31T18:00:00Z' : '2025-01-31T18:00:00.000000Z';
  throw new DecodeError(`parsing time ${excerpt(text)}: write a real date and time in the form ${example}`);
}

let lastFormatted = { seconds: 0, text: '1970-01-01T00:00:00' };

/** The times of one object, and of objects written together, are mostly the same second. */
function formatSeconds(seconds: number): string {
  if (seconds !== lastFormatted.seconds) {
    if (!(seconds >= FIRST_SECOND && seconds <= LAST_SECOND)) throw new DecodeError('a time must lie in the years 0 to 9999');
    lastFormatted = { seconds, text: new Date(seconds * 1000).toISOString().slice(0, 19) };
  }
  return lastFormatted.text;
}

const withMicros = (seconds: number, micros: number): string => `${formatSeconds(seconds)}.${String(micros).padStart(6, '0')}Z`;

/** The canonical JSON value of a time. */
export function formatInstant({ seconds, micros }: Instant, precision: TimePrecision): string | null {
  if (precision === 'time') return seconds === ZERO_SECONDS ? null : `${formatSeconds(seconds)}Z`;
  return seconds === ZERO_SECONDS && micros === 0 ? null : withMicros(seconds, micros);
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
