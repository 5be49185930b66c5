// Changes an object a little, in ways that a server may or may not accept.
import { isObject, type Json, type JsonObject } from '../../src/base/json.ts';
import type { Random } from './random.ts';
import type { Schema, Schemas } from './schemas.ts';
import { edited, type Path, pathsIn, valueAt } from './tree.ts';
import { KEYS, MISFITS, SPECIAL_KEYS, TEXTS } from './values.ts';

export interface Shape {
  readonly schemas: Schemas;
  readonly root: Schema | undefined;
}

/** Changing one of these mostly ends a request at its first check, so that is seldom done. */
const IDENTITY = /^(apiVersion|kind|metadata(,(name|namespace|uid|resourceVersion))?)$/;

function withNewMember(random: Random, { schemas, root }: Shape, object: JsonObject, path: Path): JsonObject {
  const { properties } = schemas.resolve(schemas.at(root, path)) ?? {};
  const isOfMetadata = path.at(-1) === 'annotations' || path.at(-1) === 'labels';
  const names =
    properties && random.chance(96) ? Object.keys(properties) : isOfMetadata && random.chance(50) ? SPECIAL_KEYS : KEYS;
  const target = [...path, random.pick(names)];
  return IDENTITY.test(String(target)) ? object : edited(object, target, schemas.make(random, schemas.at(root, target), 35));
}

function otherList(random: Random, { schemas, root }: Shape, list: Json[], path: Path): Json[] {
  const fresh = schemas.make(random, schemas.at(root, [...path, 0]), 20);
  return random.pick([[...list, fresh], [fresh, ...list], [...list, list[0] ?? null], list.toReversed(), list.slice(1), []]);
}

function spoilOnce(random: Random, shape: Shape, object: JsonObject, within: Path): JsonObject {
  const below = pathsIn(valueAt(object, within), within).filter((path) => !IDENTITY.test(String(path)) || random.chance(3));
  const holders = [within, ...below, ...(within.length === 0 ? [['metadata']] : [])].filter(
    (path) => path === within || isObject(valueAt(object, path)),
  );
  if (below.length === 0 || random.chance(35)) return withNewMember(random, shape, object, random.pick(holders));
  const path = random.pick(below);
  const value = valueAt(object, path);
  const made = (edgy: number) => () => shape.schemas.make(random, shape.schemas.at(shape.root, path), edgy);
  const change = random.weighted<() => Json | undefined>([
    [6, () => undefined],
    [1, () => null],
    [1, () => random.pick(MISFITS)],
    [7, made(0)],
    [9, Array.isArray(value) ? () => otherList(random, shape, value, path) : made(100)],
    [2, () => (typeof value === 'string' ? value + random.pick(TEXTS).slice(0, 3) : typeof value === 'number' ? value + 1 : {})],
  ]);
  return edited(object, path, change());
}

/** Makes one to three changes below `within`. */
export function spoil(random: Random, shape: Shape, object: JsonObject, within: Path = []): JsonObject {
  let spoiled = object;
  for (let left = random.pick([1, 1, 1, 2, 2, 3]); left > 0; left--) spoiled = spoilOnce(random, shape, spoiled, within);
  return spoiled;
}
