// Checks of what a caller passes to the library. JavaScript has no compiler to catch a misspelt option.
import { inspect } from 'node:util';
import { ConfigurationError } from '../../base/errors.ts';

/** Throws unless the value is right. `where` names it, such as `webhooks.port`. */
export type Check = (value: unknown, where: string) => void;

export const asList = <T>(value: T | readonly T[] | undefined): readonly T[] => [value ?? []].flat() as T[];

export function expecting(wanted: string, isRight: (value: unknown) => boolean): Check {
  return (value, where) => {
    if (!isRight(value)) throw new ConfigurationError(`${where} must be ${wanted}, not ${inspect(value, { depth: 0 })}`);
  };
}

export const aString = expecting('a string', (value) => typeof value === 'string');
export const aName = expecting('a string that is not empty', (value) => typeof value === 'string' && value !== '');
export const aBoolean = expecting('true or false', (value) => typeof value === 'boolean');
export const aFunction = expecting('a function', (value) => typeof value === 'function');
export const anObject = expecting('an object', (value) => typeof value === 'object' && value !== null && !Array.isArray(value));
export const aDuration = expecting(
  'a number of milliseconds, 0 or more',
  (value) => Number.isFinite(value) && Number(value) >= 0,
);

export function anInteger(least: number, most = Number.POSITIVE_INFINITY): Check {
  const wanted = `a whole number from ${least} ${Number.isFinite(most) ? `to ${most}` : 'up'}`;
  return expecting(wanted, (value) => Number.isInteger(value) && Number(value) >= least && Number(value) <= most);
}

export function oneOrMany(check: Check): Check {
  return (value, where) => {
    if (!Array.isArray(value)) return check(value, where);
    for (const [at, item] of value.entries()) check(item, `${where}[${at}]`);
  };
}

/** An object with no other members than these. */
export function members(checks: Readonly<Record<string, Check>>, needed: readonly string[] = []): Check {
  return (value, where) => {
    anObject(value, where);
    const given = value as Record<string, unknown>;
    const stray = Object.keys(given).find((name) => !Object.hasOwn(checks, name));
    if (stray !== undefined)
      throw new ConfigurationError(`${where}.${stray} is unknown; there are ${Object.keys(checks).join(', ')}`);
    for (const [name, check] of Object.entries(checks)) {
      if (given[name] !== undefined || needed.includes(name)) check(given[name], `${where}.${name}`);
    }
  };
}
