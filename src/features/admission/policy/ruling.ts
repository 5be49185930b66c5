// What the policies' findings come to for one request: warnings, audit annotations, and perhaps a refusal.

import { WITHHELD } from '../../../base/confidential.ts';
import { ApiError } from '../../../base/errors.ts';
import type { Outcome } from '../../../base/trail.ts';
import type {
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
} from '../../../model/schema/types/admissionregistration-v1.ts';
import type { AdmissionRequest } from '../../../rest/admission.ts';
import { refusal } from '../requests.ts';
import { noteStep } from '../steps.ts';
import type { Failure, Findings } from './judge.ts';

const STATUS_CODES: Readonly<Record<string, number>> = {
  Unauthorized: 401,
  Forbidden: 403,
  RequestEntityTooLarge: 413,
  Invalid: 422,
};

const OUTCOMES: Readonly<Record<string, Outcome>> = { Deny: 'refused', Warn: 'warned', Audit: 'audited' };

export interface Pair {
  readonly policy: ValidatingAdmissionPolicy;
  readonly binding: ValidatingAdmissionPolicyBinding;
}

/** One refusal or warning of a policy. */
export interface Objection extends Pair {
  readonly isRefusal: boolean;
  readonly message: string;
  /** Left out when the policy could not get as far as its validations. */
  readonly failure?: Failure;
}

declare module '../../../base/caller.ts' {
  interface Caller {
    /** Takes every objection, in place of the warnings and the first refusal. */
    onObjection?(objection: Objection): void;
  }
}

export const describe = ({ policy, binding }: Pair): string =>
  `ValidatingAdmissionPolicy '${policy.metadata.name}' with binding '${binding.metadata.name}'`;

export class Ruling {
  #refusal: ApiError | undefined;
  readonly #audited: object[] = [];
  readonly #annotations = new Map<string, Set<string>>();

  constructor(private readonly request: AdmissionRequest) {}

  /** The policy could not do its work. Unless that is to be ignored, it refuses whatever the binding's actions are. */
  addError(pair: Pair, message: string): void {
    const isIgnored = pair.policy.spec.failurePolicy === 'Ignore';
    this.#note(pair, isIgnored ? 'failed open' : 'refused', message);
    if (isIgnored) return;
    const { caller } = this.request;
    if (caller.onObjection) caller.onObjection({ policy: pair.policy, binding: pair.binding, isRefusal: true, message });
    else this.#deny(pair, message);
  }

  /** Gives the actions that were taken, once for each failure. */
  add(pair: Pair, { failures, annotations, annotationErrors }: Findings): { action: string; isError: boolean }[] {
    const { metadata, spec } = pair.policy;
    const taken = failures.flatMap((failure) => {
      const actions =
        failure.isError && spec.failurePolicy === 'Ignore' ? ['Allow'] : (pair.binding.spec.validationActions ?? []);
      for (const action of actions) this.#act(action, pair, failure);
      return actions.map((action) => ({ action, isError: failure.isError }));
    });
    if (failures.length === 0) this.#note(pair, 'passed');
    for (const message of annotationErrors) this.addError(pair, message);
    for (const [key, value] of annotations) {
      const name = `${metadata.name}/${key}`;
      this.#annotations.set(name, (this.#annotations.get(name) ?? new Set<string>()).add(value));
    }
    return taken;
  }

  /** Throws the first refusal. */
  conclude(): void {
    const { caller } = this.request;
    for (const [key, values] of this.#annotations) caller.annotate(key, [...values].join(', '));
    if (this.#audited.length > 0)
      caller.annotate('validation.policy.admission.k8s.io/validation_failure', JSON.stringify(this.#audited));
    if (this.#refusal) throw this.#refusal;
  }

  #act(action: string, pair: Pair, failure: Failure): void {
    const { message, reason, index, isError } = failure;
    const { caller } = this.request;
    const { policy, binding } = pair;
    this.#note(pair, OUTCOMES[action] ?? 'failed open', message);
    if (caller.onObjection && (action === 'Deny' || action === 'Warn'))
      caller.onObjection({ policy, binding, isRefusal: action === 'Deny', message, failure });
    else if (action === 'Deny') this.#deny(pair, message, reason);
    else if (action === 'Warn') caller.warn(`Validation failed for ${describe(pair)}: ${message}`);
    if (action !== 'Audit') return;
    const { validationActions } = binding.spec;
    const { isConfidential, isBodyAudited } = caller;
    this.#audited.push({
      // An error of evaluation may quote the value that it failed on.
      message: isError && isConfidential && !isBodyAudited ? `the expression failed; ${WITHHELD}` : message,
      policy: policy.metadata.name,
      binding: binding.metadata.name,
      expressionIndex: index,
      validationActions,
    });
  }

  #note({ policy, binding }: Pair, outcome: Outcome, message?: string): void {
    noteStep(this.request, { by: 'policy', name: policy.metadata.name ?? '', source: binding.metadata.name, outcome, message });
  }

  #deny(pair: Pair, why: string, reason = 'Invalid'): void {
    if (this.#refusal) return;
    const cause = `${describe(pair)} denied request: ${why}`;
    const { message, details } = refusal(this.request, cause);
    this.#refusal = new ApiError(STATUS_CODES[reason] ?? 500, reason, message, { ...details, causes: [{ message: cause }] });
  }
}
