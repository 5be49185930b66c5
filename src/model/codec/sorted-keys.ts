import { compareText } from '../../base/json.ts';

/** A map's keys in the order in which Go writes them. */
export function sortedKeys(map: object): string[] {
  const keys = Object.keys(map);
  for (let index = 1; index < keys.length; index++) {
    if (compareText(keys[index - 1] as string, keys[index] as string) > 0) return keys.sort(compareText);
  }
  return keys;
}
