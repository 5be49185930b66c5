// Makes one mistake in a copy of an object, of the sorts that people make. Some leave it valid, which must be told too.
import { isObject, type Json, type JsonObject } from '../../src/base/json.ts';
import { formatPath } from '../../src/model/codec/decode-error.ts';
import type { Random } from '../fuzz/random.ts';
import { edited, type Path, pathsIn, valueAt } from '../fuzz/tree.ts';

interface Mistake {
  fits(value: Json, path: Path): boolean;
  make(object: JsonObject, path: Path, value: Json, random: Random): JsonObject;
}

const replacing = (fits: Mistake['fits'], others: (value: Json) => Json[]): Mistake => ({
  fits,
  make: (object, path, value, random) => edited(object, path, random.pick(others(value))),
});

const isMember: Mistake['fits'] = (_, path) => typeof path.at(-1) === 'string';

const MISTAKES: Readonly<Record<string, Mistake>> = {
  misspelt: {
    fits: isMember,
    make: (object, path, value) => edited(edited(object, path, undefined), path.with(-1, `${path.at(-1)}x`), value),
  },
  missing: { fits: isMember, make: (object, path) => edited(object, path, undefined) },
  'other type': replacing(
    () => true,
    (value) => [7, true, 'text', [value], {}, null, isObject(value) ? 1.5 : String(value)],
  ),
  'bad text': replacing(
    (value) => typeof value === 'string',
    (value) => ['', 'Not Valid!', `${value}_`, String(value).toUpperCase(), 'x'.repeat(300), '../up'],
  ),
  'bad number': replacing(
    (value) => typeof value === 'number',
    () => [-1, 0, 70_000, 2 ** 31, 0.5],
  ),
  'bad key': replacing(isObject, (value) => [{ ...(value as JsonObject), 'not valid!': 'x' }]),
  'repeated item': replacing(
    (value) => Array.isArray(value) && value.length > 0,
    (value) => [[...(value as Json[]), (value as Json[])[0] as Json]],
  ),
};

export function spoil(object: JsonObject, random: Random): { object: JsonObject; how: string } {
  // The first two decide where the object is sent.
  const paths = pathsIn(object).filter((path) => path[0] !== 'apiVersion' && path[0] !== 'kind' && path.at(-1) !== 'description');
  // Labels are most of a small object's fields, and would get most of the mistakes.
  const others = paths.filter(([first]) => first !== 'metadata');
  const among = others.length > 0 && random.chance(70) ? others : paths;
  const spots = among.map((path) => ({ path, value: valueAt(object, path) ?? null }));
  const choices = Object.entries(MISTAKES)
    .map(([name, { fits, make }]) => ({ name, make, fitting: spots.filter(({ value, path }) => fits(value, path)) }))
    .filter(({ fitting }) => fitting.length > 0);
  const { name, make, fitting } = random.pick(choices);
  const { path, value } = random.pick(fitting);
  return { object: make(object, path, value, random), how: `${name} at ${formatPath(path)}` };
}
