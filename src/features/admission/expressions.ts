// CEL in match conditions and policies: what an expression can see, and how it is compiled. Loaded only when one is met.

import { accessTo, accessToPath, type Decision } from '../../access/authz/attributes.ts';
import { authorizer } from '../../access/authz/index.ts';
import { parseSelectors } from '../../access/authz/selectors.ts';
import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import {
  type Bindings,
  BOOL,
  Budget,
  CompileError,
  compile,
  DYN,
  describeType,
  EvaluationError,
  INT,
  listOf,
  mapOf,
  type Outcome,
  objectOf,
  type Program,
  STRING,
  type Type,
} from '../../model/cel/index.ts';
import {
  type AccessAnswer,
  type AccessQuestion,
  AUTHORIZER,
  authorizerBindings,
  RESOURCE_CHECK,
} from '../../model/cel/libraries/authorizer.ts';
import { patchOverloads } from '../../model/cel/libraries/patches.ts';
import { TIMESTAMP } from '../../model/cel/types.ts';
import type { MaybePromise } from '../../model/object.ts';
import type { MatchCondition } from '../../model/schema/types/admissionregistration-v1.ts';
import type { AdmissionRequest } from '../../rest/admission.ts';
import type { Core } from '../../rest/core.ts';
import type { Review } from './review.ts';

const CONDITIONS_COST_LIMIT = 2_500_000;

const texts = (...names: string[]): Record<string, Type> => Object.fromEntries(names.map((name) => [name, STRING]));
const KIND = objectOf('kubernetes.GroupVersionKind', texts('group', 'version', 'kind'));
const RESOURCE = objectOf('kubernetes.GroupVersionResource', texts('group', 'version', 'resource'));
/** Kubernetes declares these as timestamps, but leaves them as text. */
const TIME: Type = { ...TIMESTAMP, read: String };

const REQUEST = objectOf('kubernetes.AdmissionRequest', {
  ...texts('subResource', 'requestSubResource', 'name', 'namespace', 'operation'),
  kind: KIND,
  resource: RESOURCE,
  requestKind: KIND,
  requestResource: RESOURCE,
  userInfo: objectOf('kubernetes.UserInfo', {
    ...texts('username', 'uid'),
    groups: listOf(STRING),
    extra: mapOf(STRING, listOf(STRING)),
  }),
  dryRun: BOOL,
  options: DYN,
});

const NAMESPACE = objectOf('kubernetes.Namespace', {
  metadata: objectOf('kubernetes.NamespaceMetadata', {
    ...texts('name', 'generateName', 'namespace', 'UID', 'resourceVersion'),
    labels: mapOf(STRING, STRING),
    annotations: mapOf(STRING, STRING),
    creationTimestamp: TIME,
    deletionTimestamp: TIME,
    deletionGracePeriodSeconds: INT,
    generation: INT,
    finalizers: listOf(STRING),
  }),
  spec: objectOf('kubernetes.NamespaceSpec', { finalizers: listOf(STRING) }),
  status: objectOf('kubernetes.NamespaceStatus', {
    phase: STRING,
    conditions: listOf(
      objectOf('kubernetes.NamespaceCondition', { ...texts('status', 'type', 'message', 'reason'), lastTransitionTime: TIME }),
    ),
  }),
});

/** What the expression is for, and the types that it may give. */
const RESULTS = {
  test: ['bool'],
  message: ['string'],
  annotation: ['string', 'null_type'],
  variable: undefined,
  configuration: ['Object'],
  patch: ['list(JSONPatch)'],
};

export interface Setting {
  readonly use: keyof typeof RESULTS;
  readonly hasParams?: boolean;
  /** The type of `variables`, in a policy. */
  readonly variables?: Type;
  /** The release whose libraries it may use; all of them when left out. */
  readonly minor?: number | undefined;
}

export interface Expression {
  readonly source: string;
  readonly program: Program | CompileError;
}

export function compileExpression(source: string, { use, hasParams, variables, minor }: Setting): Expression {
  const declared = {
    object: DYN,
    oldObject: DYN,
    request: REQUEST,
    namespaceObject: NAMESPACE,
    ...(hasParams && { params: DYN }),
    ...(variables && { variables }),
    ...(use !== 'message' && { authorizer: AUTHORIZER, 'authorizer.requestResource': RESOURCE_CHECK }),
  };
  try {
    const extras = use === 'configuration' || use === 'patch' ? patchOverloads : undefined;
    const program = compile(source, { variables: declared, extras, minor });
    const wanted = RESULTS[use];
    if (!wanted || wanted.includes(describeType(program.type))) return { source, program };
    return {
      source,
      program: new CompileError(`it must evaluate to ${wanted.join(' or ')}, not ${describeType(program.type)}`, 0),
    };
  } catch (error) {
    if (error instanceof CompileError) return { source, program: error };
    throw error;
  }
}

/** An error names the expression. */
export async function evaluate({ source, program }: Expression, bindings: Bindings, budget: Budget): Promise<Outcome> {
  if (program instanceof CompileError) return new EvaluationError(`compilation error: ${program.message}`);
  if (budget.isSpent) return new EvaluationError('the cost budget has run out, so no further expressions are run');
  if (budget.hasWorkedLong() && shouldYield()) await nextTurn();
  const outcome = await program.evaluateAsync(bindings, budget);
  return outcome instanceof EvaluationError
    ? new EvaluationError(`expression '${source}' resulted in error: ${outcome.message}`)
    : outcome;
}

function ask(core: Core, question: AccessQuestion): MaybePromise<AccessAnswer> {
  const { user, verb = '', path, resource = '', fieldSelector, labelSelector, ...target } = question;
  const access = path
    ? accessToPath(user, verb, path)
    : accessTo(user, { ...target, verb, resource, version: '*', ...parseSelectors(fieldSelector, labelSelector) });
  const answer = ({ verdict, reason, error }: Decision): AccessAnswer => ({ isAllowed: verdict === 'allow', reason, error });
  const decision = core.use(authorizer).authorize(access);
  return decision instanceof Promise ? decision.then(answer) : answer(decision);
}

export function bindingsFor(core: Core, admission: AdmissionRequest, { request, object, oldObject }: Review): Bindings {
  const { caller, resource, subresource, namespace, name } = admission;
  const asked = { user: caller.user, group: resource.group, resource: resource.resource, subresource, namespace, name };
  return { request, object, oldObject, ...authorizerBindings(asked, (question) => ask(core, question)) };
}

/** Gives whether all conditions hold. An error counts only when none is false. */
export function compileConditions(
  conditions: readonly MatchCondition[],
  setting: Omit<Setting, 'use'> = {},
): (bindings: Bindings) => Promise<boolean | EvaluationError> {
  const expressions = conditions.map(({ expression }) => compileExpression(expression, { ...setting, use: 'test' }));
  return async (bindings) => {
    const budget = new Budget(CONDITIONS_COST_LIMIT);
    let failure: EvaluationError | undefined;
    for (const expression of expressions) {
      const outcome = await evaluate(expression, bindings, budget);
      if (outcome === false) return false;
      if (outcome instanceof EvaluationError) failure ??= outcome;
    }
    return failure ?? true;
  };
}
