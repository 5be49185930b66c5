// The formats that only later releases check. Earlier ones accept them in a schema, and let every value pass.
import type { Json } from '../../base/json.ts';
import type { Features } from '../release/features.ts';
import type { JSONSchemaProps } from '../schema/types/apiextensions-v1.ts';
import { isDnsLabel, isDnsSubdomain } from '../validation/names.ts';

const MAX_FLOAT = 3.4028235677973362e38;
const NAME_FORMATS = new Map([
  ['k8sshortname', isDnsLabel],
  ['k8slongname', isDnsSubdomain],
]);

export const nameFormatTest = (format: string, features: Features): ((text: string) => boolean) | undefined =>
  features.has('nameFormats') ? NAME_FORMATS.get(format.replaceAll('-', '')) : undefined;

/** An int64 or a double that is too large is not read as a number of its type at all. */
export function isOutOfRange({ type, format }: JSONSchemaProps, value: Json, features: Features): boolean {
  if ((typeof value !== 'number' && typeof value !== 'bigint') || !features.has('numberFormats')) return false;
  if (type === 'integer') return format === 'int32' && (value < -(2 ** 31) || value >= 2 ** 31);
  return type === 'number' && format === 'float' && Math.abs(Number(value)) > MAX_FLOAT;
}
