// JSON Patch (RFC 6902) as Kubernetes applies it: a negative index counts from the end, and a missing member reads as null.

import { ApiError, badRequest, tooLarge } from '../../base/errors.ts';
import { clone, getMember, isEqual, isObject, type Json, type JsonObject, setMember } from '../../base/json.ts';
import { PATCH_REJECTED, TOO_MANY_OPERATIONS } from '../../base/phrases/verbs.ts';
import { inheritFractions, isFraction, noteFraction } from '../codec/json/fractions.ts';
import { isMisspelled } from './spelling.ts';

const MEMBERS = ['op', 'path', 'from', 'value'];
const MAX_OPERATIONS = 10_000;
/** Adding to a list, or removing from it, shifts the items behind that place. */
const MAX_SHIFTED_ITEMS = 200_000_000;
const MAX_COPIED_BYTES = 3 * 1024 * 1024;

/** How the error of a `test` that does not hold ends. */
export const TEST_FAILED = 'the value there is different';

type Container = JsonObject | Json[];

/** Where a pointer leads: a member or an item, which need not exist. */
interface Place {
  parent: Container;
  key: string;
}

interface Operation {
  op: string;
  path: string | undefined;
  from: string | undefined;
  value: Json;
  /** As it stands in the patch. */
  source: JsonObject;
}

/** Says why an operation cannot be carried out. */
class Refusal extends Error {}

function readText(operation: JsonObject, name: string): string | undefined {
  const text = operation[name] ?? undefined;
  if (text === undefined || typeof text === 'string') return text;
  throw badRequest(`error decoding patch: "${name}" must be a string`);
}

/** Tells of each member of an operation that RFC 6902 does not define. */
export function reportUnknownMembers(patch: Json, report: (problem: string) => void): void {
  for (const [index, item] of (Array.isArray(patch) ? patch : []).entries())
    for (const name of isObject(item) ? Object.keys(item) : [])
      if (!MEMBERS.includes(name)) report(`json patch unknown field ${JSON.stringify(`[${index}].${name}`)}`);
}

function readOperation(item: Json): Operation {
  const operation = item ?? {};
  if (!isObject(operation)) throw badRequest('error decoding patch: each operation of a JSON patch must be an object');
  const [op = '', path, from] = ['op', 'path', 'from'].map((name) => readText(operation, name));
  return { op, path, from, value: operation.value ?? null, source: operation };
}

function indexIn(length: number, key: string): number {
  const index = /^[-+]?\d+$/.test(key) ? Number(key) : Number.NaN;
  if (!(index >= -length && index < length)) throw new Refusal(`the list has no index ${key}`);
  return index < 0 ? index + length : index;
}

function read({ parent, key }: Place): Json {
  return (Array.isArray(parent) ? parent[indexIn(parent.length, key)] : getMember(parent, key)) ?? null;
}

function replace({ parent, key }: Place, value: Json): void {
  if (Array.isArray(parent)) parent[indexIn(parent.length, key)] = value;
  else setMember(parent, key, value);
}

function add({ parent, key }: Place, value: Json): void {
  if (Array.isArray(parent)) parent.splice(key === '-' ? parent.length : indexIn(parent.length + 1, key), 0, value);
  else setMember(parent, key, value);
}

function remove({ parent, key }: Place): void {
  if (Array.isArray(parent)) parent.splice(indexIn(parent.length, key), 1);
  else if (getMember(parent, key) === undefined) throw new Refusal(`there is no member ${JSON.stringify(key)}`);
  else delete parent[key];
}

function encodedSize(value: Json): number {
  return Buffer.byteLength(JSON.stringify(value, (_key, member) => (typeof member === 'bigint' ? Number(member) : member)));
}

/** A document being patched. A container is copied the first time that a path leads through it. */
class Draft {
  root: Container;
  readonly #copies = new Set<Container>();
  #copiedBytes = 0;
  #shiftedItems = 0;

  constructor(document: JsonObject) {
    this.root = document;
  }

  run({ op, path, from, value, source }: Operation): void {
    if (op === 'add') add(this.#find(path), value);
    else if (op === 'remove') remove(this.#find(path));
    else if (op === 'replace') this.#replace(path, value);
    else if (op === 'move') this.#move(from, path);
    else if (op === 'copy') this.#copy(from, path);
    else if (op === 'test') this.#test(path, value, source);
    else throw new Refusal('"op" must be add, remove, replace, move, copy or test');
    if ((op === 'add' || op === 'replace') && path && isFraction(source, 'value')) {
      const { parent, key } = this.#find(path);
      noteFraction(this.root, parent, key === '-' && Array.isArray(parent) ? parent.length - 1 : key);
    }
  }

  #replace(path: string | undefined, value: Json): void {
    if (path !== '') replace(this.#find(path), value);
    else if (typeof value === 'object' && value !== null) this.root = value;
  }

  #move(from: string | undefined, path: string | undefined): void {
    const source = this.#find(from);
    const value = read(source);
    remove(source);
    add(this.#find(path), value);
  }

  #copy(from: string | undefined, path: string | undefined): void {
    const value = read(this.#find(from));
    this.#copiedBytes += encodedSize(value);
    if (this.#copiedBytes > MAX_COPIED_BYTES) throw new Refusal('one patch may copy 3 MiB at most');
    add(this.#find(path), clone(value));
  }

  #test(path: string | undefined, value: Json, source: JsonObject): void {
    if (!isEqual(path === '' ? this.root : read(this.#find(path)), value)) throw new Refusal(TEST_FAILED);
    if (isMisspelled(source))
      throw new Refusal('spell the value as the server does: 1 for 1.0, escapes for <, > and &, and none for / or letters');
  }

  #find(pointer: string | undefined): Place {
    const keys = (pointer ?? '').split('/').slice(1);
    const [first, ...rest] = keys.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
    if (first === undefined) throw new Refusal('it needs a path that starts with "/"');
    this.root = this.#writable(this.root);
    let place: Place = { parent: this.root, key: first };
    for (const key of rest) {
      const child = read(place);
      if (typeof child !== 'object' || child === null) throw new Refusal(`${JSON.stringify(place.key)} holds no object or list`);
      const parent = this.#writable(child);
      replace(place, parent);
      place = { parent, key };
    }
    if (Array.isArray(place.parent) && place.key !== '-') this.#shiftedItems += place.parent.length;
    if (this.#shiftedItems > MAX_SHIFTED_ITEMS)
      throw tooLarge('the patch has too many operations for so long a list: replace the list');
    return place;
  }

  #writable(container: Container): Container {
    if (this.#copies.has(container)) return container;
    const copy = Array.isArray(container) ? [...container] : { ...container };
    this.#copies.add(copy);
    return copy;
  }
}

/** The result shares with `document` what the patch leaves alone. */
export function applyJsonPatch(document: JsonObject, patch: Json): Json {
  const items = patch ?? [];
  if (!Array.isArray(items)) throw badRequest('error decoding patch: a JSON patch must be a list of operations');
  if (items.length > MAX_OPERATIONS) throw tooLarge(`${TOO_MANY_OPERATIONS} ${MAX_OPERATIONS}, and this has ${items.length}`);
  const draft = new Draft(document);
  for (const [index, operation] of items.map(readOperation).entries()) {
    try {
      draft.run(operation);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const step = `operation ${index} (${operation.op} ${operation.path ?? ''})`;
      throw new ApiError(422, 'Invalid', `${PATCH_REJECTED}: ${step} failed: ${error.message}`, {});
    }
  }
  inheritFractions(items, draft.root);
  return draft.root;
}
