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
  const rows = new Map(Object.entries(table).map(([name, rule], rank) => [name, { name, rule: rule as Rule<unknown>, rank }]));
  return (field) => {
    // An object has few members and a table many, so the members are looked up, not the alternatives.
    const object = field.value as Record<string, unknown>;
    const present = [];
    for (const name in object) {
      const row = rows.get(name);
      if (row && object[name] !== undefined) present.push(row);
    }
    if (present.length === 0) field.required(`must specify a ${noun}`);
    if (present.length > 1) present.sort((left, right) => left.rank - right.rank);
    present.forEach(({ name, rule }, position) => {
      if (position > 0) field.child(spellings[name]?.whenSurplus ?? name).forbidden(`may not specify more than 1 ${noun}`);
      else rule(field.child(spellings[name]?.whenChosen ?? name, object[name]));
    });
  };
}
