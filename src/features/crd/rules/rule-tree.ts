// The parts of a schema that lead to rules.

import { itemsOf, valuesOf } from '../../../model/custom-schema/node.ts';
import type { ValidationRule } from '../../../model/schema/types/apiextensions-v1.ts';
import type { Props } from './schema-types.ts';

export interface RuleNode {
  readonly schema: Props;
  readonly isRoot: boolean;
  readonly rules: readonly ValidationRule[];
  readonly properties: readonly (readonly [string, RuleNode])[];
  readonly items: RuleNode | undefined;
  readonly values: RuleNode | undefined;
}

/** Nothing when the schema has no rule anywhere. */
export function ruleTreeOf(schema: Props | undefined, isRoot = false): RuleNode | undefined {
  if (!schema) return undefined;
  const properties: [string, RuleNode][] = [];
  for (const name in schema.properties) {
    const child = ruleTreeOf(schema.properties[name]);
    if (child) properties.push([name, child]);
  }
  const rules = schema['x-kubernetes-validations'] ?? [];
  const items = ruleTreeOf(itemsOf(schema));
  const values = ruleTreeOf(valuesOf(schema));
  return rules.length > 0 || properties.length > 0 || items || values
    ? { schema, isRoot, rules, properties, items, values }
    : undefined;
}
