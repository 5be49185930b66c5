// A CRD's schema must be structural: the tree of properties and items gives every value its type, and allOf, anyOf,
// oneOf and not only constrain values.

import type { Caller } from '../../../base/caller.ts';
import { getMember, isEqual } from '../../../base/json.ts';
import {
  DEFINED_IN,
  IF_EMBEDDED,
  IF_INT_OR_STRING,
  INVALID_PATTERN,
  NO_TYPE_AT_ROOT,
  NO_TYPE_OF_FIELD,
  NO_TYPE_OF_ITEMS,
  NOT_AT_ROOT,
  NOT_NESTED,
  notStructural,
  ONLY_NAMES,
} from '../../../base/phrases/custom-resources.ts';
import { nextTurn, shouldYield } from '../../../base/runtime/scheduler.ts';
import { EvaluationError } from '../../../model/cel/errors.ts';
import { foreignClassIn } from '../../../model/cel/go-pattern.ts';
import { Budget, Meter } from '../../../model/cel/meter.ts';
import { compilePattern } from '../../../model/cel/regex.ts';
import { itemsOf, valuesOf } from '../../../model/custom-schema/node.ts';
import type { JSONSchemaProps } from '../../../model/schema/types/apiextensions-v1.ts';
import type { Field } from '../../../model/validation/field.ts';
import { branchesOf, everyNode, propertiesOf, type SchemaField } from './schema-children.ts';
import { expectWord } from './schema-keywords.ts';

const INT_OR_STRING = 'x-kubernetes-int-or-string';
const EMBEDDED = 'x-kubernetes-embedded-resource';
const OPEN = 'x-kubernetes-preserve-unknown-fields';

const STRUCTURE_KEYWORDS = [
  'type',
  'additionalProperties',
  'default',
  'title',
  'description',
  'nullable',
  OPEN,
  EMBEDDED,
  INT_OR_STRING,
  'x-kubernetes-list-map-keys',
  'x-kubernetes-list-type',
  'x-kubernetes-map-type',
  'x-kubernetes-validations',
] as const;

const RESOURCE_TYPES = { apiVersion: 'string', kind: 'string', metadata: 'object' };

/** The one use of types in a junctor that is allowed: how OpenAPI itself says "an integer or a string". */
function typedBranchesOf({ anyOf, allOf }: JSONSchemaProps): JSONSchemaProps[] {
  return [anyOf, allOf?.[0]?.anyOf].flatMap((branches = []) =>
    isEqual(branches, [{ type: 'integer' }, { type: 'string' }]) ? branches : [],
  );
}

function blankOf(keyword: string, value: unknown): string {
  if (['type', 'title', 'description'].includes(keyword) || Array.isArray(value)) return 'empty';
  return value === true && keyword !== 'additionalProperties' && keyword !== 'default' ? 'false' : 'undefined';
}

function checkJunctors(field: SchemaField): void {
  for (const branch of branchesOf(field)) {
    const allowed = typedBranchesOf(field.value);
    everyNode(branch, (node) => {
      if (allowed.includes(node.value)) return;
      for (const name of STRUCTURE_KEYWORDS) {
        if ((node.value[name] ?? false) !== false || (name === 'default' && node.value.default === false)) {
          node
            .at(name)
            .forbidden(`${notStructural(blankOf(name, node.value[name]))}: leave it out inside allOf, anyOf, oneOf and not`);
        }
      }
      if (node.value.properties?.metadata) node.at('properties').index('metadata').forbidden(NOT_NESTED);
    });
  }
}

/** What a junctor at the root constrains must be declared outside it too. */
function checkDeclared(declared: SchemaField, constraint: SchemaField): void {
  const why = `${DEFINED_IN} ${constraint.path}`;
  const [items, constrainedItems] = [itemsOf(declared.value), itemsOf(constraint.value)];
  for (const branch of branchesOf(constraint)) checkDeclared(declared, branch);
  if (constrainedItems && !items) declared.at('items').required(`${why}.items`);
  if (constrainedItems && items) checkDeclared(declared.child('items', items), constraint.child('items', constrainedItems));
  for (const [name, property] of propertiesOf(constraint)) {
    const schema = getMember(declared.value.properties, name);
    if (schema) checkDeclared(declared.at('properties').index(name, schema), property);
    else declared.at('properties').index(name).required(`${why}.properties[${name}]`);
  }
}

function checkResource(field: SchemaField, isRoot: boolean): void {
  if (field.value.additionalProperties !== undefined)
    field.at('additionalProperties').forbidden(isRoot ? NOT_AT_ROOT : 'must not be used in an embedded resource');
  for (const [name, type] of Object.entries(RESOURCE_TYPES)) {
    const property = field.at('properties').index(name, field.value.properties?.[name]);
    if (property.value && property.value.type !== type) property.at('type').invalid(`must be ${type}`);
  }
}

function checkRoot(root: SchemaField): void {
  if (root.value.type && root.value.type !== 'object') root.at('type').invalid('must be object at the root');
  for (const branch of branchesOf(root)) checkDeclared(root, branch);
  const { type: _type, default: _default, properties = {}, ...constraints } = root.value.properties?.metadata ?? {};
  const { name: _name, generateName: _prefix, ...otherProperties } = properties;
  if (Object.keys({ ...constraints, ...otherProperties }).length > 0) {
    root.at('properties').index('metadata').forbidden(ONLY_NAMES);
  }
}

/** `whyTyped` says what kind of place this is, for a missing type. */
function checkTree(field: SchemaField, whyTyped: string): void {
  const isRoot = whyTyped === NO_TYPE_AT_ROOT;
  const schema = field.value;
  if (schema[EMBEDDED]) expectWord(field.at('type'), 'object', IF_EMBEDDED);
  else if (!schema.type && !schema[INT_OR_STRING] && !schema[OPEN]) field.at('type').required(whyTyped);
  if (schema.type === 'array' && !schema.items) field.at('items').required('must be specified for an array');
  if (schema[EMBEDDED] && !schema[OPEN] && !schema.properties)
    field.at('properties').required(`must not be empty ${IF_EMBEDDED} without ${OPEN}`);
  for (const name of [OPEN, EMBEDDED] as const) {
    if (schema[INT_OR_STRING] && schema[name]) field.at(name).invalid(`must be false ${IF_INT_OR_STRING}`);
  }
  if (isRoot || schema[EMBEDDED]) checkResource(field, isRoot);
  checkJunctors(field);

  const [items, values] = [itemsOf(schema), valuesOf(schema)];
  if (items) checkTree(field.child('items', items), NO_TYPE_OF_ITEMS);
  if (values) checkTree(field.child('additionalProperties', values), NO_TYPE_OF_FIELD);
  for (const [, property] of propertiesOf(field)) checkTree(property, NO_TYPE_OF_FIELD);
}

function checkPattern(pattern: Field<string>): void {
  try {
    compilePattern(pattern.value, new Meter(new Budget()));
    const foreign = foreignClassIn(pattern.value);
    if (foreign) pattern.invalid(`${INVALID_PATTERN} ${foreign} is neither a category nor a script of Unicode`);
  } catch (error) {
    if (!(error instanceof EvaluationError)) throw error;
    pattern.invalid(`${INVALID_PATTERN} ${error.message}`);
  }
}

export async function checkStructure(root: SchemaField, caller?: Caller): Promise<void> {
  checkTree(root, NO_TYPE_AT_ROOT);
  checkRoot(root);
  const patterned: SchemaField[] = [];
  everyNode(root, (node) => node.value.pattern && patterned.push(node));
  for (const node of patterned) {
    if (shouldYield()) await nextTurn(caller);
    node.at('pattern').check(checkPattern);
  }
}
