// The checks of one version's schema. Each stage runs only on a schema that has passed those before it.

import type { Caller } from '../../../base/caller.ts';
import type { JsonObject } from '../../../base/json.ts';
import { nextTurn, shouldYield } from '../../../base/runtime/scheduler.ts';
import { formatTest } from '../../../model/custom-schema/formats.ts';
import { nameFormatTest } from '../../../model/custom-schema/later-formats.ts';
import { itemsOf } from '../../../model/custom-schema/node.ts';
import type { JSONSchemaProps } from '../../../model/schema/types/apiextensions-v1.ts';
import type { Tolerates } from './flaws.ts';
import { everyNode, type SchemaField } from './schema-children.ts';
import { checkDefaults } from './schema-defaults.ts';
import { checkKeywords } from './schema-keywords.ts';
import { checkStructure } from './schema-structure.ts';

/** With a status subresource, `status` is validated alone, so the root may not tie it to other fields. */
const ROOT_KEYWORDS_WITH_STATUS = new Set(
  `description type format title maximum exclusiveMaximum minimum exclusiveMinimum maxLength minLength pattern maxItems minItems
  uniqueItems multipleOf required items properties externalDocs example x-kubernetes-preserve-unknown-fields
  x-kubernetes-validations`.split(/\s+/),
);

const UNREADABLE = ['id', '$ref', 'additionalItems', 'patternProperties', 'definitions', 'dependencies'] as const;

interface SchemaContext {
  readonly caller: Caller;
  readonly hasStatus: boolean;
  /** The schemas that the definition had before this write. */
  readonly previous: readonly JSONSchemaProps[];
  /** Whether this very schema is stored already. */
  readonly isStored: boolean;
  readonly tolerates: Tolerates;
}

export function survey(root: SchemaField): { isReadable: boolean; namesDialect: boolean; hasRules: boolean } {
  const found = { isReadable: true, namesDialect: false, hasRules: false };
  everyNode(root, ({ value }) => {
    const isUnreadable = UNREADABLE.some((name) => value[name] !== undefined) || Array.isArray(value.items);
    if (isUnreadable || value['x-kubernetes-preserve-unknown-fields'] === false) found.isReadable = false;
    if (value.$schema) found.namesDialect = true;
    if (value['x-kubernetes-validations']) found.hasRules = true;
  });
  return found;
}

async function passesStructure(root: SchemaField, tolerates: Tolerates, caller: Caller): Promise<boolean> {
  const { problems } = root.scope;
  const before = problems.length;
  if (shouldYield()) await nextTurn(caller);
  await checkStructure(root, caller);
  if (problems.length === before) return true;
  if (tolerates('not structural')) problems.length = before;
  return false;
}

export async function checkSchema(
  root: SchemaField,
  { hasStatus, previous, isStored, tolerates, caller }: SchemaContext,
): Promise<void> {
  const { problems } = root.scope;
  const atStart = problems.length;
  const stray = hasStatus && Object.keys(root.value).find((name) => !ROOT_KEYWORDS_WITH_STATUS.has(name));
  if (stray) root.with(stray).invalid('this keyword cannot be used at the root of a schema that has the status subresource');
  if (root.value.nullable) root.at('nullable').forbidden('the root cannot be nullable');
  checkKeywords(root, tolerates);

  const { isReadable, namesDialect, hasRules } = survey(root);
  if (namesDialect && problems.length === atStart) root.with('').invalid('$schema is not supported');
  const isStructural = isReadable && !namesDialect && (await passesStructure(root, tolerates, caller));
  const beforeDefaults = problems.length;
  if (isStructural) await checkDefaults(root, tolerates, caller);
  if (!hasRules) return;
  const { checkRules } = await import('../rules/index.ts');
  const options = {
    previous: previous as JsonObject[],
    caller,
    isStored,
    extent: !isStructural ? ('forms' as const) : problems.length > beforeDefaults ? ('defaults' as const) : undefined,
    minor: root.scope.features.minCompatibility,
    boundsNames: root.scope.features.has('boundedNameCosts'),
    flawed: problems.slice(atStart).map(({ field }) => field),
  };
  for (const problem of await checkRules(root.value as JsonObject, root.path, options)) problems.push(problem);
}

/** Whether some node of the schema has a keyword for which the test holds. */
export function usesKeyword(root: SchemaField, test: (keyword: string) => boolean): boolean {
  let isUsed = false;
  everyNode(root, ({ value }) => {
    isUsed ||= Object.keys(value).some(test);
  });
  return isUsed;
}

/** What is accepted in a schema, but will not do what its author expects. */
export function schemaWarnings(root: SchemaField): Set<string> {
  const { features } = root.scope;
  const warnings = new Set<string>();
  everyNode(root, ({ value }) => {
    const { type, format } = value;
    if (type === 'string' && format && !formatTest(format) && !nameFormatTest(format, features))
      warnings.add(`unrecognized format ${JSON.stringify(format)}`);
    const item = value['x-kubernetes-list-type'] === 'set' && features.has('setsOfScalarsAdvised') && itemsOf(value)?.type;
    if (item === 'object' || item === 'array')
      warnings.add(`x-kubernetes-list-type: set: server-side apply and rules cannot tell items of type "${item}" apart`);
  });
  return warnings;
}
