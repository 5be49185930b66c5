// Sets of the indexes of a Job, written as in "1,3-5,7".

type Interval = readonly [first: number, last: number];

export const INDEXES_FORM = "must be indexes or ranges in rising order, such as '1,3-5', all below spec.completions";

/** Undefined unless the text is well formed, rises strictly, and stays below `completions`. */
export function parseIndexes(text: string, completions: number): Interval[] | undefined {
  const intervals: Interval[] = [];
  for (const part of text === '' ? [] : text.split(',')) {
    const [, from, to] = /^\+?(\d+)(?:-\+?(\d+))?$/.exec(part) ?? [];
    const [first, last] = [Number(from), Number(to ?? from)];
    const rises = first > (intervals.at(-1)?.[1] ?? -1) && (to === undefined || last > first);
    if (!rises || last >= completions) return undefined;
    intervals.push([first, last]);
  }
  return intervals;
}

export const countIndexes = (intervals: Interval[]): number =>
  intervals.reduce((sum, [first, last]) => sum + last - first + 1, 0);

export function overlap(these: Interval[], those: Interval[]): boolean {
  const merged = [...these, ...those].sort(([left], [right]) => left - right);
  return merged.some(([first], position) => first <= (merged[position - 1]?.[1] ?? -1));
}
