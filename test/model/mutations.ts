// Damaged copies of valid input. They get further into a parser than random input does.
import fc from 'fast-check';

/** FUZZ_RUNS=100 tries a hundred times as many inputs, and FUZZ_SEED other ones. */
export const sample = (arbitrary, count) =>
  fc.sample(arbitrary, { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: count * Number(process.env.FUZZ_RUNS ?? 1) });

const AWKWARD = [
  '',
  ' ',
  '\0',
  '\n',
  '\\',
  '"',
  "'",
  '%',
  '-',
  '.',
  '0',
  '-1',
  '1e999',
  '9'.repeat(25),
  'é',
  '😀',
  '__proto__',
  'constructor',
];
const edits = (piece) => fc.array(fc.tuple(fc.noBias(fc.nat()), fc.nat(3), piece), { minLength: 1, maxLength: 3 });

function splice(items, changes) {
  const result = [...items];
  for (const [place, cut, piece] of changes) result.splice(place % (result.length + 1), cut, ...piece);
  return result;
}

/** A seed with a few of its words replaced by those of other seeds, or by awkward ones. */
export function damagedText(seeds) {
  const wordsOf = (text) => text.match(/\w+|\W/gu) ?? [];
  const word = fc.constantFrom(...new Set([...seeds.flatMap(wordsOf), ...AWKWARD]));
  return fc
    .tuple(fc.constantFrom(...seeds), edits(fc.array(word, { maxLength: 2 })))
    .map(([seed, changes]) => splice(wordsOf(seed), changes).join(''));
}

export function damagedBytes(seed) {
  const piece = fc.oneof(fc.uint8Array({ maxLength: 3 }), fc.constant(Array(10).fill(0xff)));
  const flip = fc.tuple(fc.noBias(fc.nat(seed.length - 1)), fc.nat(255)).map(([place, byte]) => [[place, 1, [byte]]]);
  return fc.oneof(flip, edits(piece)).map((changes) => Buffer.from(splice(seed, changes)));
}

const slotsOf = (node) =>
  node && typeof node === 'object' ? Object.keys(node).flatMap((key) => [[node, key], ...slotsOf(node[key])]) : [];

/** A seed with a few of its values removed, or replaced by awkward ones. */
export function damagedJson(seeds) {
  const value = fc.constantFrom(
    undefined,
    null,
    null,
    {},
    [],
    [null],
    [{}],
    [[]],
    true,
    0,
    -1,
    1.5,
    2 ** 31,
    2 ** 63,
    ...AWKWARD,
  );
  return fc.tuple(fc.constantFrom(...seeds), edits(value)).map(([seed, changes]) => {
    const copy = structuredClone(seed);
    for (const [place, , replacement] of changes) {
      const slots = slotsOf(copy);
      const [parent, key] = slots[place % slots.length];
      parent[key] = structuredClone(replacement);
    }
    return JSON.stringify(copy);
  });
}
