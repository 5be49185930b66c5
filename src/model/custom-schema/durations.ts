import { Duration, HOUR, MILLISECOND, MINUTE, parseDuration, SECOND } from '../cel/values/time.ts';

/** A unit is one of the short names, or a word that starts with the long one. */
const UNITS: [RegExp, bigint][] = [
  [/^(ns$|nano)/, 1n],
  [/^([u\u00b5]s$|micro)/, 1000n],
  [/^(ms$|milli)/, MILLISECOND],
  [/^(s$|sec)/, SECOND],
  [/^(m$|min)/, MINUTE],
  [/^(hr?$|hour)/, HOUR],
  [/^(d$|day)/, 24n * HOUR],
  [/^(wk?$|week)/, 7n * 24n * HOUR],
];

/** A schema's `duration` format is Go's notation, or else terms such as `2d` and `3 weeks`, whose sum may wrap around. */
export function parseSchemaDuration(text: string): Duration | undefined {
  const exact = parseDuration(text);
  if (exact) return exact;
  let total: bigint | undefined;
  for (const [, count = '', word = ''] of text.toLowerCase().matchAll(/(?<!\d)(\d+)\s*([a-z\u00b5]+)/g)) {
    if (Number(count) > 2 ** 63 || BigInt(count) >= 2n ** 63n) return undefined;
    const unit = UNITS.find(([name]) => name.test(word))?.[1];
    if (unit) total = (total ?? 0n) + BigInt(count) * unit;
  }
  return total === undefined ? undefined : new Duration(BigInt.asIntN(64, total));
}
