// Cron schedules and time zones, as the CronJob controller will read them.

import { parseDuration } from '../../base/go-duration.ts';
import { scheduleAbove } from '../../base/phrases/fields.ts';

interface Unit {
  readonly name: string;
  readonly min: number;
  readonly max: number;
  /** The names of its values, from `min` on. */
  readonly words?: readonly string[];
}

const UNITS: readonly Unit[] = [
  { name: 'minute', min: 0, max: 59 },
  { name: 'hour', min: 0, max: 23 },
  { name: 'day of month', min: 1, max: 31 },
  { name: 'month', min: 1, max: 12, words: ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'] },
  { name: 'day of week', min: 0, max: 6, words: ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'] },
];
const SHORTHANDS = ['@yearly', '@annually', '@monthly', '@weekly', '@daily', '@midnight', '@hourly'];

const numberOf = (text: string): number => (/^\+?\d{1,18}$/.test(text) ? Number(text) : Number.NaN);

function positionOf(text: string, { min, words }: Unit): number {
  const position = words?.indexOf(text.toLowerCase()) ?? -1;
  return position < 0 ? numberOf(text) : min + position;
}

/** `*`, `5` or `1-5`, each with an optional `/step`. */
function isRange(text: string, unit: Unit): boolean {
  const [span = '', step = '1', ...moreSteps] = text.split('/');
  const [from = '', to = from, ...moreEnds] = span.split('-');
  if (moreSteps.length > 0 || !(numberOf(step) > 0)) return false;
  if (from === '*' || from === '?') return true;
  const [first, last] = [positionOf(from, unit), positionOf(to, unit)];
  return moreEnds.length === 0 && unit.min <= first && first <= last && last <= unit.max;
}

/** The values that each of the five parts of a valid schedule stands for. */
export function valuesIn(parts: readonly string[]): Set<number>[] {
  return UNITS.map((unit, position) => {
    const values = new Set<number>();
    for (const range of parts[position]?.split(',').filter(Boolean) ?? []) {
      const [span = '', step] = range.split('/');
      const [from = '', to] = span.split('-');
      const isAny = from === '*' || from === '?';
      // `5/10` runs from 5 to the end.
      const last = isAny || (step && !to) ? unit.max : positionOf(to ?? from, unit);
      for (let value = isAny ? unit.min : positionOf(from, unit); value <= last; value += Number(step ?? 1)) values.add(value);
    }
    return values;
  });
}

/** What is wrong with a schedule, if anything. */
export function scheduleProblem(schedule: string): string | undefined {
  if (schedule.startsWith('@')) {
    const isPeriod = schedule.startsWith('@every ') && parseDuration(schedule.slice('@every '.length)) !== undefined;
    return isPeriod || SHORTHANDS.includes(schedule)
      ? undefined
      : `must be one of ${SHORTHANDS.join(', ')}, or as in '@every 90m'`;
  }
  const parts = schedule.trim().split(/\s+/);
  if (parts.length !== UNITS.length)
    return `expected exactly 5 fields, found ${parts.length}: give the ${UNITS.map(({ name }) => name).join(', ')}`;
  const wrong = UNITS.find((unit, position) =>
    parts[position]?.split(',').some((range) => range !== '' && !isRange(range, unit)),
  );
  if (!wrong) return undefined;
  const end = Number(/^(?:\d+-)?(\d+)$/.exec(parts[UNITS.indexOf(wrong)] ?? '')?.[1]);
  const form = `the ${wrong.name} must be '*', or values and ranges from ${wrong.min} to ${wrong.max}, with an optional '/step'`;
  return end > wrong.max ? `${scheduleAbove(end, wrong.max)}; ${form}` : form;
}

/** Every part of a name in the IANA database begins with a capital. Only short ones are all capitals. */
const ZONE_NAME = /^[A-Z][-+\w]{0,13}(?:\/[A-Z][-+\w]{0,13}){0,2}$/;
/** Intl also knows abbreviations such as PST, and the zones under SystemV, which that database lacks. */
const ONLY_IN_INTL = /^(?!UTC|UCT|GMT|[EMH]ST|[CEMW]ET|PRC|RO[CK])[A-Z]{3}$|^SystemV\/|Pacific-New/i;

export function isTimeZone(name: string): boolean {
  if (name === 'Factory') return true; // In the database, though Intl lacks it.
  if (!ZONE_NAME.test(name) || /[A-Z]{5}/.test(name) || ONLY_IN_INTL.test(name)) return false;
  try {
    const known = new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone;
    // Intl ignores case, and the controller does not. An alias resolves to another name altogether.
    return known === name || known.toLowerCase() !== name.toLowerCase();
  } catch {
    return false;
  }
}
