// What ConfigMaps and Secrets share: named values, a limit on their size, and a switch that freezes them.

import { isEqual } from '../../base/json.ts';
import { IMMUTABLE } from '../../base/phrases/fields.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { configKey, isConfigKey } from '../../model/validation/names.ts';

type Data = Readonly<Record<string, string>>;

export const MAX_DATA_BYTES = 1024 * 1024;

export const dataKeys: Rule<Data> = (data) => {
  for (const key in data.value) if (!isConfigKey(key)) configKey(data.index(key, key));
};

export const countKeys = (data: Data | undefined): number => Object.keys(data ?? {}).length;

export function sizeOfValues(data: Data | undefined, encoding: 'utf8' | 'base64'): number {
  let bytes = 0;
  for (const key in data) bytes += Buffer.byteLength(data[key] ?? '', encoding);
  return bytes;
}

export function checkFrozen<T extends { immutable?: boolean }>(object: Field<T>, old: T, ...members: (keyof T & string)[]): void {
  if (!old.immutable) return;
  for (const name of ['immutable', ...members] as const) {
    if (!isEqual(object.value[name], old[name])) object.child(name).forbidden(`${IMMUTABLE} when \`immutable\` is set`);
  }
}
