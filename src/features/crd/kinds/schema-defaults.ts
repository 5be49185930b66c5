// A default must be a value that its own schema would keep and accept.

import type { Caller } from '../../../base/caller.ts';
import { isEqual, type Json, type JsonObject } from '../../../base/json.ts';
import { describeProblems, type Problem } from '../../../base/problems.ts';
import { nextTurn, shouldYield } from '../../../base/runtime/scheduler.ts';
import { checkEmbeddedResource } from '../../../model/custom-schema/embedded.ts';
import { compileNode, RESOURCE_FIELDS, type SchemaNode } from '../../../model/custom-schema/node.ts';
import { MalformedResource, normalize } from '../../../model/custom-schema/normalize.ts';
import { validateValue } from '../../../model/custom-schema/validate.ts';
import { compileVisitor } from '../../../model/custom-schema/visit.ts';
import { Field } from '../../../model/validation/field.ts';
import type { Tolerates } from './flaws.ts';
import type { SchemaField } from './schema-children.ts';

/** Puts a value where it would be in a resource, for a node inside that resource's apiVersion, kind or metadata. */
type Placement = (value: Json) => JsonObject;

const ANY_RESOURCE = compileNode({ 'x-kubernetes-preserve-unknown-fields': true }, true);

function checkResources(node: SchemaNode, field: Field<Json>): void {
  const visit = compileVisitor(node, (below) => (below.isResource ? checkEmbeddedResource : undefined));
  try {
    visit?.(field.with(normalize(node, field.value, { addsDefaults: false })));
  } catch (error) {
    if (!(error instanceof MalformedResource)) throw error;
    field.child(error.field).invalid(error.message);
  }
}

function checkInMetadata(field: Field<Json>, place: Placement): void {
  const problems: Problem[] = [];
  checkResources(ANY_RESOURCE, new Field({ apiVersion: 'v1', kind: 'Any', ...place(field.value) }, { ...field.scope, problems }));
  if (problems.length > 0) field.invalid(`must give valid metadata: ${describeProblems(problems)}`);
}

/** Unknown fields of metadata are let through: a later release may know them. */
function checkPruning(node: SchemaNode, field: Field<Json>, tolerates: Tolerates): void {
  const unknown: string[] = [];
  const pruned = normalize(node, field.value, {
    addsDefaults: false,
    isLenient: true,
    report: (problem) => unknown.push(problem),
  });
  const strays = isEqual(pruned, field.value) ? [] : unknown.filter((problem) => !/[".]metadata\./.test(problem));
  if (strays.length > 0 && !tolerates('unpruned default')) field.invalid(`must not have unknown fields: ${strays.join(', ')}`);
}

function checkDefault(node: SchemaNode, field: Field<Json>, place: Placement | undefined, tolerates: Tolerates): void {
  const { problems } = field.scope;
  const canHoldFields = typeof field.value === 'object';
  if (!place && canHoldFields) checkPruning(node, field, tolerates);
  const known = problems.length;
  if (place) checkInMetadata(field, place);
  else if (canHoldFields) checkResources(node, field);
  if (problems.length > known) return;
  for (const problem of validateValue(node, field.value, undefined, field.path, field.scope.features)) {
    // The real server holds a default to this only once an object gets it.
    if (problem.explanation?.includes('must be of type integer,string')) continue;
    field.absolute(problem.field).report(problem.reason, problem.explanation, problem.value);
  }
}

type Default = [node: SchemaNode, field: Field<Json>, place: Placement | undefined];

/** Like kube-apiserver, this does not look below additionalProperties. */
function findDefaults(node: SchemaNode, field: Field<unknown>, place: Placement | undefined, found: Default[]): Default[] {
  if (node.default !== undefined) found.push([node, field.child('default', node.default), place]);
  if (node.items) findDefaults(node.items, field.child('items'), place && ((value) => place([value])), found);
  for (const [name, property] of node.properties) {
    const outer = node.isResource && RESOURCE_FIELDS.includes(name) ? (value: Json) => value as JsonObject : place;
    findDefaults(property, field.child('properties').index(name), outer && ((value) => outer({ [name]: value })), found);
  }
  return found;
}

export async function checkDefaults(root: SchemaField, tolerates: Tolerates, caller: Caller): Promise<void> {
  for (const found of findDefaults(compileNode(root.value, true), root, undefined, [])) {
    if (shouldYield()) await nextTurn(caller);
    checkDefault(...found, tolerates);
  }
}
