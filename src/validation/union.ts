// An object that holds exactly one of several alternatives, such as the source of a volume.
import type { Rule } from './field.ts';

type Alternatives<T> = { [K in keyof T]?: Rule<NonNullable<T[K]>> };

/** Where the real server reports an alternative under a name that is not its own. */
export interface Spelling {
  readonly whenChosen?: string;
  readonly whenSurplus?: string;
}

/** Checks the first alternative that is present, in the table's order, and forbids the others. */
export function exactlyOne<T>(noun: string, table: Alternatives<T>, spellings: Record<string, Spelling> = {}): Rule<T> {
  const rows = Object.entries(table) as [string, Rule<unknown>][];
  return (field) => {
    let isChosen = false;
    for (const [name, rule] of rows) {
      const value = (field.value as Record<string, unknown>)[name];
      if (value === undefined) continue;
      if (isChosen) field.child(spellings[name]?.whenSurplus ?? name).forbidden(`may not specify more than 1 ${noun}`);
      else rule(field.child(spellings[name]?.whenChosen ?? name, value));
      isChosen = true;
    }
    if (!isChosen) field.required(`must specify a ${noun}`);
  };
}
