// Says the change from one object to another as each type of patch, with a mistake now and then.
import { isEqual, isObject, type Json, type JsonObject } from '../../src/base/json.ts';
import { diff } from '../../src/model/patch/diff.ts';
import type { Random } from './random.ts';
import type { Shape } from './spoil.ts';
import { edited, type Path, pathsIn, valueAt } from './tree.ts';
import { MISFITS } from './values.ts';

type ListPatcher = (path: Path, before: Json[], after: Json[]) => JsonObject | undefined;

export function mergePatch(before: JsonObject, after: JsonObject, patchList?: ListPatcher, above: Path = []): JsonObject {
  const patch: JsonObject = {};
  for (const name of Object.keys({ ...before, ...after })) {
    const [old, next, path] = [before[name], after[name], [...above, name]];
    if (isEqual(old, next)) continue;
    const ofList = Array.isArray(old) && Array.isArray(next) ? patchList?.(path, old, next) : undefined;
    Object.assign(
      patch,
      ofList ?? { [name]: isObject(old) && isObject(next) ? mergePatch(old, next, patchList, path) : (next ?? null) },
    );
  }
  return patch;
}

export function strategicPatch(random: Random, { schemas, root }: Shape, before: JsonObject, after: JsonObject): JsonObject {
  const patchList: ListPatcher = (path, old, next) => {
    const name = String(path.at(-1));
    const key = schemas.at(root, path)?.['x-kubernetes-patch-merge-key'];
    if (!key) {
      const dropped = old.filter((item) => typeof item === 'string' && !next.includes(item));
      return dropped.length > 0 && random.chance(50) ? { [`$deleteFromPrimitiveList/${name}`]: dropped } : undefined;
    }
    const identity = (item: Json): JsonObject => ({ [key]: valueAt(item, [key]) });
    const matchIn = (list: Json[], item: Json): Json | undefined =>
      list.find((other) => isEqual(identity(other), identity(item)));
    const changed = next.flatMap((item) => {
      const match = matchIn(old, item);
      if (isEqual(match, item)) return [];
      return [
        isObject(match) && isObject(item) ? { ...identity(item), ...mergePatch(match, item, patchList, [...path, 0]) } : item,
      ];
    });
    const deleted = old
      .filter((item) => matchIn(next, item) === undefined)
      .map((item) => ({ ...identity(item), $patch: 'delete' }));
    return { [name]: [...changed, ...deleted], ...(random.chance(50) && { [`$setElementOrder/${name}`]: next.map(identity) }) };
  };
  const patch = mergePatch(before, after, patchList);
  const holders = pathsIn(patch).filter((path) => isObject(valueAt(patch, path)));
  if (holders.length === 0 || random.chance(85)) return patch;
  const holder = random.pick(holders);
  if (random.chance(60)) return edited(patch, [...holder, '$patch'], random.pick(['replace', 'replace', 'delete', 'merge']));
  return edited(patch, [...holder, '$retainKeys'], random.some(Object.keys(valueAt(after, holder) ?? {}), 85));
}

const pointerTo = (path: Path): string =>
  path.map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

export function jsonPatch(random: Random, before: JsonObject, after: JsonObject): Json[] {
  const operations: Json[] = diff(before, after).map(({ op, path, value }) => ({ op, path, value }));
  if (random.chance(70)) return operations;
  // What the server chose is not the same on both, so it is not moved to where it would not be masked.
  const paths = pathsIn(before).filter((path) => !/^metadata(,(uid|resourceVersion))?$/.test(String(path)));
  const [path, from] = [random.pick(paths), random.pick(paths)];
  const extra = {
    op: random.pick(['test', 'test', 'move', 'copy', 'add', 'replace', 'remove']),
    path: pointerTo(path) + random.pick(['', '', '', '/-', '/0', '/-1', '/9', '/a', '/a/b']),
    from: pointerTo(from),
    value: random.chance(70) ? valueAt(before, path) : random.pick([...MISFITS, null, undefined]),
  };
  return operations.toSpliced(random.below(operations.length + 1), 0, extra);
}
