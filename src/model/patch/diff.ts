// The difference between two JSON values, as a JSON Patch that also tells what was there before.
import { getMember, isEqual, isObject, type Json, type JsonObject } from '../../base/json.ts';
import { stringifyJson } from '../codec/json.ts';

export type Change = {
  readonly op: 'add' | 'remove' | 'replace';
  readonly path: string;
  readonly value?: Json;
  readonly oldValue?: Json;
};

const escaped = (key: string): string => key.replaceAll('~', '~0').replaceAll('/', '~1');

/** Most lists in API objects hold named items, and an item that keeps its name is the same item. */
const identityOf = (item: Json): string => stringifyJson(isObject(item) && typeof item.name === 'string' ? [item.name] : item);

function* inLists(before: Json[], after: Json[], path: string): Generator<Change> {
  const [oldIds, newIds] = [before.map(identityOf), after.map(identityOf)];
  const [had, has] = [new Set<string | undefined>(oldIds), new Set<string | undefined>(newIds)];
  for (let old = 0, index = 0; old < before.length || index < after.length; ) {
    const isRemoved = index === after.length || (old < before.length && !has.has(oldIds[old]) && had.has(newIds[index]));
    const isAdded = old === before.length || (!had.has(newIds[index]) && has.has(oldIds[old]));
    if (isRemoved) yield { op: 'remove', path: `${path}/${index}`, oldValue: before[old++] };
    else if (isAdded) yield { op: 'add', path: `${path}/${index}`, value: after[index++] };
    else yield* inValues(before[old++], after[index], `${path}/${index++}`);
  }
}

function* inObjects(before: JsonObject, after: JsonObject, path: string): Generator<Change> {
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    yield* inValues(getMember(before, key), getMember(after, key), `${path}/${escaped(key)}`);
  }
}

function inValues(before: Json | undefined, after: Json | undefined, path: string): Iterable<Change> {
  if (isEqual(before, after)) return [];
  if (before === undefined) return [{ op: 'add', path, value: after }];
  if (after === undefined) return [{ op: 'remove', path, oldValue: before }];
  if (Array.isArray(before) && Array.isArray(after)) return inLists(before, after, path);
  if (isObject(before) && isObject(after)) return inObjects(before, after, path);
  return [{ op: 'replace', path, value: after, oldValue: before }];
}

/** The changes share their values with the arguments. `path` is the JSON pointer of what is compared. */
export function diff(before: object | undefined, after: object | undefined, path = ''): Change[] {
  return [...inValues(before as Json, after as Json, path)];
}
