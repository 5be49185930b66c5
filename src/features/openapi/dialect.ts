import type { JsonObject } from '../../base/json.ts';

export type Dialect = 'v2' | 'v3';

export const META = 'io.k8s.apimachinery.pkg.apis.meta.v1';

const REFERENCE_PREFIXES = { v2: '#/definitions/', v3: '#/components/schemas/' };

/** A schema that stands for a named one. OpenAPI 3 ignores what is beside a `$ref`, so there it moves into an `allOf`. */
export function referenceTo(name: string, dialect: Dialect, beside: JsonObject = {}): JsonObject {
  const reference = { $ref: REFERENCE_PREFIXES[dialect] + name };
  const isAlone = beside.description === undefined && beside.default === undefined;
  return dialect === 'v2' || isAlone ? { ...beside, ...reference } : { ...beside, allOf: [reference] };
}

export const capitalized = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);
