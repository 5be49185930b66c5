// A CRD's schema must be structural: the tree of properties and items gives every value its type, and allOf, anyOf,
// oneOf and not only constrain values.
import type { Caller } from '../../api/caller.ts';
import { getMember, isEqual } from '../../api/json.ts';
import { EvaluationError } from '../../cel/errors.ts';
import { Budget, Meter } from '../../cel/meter.ts';
import { compilePattern } from '../../cel/regex.ts';
import { itemsOf, valuesOf } from '../../extension/crd/schema/node.ts';
import { nextTurn, shouldYield } from '../../runtime/scheduler.ts';
import type { JSONSchemaProps } from '../../schema/types/apiextensions-v1.ts';
import type { Field } from '../../validation/field.ts';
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

function checkJunctors(field: SchemaField): void {
  for (const branch of branchesOf(field)) {
    const allowed = typedBranchesOf(field.value);
    everyNode(branch, (node) => {
      if (allowed.includes(node.value)) return;
      for (const name of STRUCTURE_KEYWORDS) {
        if ((node.value[name] ?? false) !== false || (name === 'default' && node.value.default === false)) {
          node.at(name).forbidden('must be left out inside allOf, anyOf, oneOf and not, to be structural');
        }
      }
      if (node.value.properties?.metadata) node.at('properties').index('metadata').forbidden('must not be constrained here');
    });
  }
}

/** What a junctor at the root constrains must be declared outside it too. */
function checkDeclared(declared: SchemaField, constraint: SchemaField): void {
  const why = `because ${constraint.path} constrains it`;
  const [items, constrainedItems] = [itemsOf(declared.value), itemsOf(constraint.value)];
  for (const branch of branchesOf(constraint)) checkDeclared(declared, branch);
  if (constrainedItems && !items) declared.at('items').required(why);
  if (constrainedItems && items) checkDeclared(declared.child('items', items), constraint.child('items', constrainedItems));
  for (const [name, property] of propertiesOf(constraint)) {
    const schema = getMember(declared.value.properties, name);
    if (schema) checkDeclared(declared.at('properties').index(name, schema), property);
    else declared.at('properties').index(name).required(why);
  }
}

function checkResource(field: SchemaField): void {
  if (field.value.additionalProperties !== undefined)
    field.at('additionalProperties').forbidden('must not be used for a whole resource');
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
    root.at('properties').index('metadata').forbidden('may only constrain name and generateName');
  }
}

function checkTree(field: SchemaField, isRoot: boolean): void {
  const schema = field.value;
  if (schema[EMBEDDED]) expectWord(field.at('type'), 'object', 'for an embedded resource');
  else if (!schema.type && !schema[INT_OR_STRING] && !schema[OPEN]) field.at('type').required('every value needs a type');
  if (schema.type === 'array' && !schema.items) field.at('items').required('an array needs a schema for its items');
  if (schema[EMBEDDED] && !schema[OPEN] && !schema.properties)
    field.at('properties').required(`must be given unless ${OPEN} is true`);
  for (const name of [OPEN, EMBEDDED] as const) {
    if (schema[INT_OR_STRING] && schema[name]) field.at(name).invalid(`must be false when ${INT_OR_STRING} is true`);
  }
  if (isRoot || schema[EMBEDDED]) checkResource(field);
  checkJunctors(field);

  const [items, values] = [itemsOf(schema), valuesOf(schema)];
  if (items) checkTree(field.child('items', items), false);
  if (values) checkTree(field.child('additionalProperties', values), false);
  for (const [, property] of propertiesOf(field)) checkTree(property, false);
}

function checkPattern(pattern: Field<string>): void {
  try {
    compilePattern(pattern.value, new Meter(new Budget()));
  } catch (error) {
    if (!(error instanceof EvaluationError)) throw error;
    pattern.invalid(`must be a regular expression in RE2 syntax, but ${error.message}`);
  }
}

export async function checkStructure(root: SchemaField, caller: Caller): Promise<void> {
  checkTree(root, true);
  checkRoot(root);
  const patterned: SchemaField[] = [];
  everyNode(root, (node) => node.value.pattern && patterned.push(node));
  for (const node of patterned) {
    if (shouldYield()) await nextTurn(caller);
    node.at('pattern').check(checkPattern);
  }
}
