// The columns and cell formats that the tables of many kinds share.
import { compareText, type Json } from '../base/json.ts';
import type { ApiObject } from '../model/object.ts';
import type { Column } from './kind.ts';

const MINUTE = 60;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const YEAR = 365 * DAY;
const SECONDS_IN = { s: 1, m: MINUTE, h: HOUR, d: DAY, y: YEAR };

type Unit = keyof typeof SECONDS_IN;

/** Below each limit, a duration is shown in these units. */
const SCALES: readonly (readonly [limit: number, major: Unit, minor?: Unit])[] = [
  [2 * MINUTE, 's'],
  [10 * MINUTE, 'm', 's'],
  [3 * HOUR, 'm'],
  [8 * HOUR, 'h', 'm'],
  [2 * DAY, 'h'],
  [8 * DAY, 'd', 'h'],
  [2 * YEAR, 'd'],
  [8 * YEAR, 'y', 'd'],
];

/** Two or three significant figures, such as `95s`, `5m30s` or `12d`. */
export function humanDuration(ms: number): string {
  const seconds = Math.trunc(ms / 1000);
  if (seconds < -1) return '<invalid>';
  if (seconds <= 0) return '0s';
  const [, major = 'y', minor] = SCALES.find(([limit]) => seconds < limit) ?? [];
  const rest = minor && Math.floor((seconds % SECONDS_IN[major]) / SECONDS_IN[minor]);
  return `${Math.floor(seconds / SECONDS_IN[major])}${major}${rest ? `${rest}${minor}` : ''}`;
}

export function timeSince(timestamp: string | null | undefined, now: number): string {
  return timestamp ? humanDuration(now - Date.parse(timestamp)) : '<unknown>';
}

/** `a=1,b=2` in key order, or `<none>`. */
export function formatLabels(labels: Readonly<Record<string, string>> | null | undefined): string {
  const pairs = Object.entries(labels ?? {}).map(([key, value]) => `${key}=${value}`);
  return pairs.sort(compareText).join(',') || '<none>';
}

/** The first few items and a count of the others: `a,b,c + 2 more...`. */
export function formatSome(items: readonly string[], max = 3, count = items.length): string {
  return items.slice(0, max).join(',') + (count > max ? ` + ${count - max} more...` : '');
}

/** `more` is for a column that is not plain text, or that only `-o wide` shows. */
export function column<T>(
  name: string,
  description: string,
  cell: (object: T, now: number) => Json,
  more?: Pick<Column<T>, 'type' | 'format' | 'priority' | 'needs' | 'unless'>,
): Column<T> {
  return { name, description, cell, ...more };
}

export const WIDE = { priority: 1 } as const;

export const nameColumn: Column<ApiObject> = {
  name: 'Name',
  format: 'name',
  description: 'The name of the object.',
  cell: ({ metadata }) => metadata.name ?? '',
};

export const ageColumn: Column<ApiObject> = {
  name: 'Age',
  description: 'How long ago it was created.',
  cell: ({ metadata }, now) => timeSince(metadata.creationTimestamp, now),
};
