// Strategic merge patch: a merge patch in which the schema makes some lists merge by key, and `$` directives say the rest.
// Most mistakes in such a patch get a 500, as they do from kube-apiserver.
import { badRequest, tooLarge, unclassified } from '../../base/errors.ts';
import { getMember, isObject, type Json, type JsonObject, setMember } from '../../base/json.ts';
import { stringifyJson } from '../codec/json.ts';
import type { FieldSchema, ObjectSchema, Schema } from '../schema/schema.ts';
import { arrange, type Identify, isSubsequence, positionsOf } from './list-order.ts';
import { withoutNulls } from './merge-patch.ts';

const ORDER = '$setElementOrder';
const DELETE_VALUES = '$deleteFromPrimitiveList';
const MAX_EXTRA_PASSES = 8;

type Field = Pick<FieldSchema, 'name' | 'schema' | 'patchMerges' | 'patchMergeKey' | 'patchReplaces'>;

const directiveOf = (value: Json | undefined): Json | undefined => (isObject(value) ? value.$patch : undefined);
const isListDirective = (key: string): boolean => key.startsWith(ORDER) || key.startsWith(DELETE_VALUES);

function fieldOf(schema: Schema, name: string): Field {
  if (schema.type === 'map')
    throw unclassified(`cannot merge ${JSON.stringify(name)}: an object or list in a map can only be set with a merge patch`);
  const field = schema.type === 'object' ? schema.fields.get(name) : undefined;
  if (!field) throw unclassified(`cannot merge ${JSON.stringify(name)}: the schema has no such field`);
  return field;
}

function targetOf(key: string, directive: string): string {
  if (key[directive.length] !== '/') throw badRequest(`invalid patch format: write ${directive}/FIELD, not ${key}`);
  return key.slice(directive.length + 1);
}

function identifierOf({ name, patchMergeKey }: Field): Identify {
  if (!patchMergeKey) return (item) => item;
  return (item) => {
    const identity = isObject(item) ? item[patchMergeKey] : undefined;
    if (identity === undefined) throw unclassified(`an item of ${name} does not contain declared merge key: ${patchMergeKey}`);
    return identity;
  };
}

/** Where nothing is stored, a `$patch` directive has nothing to act on, and the object that holds it is left out. */
function withoutDirectives(value: Json | undefined): Json | undefined {
  if (Array.isArray(value)) return value.map(withoutDirectives).filter((item) => item !== undefined);
  if (!isObject(value)) return value;
  if (value.$patch !== undefined) return undefined;
  const members = Object.entries(value).map(([key, member]) => [key, withoutDirectives(member)]);
  return Object.fromEntries(members.filter(([, member]) => member !== undefined));
}

function requireOneType(field: Field, items: readonly Json[]): void {
  const types = new Set(items.map((item) => (item === null ? 'null' : Array.isArray(item) ? 'list' : typeof item)));
  if (types.size > 1 || types.has('list') || (types.has('object') && !field.patchMergeKey)) {
    throw unclassified(`cannot merge ${field.name}: its items must be scalars of one type, or objects with a merge key`);
  }
}

/** An item is gone through again each time that the patch names it, which without a bound would take quadratic time. */
function repetitionGuard({ name }: Field, stored: Json[], patch: Json[]): (position: number, item: unknown) => void {
  const merged = new Set<number>();
  let allowance: number | undefined;
  return (position, item) => {
    if (!merged.has(position)) return void merged.add(position);
    allowance ??= MAX_EXTRA_PASSES * stringifyJson([stored, patch]).length;
    allowance -= stringifyJson(item).length;
    if (allowance < 0) throw tooLarge(`the patch names one item of ${name} too often: give its changes together`);
  };
}

/** The stored items that survive the directives, and all the items after the merge, with the new ones last. */
function mergeItems(field: Field, stored: Json[], patch: Json[]): { kept: Json[]; items: Json[] } {
  requireOneType(field, stored.concat(patch));
  if (!isObject(stored[0] ?? patch[0])) return { kept: stored, items: [...new Set(stored.concat(patch))] };
  const identify = identifierOf(field);
  const changes = patch.filter((item) => directiveOf(item) === undefined);
  const deletions = patch.filter((item) => directiveOf(item) === 'delete');
  const replacements = patch.filter((item) => directiveOf(item) === 'replace');
  if (changes.length + deletions.length + replacements.length < patch.length) {
    throw unclassified(`unknown patch type in ${field.name}: $patch must be "delete" or "replace"`);
  }
  const deleted = new Set(deletions.map(identify));
  if (replacements.length > 0) return { kept: changes, items: changes };

  const kept = stored.filter((item) => !deleted.has(identify(item)));
  const items = [...kept];
  const positions = positionsOf(items, identify);
  const itemSchema = field.schema.type === 'list' ? field.schema.items : field.schema;
  const noteMerge = repetitionGuard(field, stored, patch);
  for (const change of changes) {
    const position = positions.get(identify(change));
    if (position === undefined) positions.set(identify(change), items.push(change) - 1);
    else {
      noteMerge(position, items[position]);
      items[position] = mergeObjects(itemSchema, items[position] as JsonObject, change as JsonObject);
    }
  }
  return { kept, items };
}

function mergeLists(field: Field, stored: Json[], patch: Json[]): Json[] {
  const { kept, items } = mergeItems(field, stored, patch);
  const named = patch.filter((item) => directiveOf(item) === undefined);
  return arrange(items, named, kept, identifierOf(field));
}

function optionalList(name: string, value: Json | undefined): Json[] | undefined {
  if (value === undefined || Array.isArray(value)) return value;
  throw unclassified(`${ORDER}/${name} and ${name} must both be lists`);
}

function mergeInOrder(field: Field, target: JsonObject, patch: JsonObject): Json[] | undefined {
  const { name } = field;
  const [order = [], stored, changes] = [patch[`${ORDER}/${name}`], getMember(target, name), getMember(patch, name)].map((list) =>
    optionalList(name, list),
  );
  const identify = identifierOf(field);
  const named = changes?.filter((item) => directiveOf(item) === undefined);
  if (named && order.length > 0 && !isSubsequence(named, order, identify)) {
    throw unclassified(`${ORDER}/${name} must name each item that the patch gives for ${name}, in the same order`);
  }
  if (!stored) return named && arrange(withoutDirectives(named) as Json[], order, [], identify);
  if (!changes || !field.patchMerges) return arrange(changes ?? stored, order, stored, identify);
  const { items } = mergeItems(field, stored, changes);
  // New items count as stored at the end for as many places as deletions have freed.
  const isReplaced = changes.some((item) => directiveOf(item) === 'replace');
  return arrange(items, order, isReplaced ? stored : items.slice(0, stored.length), identify);
}

function retainKeys(target: JsonObject, { $retainKeys: names, ...patch }: JsonObject): JsonObject {
  const retained = new Set(Array.isArray(names) ? names : []);
  const isLeftOut = (key: string): boolean => patch[key] !== null && !isListDirective(key) && !retained.has(key);
  if (!Array.isArray(names) || Object.keys(patch).some(isLeftOut)) {
    throw badRequest('invalid patch format: $retainKeys must be a list that names each field set beside it');
  }
  return Object.fromEntries(Object.entries(target).filter(([key]) => retained.has(key)));
}

function deleteValues(stored: Json | undefined, values: Json): Json | undefined {
  if (values === null) return undefined;
  if (!Array.isArray(stored) || !Array.isArray(values)) return stored;
  const deleted = new Set(values);
  return stored.filter((item) => !deleted.has(item));
}

function mergeMember(schema: Schema, name: string, stored: Json | undefined, change: Json): Json | undefined {
  if (change === null) return undefined;
  if (isObject(stored) && isObject(change)) {
    const field = fieldOf(schema, name);
    return field.patchReplaces ? change : mergeObjects(field.schema, stored, change);
  }
  if (Array.isArray(stored) && Array.isArray(change)) {
    const field = fieldOf(schema, name);
    return field.patchMerges ? mergeLists(field, stored, change) : change;
  }
  return typeof change === 'object' ? withoutDirectives(withoutNulls(change)) : change;
}

function followDirective({ $patch: directive, ...content }: JsonObject): JsonObject {
  if (directive === 'replace') return content;
  if (directive === 'delete') return {};
  throw unclassified('unknown patch type: $patch must be "delete" or "replace"');
}

function put(object: JsonObject, key: string, value: Json | undefined): void {
  if (value === undefined) delete object[key];
  else setMember(object, key, value);
}

function mergeObjects(schema: Schema, target: JsonObject, patch: JsonObject): JsonObject {
  if (patch.$patch !== undefined) return followDirective(patch);
  const merged = patch.$retainKeys === undefined ? { ...target } : retainKeys(target, patch);
  const keys = Object.keys(patch);
  const ordered = new Set(keys.filter((key) => key.startsWith(ORDER)).map((key) => targetOf(key, ORDER)));
  for (const name of ordered) put(merged, name, mergeInOrder(fieldOf(schema, name), merged, patch));
  for (const key of keys) {
    const change = patch[key];
    if (change === undefined || key === '$retainKeys' || key.startsWith(ORDER) || ordered.has(key)) continue;
    if (key.startsWith(DELETE_VALUES)) {
      const name = targetOf(key, DELETE_VALUES);
      // Throws for a list in a map, as any merge there does.
      if (Array.isArray(change) && Array.isArray(getMember(merged, name))) fieldOf(schema, name);
      put(merged, name, deleteValues(getMember(merged, name), change));
    } else {
      put(merged, key, mergeMember(schema, key, getMember(merged, key), change));
    }
  }
  return merged;
}

/** The result shares with `document` what the patch leaves alone. */
export function applyStrategicMergePatch(schema: ObjectSchema, document: JsonObject, patch: Json): JsonObject {
  const changes = patch ?? {};
  if (!isObject(changes)) throw badRequest('error decoding patch: a strategic merge patch must be a JSON object');
  return mergeObjects(schema, document, changes);
}
