// What selectors need to know of each stored object, in as few objects as can be: V8 marks every one of them in each full
// collection, and in a large cluster that is the longest pause.
import type { Labels } from '../model/selectors.ts';

const SEPARATOR = '\0';
const MAX_SHARED_LABEL_SETS = 4096;
const MAX_SHARED_LABEL_CHARACTERS = 1024;

/** The values of an object's selectable fields: one string, unless a value holds the separator. */
export type FieldValues = string | readonly string[];

export const packFields = (values: readonly string[]): FieldValues =>
  values.some((value) => value.includes(SEPARATOR)) ? values : values.join(SEPARATOR);

export function fieldAt(fields: FieldValues, position: number): string {
  if (typeof fields !== 'string') return fields[position] as string;
  let start = 0;
  for (let passed = 0; passed < position; passed++) start = fields.indexOf(SEPARATOR, start) + 1;
  const end = fields.indexOf(SEPARATOR, start);
  return fields.slice(start, end < 0 ? fields.length : end);
}

const recentLabels = new Map<string, Labels>();

/** The pods of one workload, and the revisions of one object, have the same labels. The result must not be changed. */
export function sharedLabels(labels: Labels | undefined): Labels | undefined {
  if (!labels) return undefined;
  const key = JSON.stringify(labels);
  if (key.length > MAX_SHARED_LABEL_CHARACTERS) return labels;
  let shared = recentLabels.get(key);
  if (!shared) {
    if (recentLabels.size === MAX_SHARED_LABEL_SETS) recentLabels.clear();
    shared = Object.freeze({ ...labels });
    recentLabels.set(key, shared);
  }
  return shared;
}
