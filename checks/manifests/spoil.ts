// Makes one mistake in a copy of an object, of the sorts that people make. Some leave it valid, which must be told too.
import { createHash } from 'node:crypto';
import { clone, isObject, type Json, type JsonObject } from '../../src/base/json.ts';
import { formatPath, type Path } from '../../src/model/codec/decode-error.ts';

export type Pick = <T>(among: readonly T[]) => T;

export function picker(seed: string): Pick {
  let count = 0;
  return (among) => among[createHash('sha256').update(`${seed} ${count++}`).digest().readUInt32BE() % among.length] as never;
}

interface Spot {
  readonly holder: Record<string | number, Json>;
  readonly step: string | number;
  readonly value: Json;
  readonly path: Path;
}

function spotsIn(holder: Json, above: Path = []): Spot[] {
  if (typeof holder !== 'object' || holder === null) return [];
  const members = Array.isArray(holder) ? [...holder.entries()] : Object.entries(holder);
  return members.flatMap(([step, value = null]) => {
    const path = [...above, step];
    return step === 'description' ? [] : [{ holder: holder as Spot['holder'], step, value, path }, ...spotsIn(value, path)];
  });
}

interface Mistake {
  fits(spot: Spot): boolean;
  make(spot: Spot, pick: Pick): void;
}

const replacing = (fits: (value: Json) => boolean, others: (value: Json) => Json[]): Mistake => ({
  fits: ({ value }) => fits(value),
  make({ holder, step, value }, pick) {
    holder[step] = pick(others(value));
  },
});

const isMember = ({ step }: Spot): boolean => typeof step === 'string';

const MISTAKES: Readonly<Record<string, Mistake>> = {
  misspelt: {
    fits: isMember,
    make({ holder, step, value }) {
      delete holder[step];
      holder[`${step}x`] = value;
    },
  },
  missing: { fits: isMember, make: ({ holder, step }) => void delete holder[step] },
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

export function spoil(original: JsonObject, pick: Pick): { object: JsonObject; how: string } {
  const object = clone(original);
  // These two decide where the object is sent.
  const spots = spotsIn(object).filter(({ path }) => path[0] !== 'apiVersion' && path[0] !== 'kind');
  // Labels are most of a small object's fields, and would get most of the mistakes.
  const others = spots.filter(({ path }) => path[0] !== 'metadata');
  const among = others.length > 0 ? pick([spots, others, others]) : spots;
  const [name, mistake] = pick(Object.entries(MISTAKES).filter(([, { fits }]) => among.some(fits)));
  const spot = pick(among.filter(mistake.fits));
  mistake.make(spot, pick);
  return { object, how: `${name} at ${formatPath(spot.path)}` };
}
