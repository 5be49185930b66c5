// Checks the shape of a configuration file, and gives it its type:
//
//   const rule = record({ level: needed(word('None', 'Metadata')), users: listOf(text) });
//   const policy = readYamlFile('audit-policy-file', path, record({ rules: needed(listOf(rule)) }));
import { getMember, isObject, type Json } from '../base/json.ts';
import type { Logger } from '../base/log/logger.ts';

/** Is told the path of a member that no shape speaks of, which then counts as absent. */
export type OnUnknown = (path: string) => void;

/** Returns the value with its type, or throws an Error that names `path`. */
export type Shape<T> = (value: Json | undefined, path: string, onUnknown?: OnUnknown) => T;
export type TypeOf<S> = S extends Shape<infer T> ? T : never;

/** Absent and null values pass, as undefined. */
function shape<T>(
  wanted: string,
  read: (value: Json, path: string, onUnknown?: OnUnknown) => T | undefined,
): Shape<T | undefined> {
  return (value, path, onUnknown) => {
    if (value === undefined || value === null) return undefined;
    const checked = read(value, path, onUnknown);
    if (checked === undefined) throw new Error(`${path || 'the document'} must be ${wanted}`);
    return checked;
  };
}

export function needed<T>(inner: Shape<T | undefined>): Shape<T> {
  return (value, path, onUnknown) => {
    const checked = inner(value, path, onUnknown);
    if (checked === undefined) throw new Error(path ? `${path} is required` : 'it is empty');
    return checked;
  };
}

export const text = shape('a string', (value) => (typeof value === 'string' ? value : undefined));
export const boolean = shape('true or false', (value) => (typeof value === 'boolean' ? value : undefined));
export const anything: Shape<Json | undefined> = (value) => value ?? undefined;

export function wholeNumber(least = Number.MIN_SAFE_INTEGER, most = Number.MAX_SAFE_INTEGER): Shape<number | undefined> {
  const range = most < Number.MAX_SAFE_INTEGER ? ` from ${least} to ${most}` : least >= 0 ? `, ${least} or more` : '';
  return shape(`a whole number${range}`, (value) =>
    typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most ? value : undefined,
  );
}

/** A mapping with any keys. Those whose value is null are left out. */
export function mapOf<T>(item: Shape<T | undefined>): Shape<Map<string, T> | undefined> {
  return shape('a mapping', (value, path, onUnknown) => {
    if (!isObject(value)) return undefined;
    const given = Object.entries(value).filter(([, member]) => member !== null);
    return new Map(given.map(([key, member]) => [key, needed(item)(member, `${path}.${key}`, onUnknown)]));
  });
}

export function word<const Word extends string>(...words: Word[]): Shape<Word | undefined> {
  return shape(`one of ${words.join(', ')}`, (value) => words.find((candidate) => candidate === value));
}

export function listOf<T>(item: Shape<T | undefined>): Shape<T[] | undefined> {
  return shape('a list', (value, path, onUnknown) =>
    Array.isArray(value) ? value.map((member, index) => needed(item)(member, `${path}[${index}]`, onUnknown)) : undefined,
  );
}

/** An unknown member is an error, since a misspelt setting would otherwise be lost, unless `others` is 'ignored' or there is an `onUnknown`. */
export function record<Table extends Record<string, Shape<unknown>>>(
  table: Table,
  others: 'refused' | 'ignored' = 'refused',
): Shape<{ readonly [Name in keyof Table]: TypeOf<Table[Name]> } | undefined> {
  return shape('a mapping', (value, path, onUnknown) => {
    if (!isObject(value)) return undefined;
    const pathOf = (name: string): string => (path ? `${path}.${name}` : name);
    const members = Object.entries(table).map(([name, member]) => [
      name,
      member(getMember(value, name), pathOf(name), onUnknown),
    ]);
    for (const name of others === 'refused' ? Object.keys(value) : []) {
      if (Object.hasOwn(table, name)) continue;
      if (!onUnknown) throw new Error(`unknown field ${JSON.stringify(pathOf(name))}`);
      onUnknown(pathOf(name));
    }
    return Object.fromEntries(members);
  });
}

/** For the files in which the real server lets unknown fields pass, so that those which work there work here. */
export const warnOfUnknown =
  (log: Logger, flag: string): OnUnknown =>
  (field) =>
    log.warn(`--${flag} has an unknown field, which counts as absent`, { field });
