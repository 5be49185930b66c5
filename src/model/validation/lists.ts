// Rules for lists, beyond the basic combinators.
import type { Rule } from './field.ts';

/** "Too many" past `max` items, whose contents are then not looked at; the rules for a shorter list. */
export function listOf<T>(max: number, ...rules: Rule<readonly T[]>[]): Rule<readonly T[]> {
  return (list) => (list.value.length > max ? list.tooMany(list.value.length, max) : list.check(...rules));
}

/** "Duplicate value" at `path[index].name` for a member seen before, even a blank one. */
export function distinctBy<K extends string>(name: K): Rule<readonly { [P in K]?: unknown }[]> {
  return (list) => {
    const seen = new Set<unknown>();
    for (const item of list.items()) {
      const value = item.value[name];
      if (seen.has(value)) item.child(name, value).duplicate();
      seen.add(value);
    }
  };
}

/** "Duplicate value" at `path[index]`, or at `path[index].name`, for an item whose key was seen before. */
export function distinct<T>(keyOf: (item: T) => unknown, name?: string): Rule<readonly T[]> {
  return (list) => {
    const seen = new Set<unknown>();
    list.value.forEach((item, position) => {
      const key = keyOf(item);
      if (seen.has(key)) (name ? list.index(position).child(name, key) : list.index(position, item)).duplicate();
      seen.add(key);
    });
  };
}
