// Checks the shape of a configuration file, and gives it its type:
//
//   const rule = record({ level: needed(word('None', 'Metadata')), users: listOf(text) });
//   const policy = readYamlFile('audit-policy-file', path, record({ rules: needed(listOf(rule)) }));
import { getMember, isObject, type Json } from '../base/json.ts';

/** Returns the value with its type, or throws an Error that names `path`. */
export type Shape<T> = (value: Json | undefined, path: string) => T;
export type TypeOf<S> = S extends Shape<infer T> ? T : never;

/** Absent and null values pass, as undefined. */
function shape<T>(wanted: string, read: (value: Json, path: string) => T | undefined): Shape<T | undefined> {
  return (value, path) => {
    if (value === undefined || value === null) return undefined;
    const checked = read(value, path);
    if (checked === undefined) throw new Error(`${path || 'the document'} must be ${wanted}`);
    return checked;
  };
}

export function needed<T>(inner: Shape<T | undefined>): Shape<T> {
  return (value, path) => {
    const checked = inner(value, path);
    if (checked === undefined) throw new Error(path ? `${path} is required` : 'it is empty');
    return checked;
  };
}

export const text = shape('a string', (value) => (typeof value === 'string' ? value : undefined));
export const boolean = shape('true or false', (value) => (typeof value === 'boolean' ? value : undefined));
export const anything: Shape<Json | undefined> = (value) => value ?? undefined;

export function word<const Word extends string>(...words: Word[]): Shape<Word | undefined> {
  return shape(`one of ${words.join(', ')}`, (value) => words.find((candidate) => candidate === value));
}

export function listOf<T>(item: Shape<T | undefined>): Shape<T[] | undefined> {
  return shape('a list', (value, path) =>
    Array.isArray(value) ? value.map((member, index) => needed(item)(member, `${path}[${index}]`)) : undefined,
  );
}

/** An unknown member is an error, since a misspelt setting would otherwise be lost, unless `others` is 'ignored'. */
export function record<Table extends Record<string, Shape<unknown>>>(
  table: Table,
  others: 'refused' | 'ignored' = 'refused',
): Shape<{ readonly [Name in keyof Table]: TypeOf<Table[Name]> } | undefined> {
  return shape('a mapping', (value, path) => {
    if (!isObject(value)) return undefined;
    const pathOf = (name: string): string => (path ? `${path}.${name}` : name);
    const members = Object.entries(table).map(([name, member]) => [name, member(getMember(value, name), pathOf(name))]);
    const unknown = Object.keys(value).find((name) => others === 'refused' && !Object.hasOwn(table, name));
    if (unknown !== undefined) throw new Error(`unknown field ${JSON.stringify(pathOf(unknown))}`);
    return Object.fromEntries(members);
  });
}
