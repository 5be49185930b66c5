// The CEL conditions that choose which requests go to an authorization webhook.
import type { JsonObject } from '../../../base/json.ts';
import { compile, EvaluationError, listOf, mapOf, objectOf, STRING } from '../../../model/cel/index.ts';
import type { SubjectAccessReviewSpec } from '../../../model/schema/types/authorization-v1.ts';

const TARGET = ['namespace', 'verb', 'group', 'version', 'resource', 'subresource', 'name'];

const requirement = objectOf('kubernetes.SelectorRequirement', { key: STRING, operator: STRING, values: listOf(STRING) });
const selector = objectOf('kubernetes.SelectorAttributes', { rawSelector: STRING, requirements: listOf(requirement) });

const REQUEST = objectOf('kubernetes.SubjectAccessReviewSpec', {
  resourceAttributes: objectOf('kubernetes.ResourceAttributes', {
    ...Object.fromEntries(TARGET.map((name) => [name, STRING])),
    fieldSelector: selector,
    labelSelector: selector,
  }),
  nonResourceAttributes: objectOf('kubernetes.NonResourceAttributes', { path: STRING, verb: STRING }),
  user: STRING,
  uid: STRING,
  groups: listOf(STRING),
  extra: mapOf(STRING, listOf(STRING)),
});

/** A condition sees the empty members too, which the review leaves out. */
function requestOf({
  resourceAttributes,
  nonResourceAttributes,
  user = '',
  uid = '',
  groups = [],
  extra = {},
}: SubjectAccessReviewSpec): JsonObject {
  const target = resourceAttributes
    ? { resourceAttributes: { ...Object.fromEntries(TARGET.map((name) => [name, ''])), ...resourceAttributes } }
    : { nonResourceAttributes: { path: '', verb: '', ...nonResourceAttributes } };
  return { ...target, user, uid, groups, extra };
}

/** One false condition settles it, even when another cannot be evaluated. */
export function compileMatchConditions(sources: readonly string[]): (spec: SubjectAccessReviewSpec) => boolean {
  const programs = sources.map((source) => {
    const program = compile(source, { variables: { request: REQUEST } });
    if (program.type.name !== 'bool') throw new Error(`the match condition ${JSON.stringify(source)} must give a bool`);
    return program;
  });
  return (spec) => {
    const request = requestOf(spec);
    const outcomes = programs.map((program) => program.evaluate({ request }));
    if (outcomes.includes(false)) return false;
    const failure = outcomes.find((outcome) => outcome instanceof EvaluationError);
    if (failure) throw new Error(`a match condition failed: ${failure.message}`);
    return true;
  };
}
