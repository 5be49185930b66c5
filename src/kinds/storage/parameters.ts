// What the storage kinds pass to a driver.

import { isEqual } from '../../base/json.ts';
import { fixedInClass } from '../../base/phrases/fields.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { qualifiedName } from '../../model/validation/names.ts';
import { required } from '../../model/validation/rules.ts';

type TextMap = Readonly<Record<string, string>>;

const MAX_PARAMETERS = 512;
const MAX_BYTES = 256 * 1024;

export const provisionerName: Rule<string> = required((name) => qualifiedName(name.with(name.value.toLowerCase())));

export const fitsSizeLimit: Rule<TextMap> = (map) => {
  const bytes = Object.entries(map.value).reduce(
    (sum, [key, value]) => sum + Buffer.byteLength(key) + Buffer.byteLength(value),
    0,
  );
  if (bytes > MAX_BYTES) map.tooLong(MAX_BYTES);
};

export const parameters: Rule<TextMap> = (map) => {
  if (Object.keys(map.value).length > MAX_PARAMETERS)
    return map.report('FieldValueTooLong', `may have at most ${MAX_PARAMETERS} entries`);
  if (Object.hasOwn(map.value, '')) map.with('').invalid('a key may not be empty');
  fitsSizeLimit(map);
};

/** "Forbidden" for each named member that an update changes. */
export function forbidChanges<T>(object: Field<T>, old: T, ...names: (keyof T & string)[]): void {
  for (const name of names) if (!isEqual(object.value[name], old[name])) object.child(name).forbidden(fixedInClass(name));
}
