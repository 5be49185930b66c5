// The differences that Pinnace keeps on purpose. Each has a row in docs/compatibility.md, which says why.
import type { Difference } from './compare.ts';

const KNOWN: Readonly<Record<string, (difference: Difference) => boolean>> = {};

export const knownAs = (difference: Difference): string | undefined =>
  Object.keys(KNOWN).find((name) => KNOWN[name]?.(difference));
