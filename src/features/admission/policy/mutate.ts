// Runs every bound mutating policy that matches a request, each on what the one before it left.
import { ApiError } from '../../../base/errors.ts';
import type { JsonObject } from '../../../base/json.ts';
import { metrics } from '../../../base/metrics.ts';
import { nextTurn, shouldYield } from '../../../base/runtime/scheduler.ts';
import { type Bindings, Budget, EvaluationError } from '../../../model/cel/index.ts';
import type { ApiObject } from '../../../model/object.ts';
import type {
  MutatingAdmissionPolicyBinding as Binding,
  MutatingAdmissionPolicy as Policy,
} from '../../../model/schema/types/admissionregistration-v1.ts';
import type { AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import type { Resource } from '../../../rest/resource.ts';
import { bindingsFor, compileConditions, compileExpression, type Expression, evaluate } from '../expressions.ts';
import { refusal } from '../requests.ts';
import { type Review, reviewOf } from '../review.ts';
import { noteStep } from '../steps.ts';
import type { Admit } from '../when-configured.ts';
import { type BoundPolicy, boundPolicies, namespaceOf } from './bound.ts';
import { applyOperations, mergeConfiguration } from './mutations.ts';
import { PolicyError } from './parameters.ts';
import { MUTATING_BINDINGS, MUTATING_POLICIES } from './resources.ts';
import { Variables } from './variables.ts';

const SECONDS = [0.0000005, 0.001, 0.01, 0.1, 1];
const LABELS = ['error_type', 'policy', 'policy_binding'];

type Pair = BoundPolicy<Policy, Binding>;

interface Compiled {
  readonly variables: Variables;
  readonly conditions: ReturnType<typeof compileConditions>;
  readonly mutations: readonly { readonly expression: Expression; readonly apply: typeof mergeConfiguration }[];
}

/** One run of a policy: for one of its bindings, with one parameter. */
interface Run {
  readonly pair: Pair;
  readonly version: Resource;
  readonly params: JsonObject | null;
}

const compiledPolicies = new WeakMap<Policy, Compiled>();

function compilePolicy({ spec }: Policy): Compiled {
  const variables = new Variables();
  const setting = { hasParams: spec.paramKind !== undefined, variables: variables.type };
  for (const { name, expression } of spec.variables ?? [])
    variables.add(name, compileExpression(expression, { ...setting, use: 'variable' }));
  const mutations = (spec.mutations ?? []).map(({ jsonPatch, applyConfiguration }) =>
    jsonPatch
      ? { expression: compileExpression(jsonPatch.expression ?? '', { ...setting, use: 'patch' }), apply: applyOperations }
      : {
          expression: compileExpression(applyConfiguration?.expression ?? '', { ...setting, use: 'configuration' }),
          apply: mergeConfiguration,
        },
  );
  return { variables, conditions: compileConditions(spec.matchConditions ?? [], setting), mutations };
}

/** What went wrong with the policies of one request. The others still run, and the refusal names all. */
class Failures {
  readonly #causes: { message: string }[] = [];
  #reason: string | undefined;

  constructor(private readonly request: AdmissionRequest) {}

  add({ policy, binding }: Pair, why: string, reason = 'Invalid'): void {
    const [name = '', source] = [policy.metadata.name, binding.metadata.name];
    const isIgnored = policy.spec.failurePolicy === 'Ignore';
    noteStep(this.request, { by: 'policy', name, source, outcome: isIgnored ? 'failed open' : 'refused', message: why });
    if (isIgnored) return;
    this.#reason ??= reason;
    this.#causes.push({ message: `policy '${name}' with binding '${source}' denied request: ${why}` });
  }

  conclude(): void {
    const [first] = this.#causes;
    if (!first || !this.#reason) return;
    throw new ApiError(403, this.#reason, first.message, { ...refusal(this.request, '').details, causes: this.#causes });
  }
}

export function mutateByPolicies(core: Core): Admit {
  const bound = boundPolicies<Policy, Binding>(core, MUTATING_POLICIES, MUTATING_BINDINGS);
  const checks = core.use(metrics).counter('apiserver_mutating_admission_policy_check_total', 'Mutations that ran.', LABELS);
  const durations = core
    .use(metrics)
    .histogram('apiserver_mutating_admission_policy_check_duration_seconds', 'How long they took.', LABELS, SECONDS);
  /** The runs of the first round that asked for a second. */
  const repeatable = new WeakMap<AdmissionRequest, Set<string>>();

  async function runsFor(request: AdmissionRequest, failures: Failures): Promise<Run[]> {
    const runs: Run[] = [];
    for (const pair of bound()) {
      const version = pair.match(request);
      if (!version) continue;
      try {
        if (version instanceof Error) throw new PolicyError(version.message);
        for (const params of await pair.parameters(request)) runs.push({ pair, version, params });
      } catch (error) {
        if (!(error instanceof PolicyError)) throw error;
        failures.add(pair, `failed to configure binding: ${error.message}`, 'Forbidden');
      }
    }
    return runs;
  }

  /** Gives whether the policy's conditions held. */
  async function mutate(request: AdmissionRequest, { pair, version, params }: Run, failures: Failures): Promise<boolean> {
    const { policy, binding } = pair;
    const { variables, conditions, mutations } = compiledPolicies.get(policy) ?? compilePolicy(policy);
    compiledPolicies.set(policy, { variables, conditions, mutations });
    const bind = (review: Review, budget: Budget, namespaceObject: Bindings[string]): Bindings =>
      variables.bind({ ...bindingsFor(core, request, review), params, namespaceObject }, budget);

    // Match conditions do not get to see the namespace.
    const applies = await conditions(bind(await reviewOf(request, version), new Budget(), null));
    if (applies instanceof EvaluationError) failures.add(pair, applies.message);
    if (applies !== true) return false;

    const [name = '', source = ''] = [policy.metadata.name, binding.metadata.name];
    for (const { expression, apply } of mutations) {
      if (shouldYield()) await nextTurn(request.caller);
      const [review, budget, before] = [await reviewOf(request, version), new Budget(), request.object];
      if (!review.object) break;
      const startedAt = performance.now();
      let errorType = 'no_error';
      try {
        const result = await evaluate(expression, bind(review, budget, namespaceOf(core, request)), budget);
        if (result instanceof EvaluationError) throw new PolicyError(result.message);
        request.object = await apply({ request, version, type: review.type, object: review.object }, result);
        request.reinvocation ??= 'wanted';
        noteStep(request, { by: 'policy', name, source, outcome: 'passed' }, before);
      } catch (error) {
        if (!(error instanceof PolicyError)) throw error;
        errorType = budget.isSpent ? 'out_of_budget' : 'invalid_error';
        failures.add(pair, error.message);
      }
      checks.with(errorType, name, source).add();
      durations.with(errorType, name, source).observe((performance.now() - startedAt) / 1000);
    }
    return true;
  }

  async function mutateAll(request: AdmissionRequest, due: ReadonlySet<string> | undefined): Promise<void> {
    const failures = new Failures(request);
    const again = new Set<string>();
    repeatable.set(request, again);
    for (const run of await runsFor(request, failures)) {
      const { namespace, name } = (run.params as ApiObject | null)?.metadata ?? {};
      const key = [run.pair.binding.metadata.name, namespace, name].join('/');
      if (due && !due.has(key)) continue;
      if ((await mutate(request, run, failures)) && run.pair.policy.spec.reinvocationPolicy === 'IfNeeded') again.add(key);
    }
    failures.conclude();
  }

  return (request) => {
    if (request.reinvocation === 'running') {
      const due = repeatable.get(request);
      return due?.size ? mutateAll(request, due) : undefined;
    }
    return bound().some((pair) => pair.match(request)) ? mutateAll(request, undefined) : undefined;
  };
}
