// One call of one webhook, with its failure policy, warnings, annotations and metrics.

import { randomUUID } from 'node:crypto';
import { WITHHELD } from '../../../base/confidential.ts';
import { badRequest, forbidden, internalError, messageOf } from '../../../base/errors.ts';
import type { Outcome } from '../../../base/trail.ts';
import type { ApiObject } from '../../../model/object.ts';
import type { AdmissionResponse } from '../../../model/schema/types/admission-v1.ts';
import type { MutatingWebhook } from '../../../model/schema/types/admissionregistration-v1.ts';
import { isQualifiedName } from '../../../model/validation/names.ts';
import type { AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { type CredentialsFor, WebhookClient, WebhookError } from '../../webhooks/client.ts';
import type { Review } from '../review.ts';
import { noteStep } from '../steps.ts';
import { failureLog } from './failure-log.ts';
import type { Hook } from './hooks.ts';
import { type CallLabels, type RejectionCause, webhookMetrics } from './metrics.ts';
import { denial, readResponse } from './response.ts';

const REVIEW_VERSIONS = ['v1', 'v1beta1'];
const DEFAULT_TIMEOUT_SECONDS = 10;

export interface Call {
  readonly hook: Hook;
  readonly request: AdmissionRequest;
  readonly review: Review;
  /** Ends the keys of its audit annotations, such as `round_0_index_2`. */
  readonly position: string;
}

export class Dispatcher {
  readonly #client: WebhookClient;

  constructor(
    private readonly core: Core,
    private readonly type: CallLabels['type'],
    credentials: CredentialsFor | undefined,
  ) {
    this.#client = new WebhookClient(core, credentials);
  }

  /** Whether the match conditions let the webhook be called. */
  async isWanted(hook: Hook, request: AdmissionRequest, review: Review): Promise<boolean> {
    const outcome = await hook.checkConditions(request, review);
    if (outcome === true) return true;
    this.core.use(webhookMetrics).unmatched(this.#labels(hook, request), outcome !== false);
    const isLetThrough = outcome === false || hook.webhook.failurePolicy === 'Ignore';
    if (outcome === false) this.#note({ hook, request }, 'skipped', 'its matchConditions are not met');
    else this.#note({ hook, request }, isLetThrough ? 'failed open' : 'refused', outcome.message);
    if (isLetThrough) return false;
    throw forbidden(request.resource, request.name, outcome.message);
  }

  /** Passes an allowing response to `accept`. Throws the `ApiError` that the request is to fail with. */
  async call(call: Call, accept?: (response: AdmissionResponse) => Promise<void>): Promise<void> {
    const { hook, request } = call;
    const startedAt = performance.now();
    const before = request.object;
    let outcome: [code: number, rejection?: RejectionCause] = [500, 'apiserver_internal_error'];
    try {
      const response = await this.#ask(hook.webhook, call);
      if (!response.allowed) {
        const error = denial(hook.webhook.name, response);
        outcome = [error.code, 'no_error'];
        throw error;
      }
      await accept?.(response);
      outcome = [200];
      this.#note(call, 'passed', response.warnings?.join('; '), startedAt, before);
    } catch (error) {
      const isIgnored = error instanceof WebhookError && hook.webhook.failurePolicy === 'Ignore';
      this.#note(call, isIgnored ? 'failed open' : 'refused', messageOf(error), startedAt);
      if (!(error instanceof WebhookError)) throw error;
      outcome = [error.status ?? 503, hook.webhook.failurePolicy === 'Ignore' ? undefined : 'calling_webhook_error'];
      this.#fail(call, error);
    } finally {
      this.core
        .use(webhookMetrics)
        .called(this.#labels(hook, request), (performance.now() - startedAt) / 1000, outcome[0], outcome[1]);
    }
  }

  async #ask(webhook: MutatingWebhook, { request, review }: Call): Promise<AdmissionResponse> {
    const { name, sideEffects, clientConfig, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = webhook;
    // Configurations that were stored before 1.22 may admit to side effects.
    if (request.isDryRun && sideEffects !== 'None' && sideEffects !== 'NoneOnDryRun')
      throw badRequest(`admission webhook "${name}" does not support dry run`);
    const version = webhook.admissionReviewVersions?.find((each) => REVIEW_VERSIONS.includes(each));
    if (!version) throw new WebhookError(`its admissionReviewVersions must include ${REVIEW_VERSIONS.join(' or ')}`);

    const apiVersion = `admission.k8s.io/${version}`;
    const uid = randomUUID();
    const body = {
      kind: 'AdmissionReview',
      apiVersion,
      request: { uid, ...review.request, object: review.object, oldObject: review.oldObject },
    };
    const reply = await this.#client.post(clientConfig, body, timeoutSeconds, request.caller);
    const response = readResponse(reply, { apiVersion, uid }, this.type === 'admit');
    for (const warning of response.warnings ?? []) if (!/\p{Cc}/u.test(warning)) request.caller.warn(warning);
    for (const [key, value] of Object.entries(response.auditAnnotations ?? {})) {
      if (isQualifiedName(`${name}/${key}`)) request.caller.annotate(`${name}/${key}`, value);
    }
    return response;
  }

  #fail({ hook, request, position }: Call, { message, isUnanswered }: WebhookError): void {
    const { name, failurePolicy } = hook.webhook;
    const logged = request.caller.isConfidential && !isUnanswered ? `its reply cannot be used; ${WITHHELD}` : message;
    this.core.use(failureLog)(name, failurePolicy === 'Ignore', logged);
    if (failurePolicy !== 'Ignore') throw internalError(`failed calling webhook "${name}": ${message}`);
    this.core.use(webhookMetrics).failedOpen(this.#labels(hook, request));
    request.caller.annotate(
      `failed-open.${this.type === 'admit' ? 'mutation' : 'validating'}.webhook.admission.k8s.io/${position}`,
      name,
    );
  }

  #note(
    { hook, request }: Pick<Call, 'hook' | 'request'>,
    outcome: Outcome,
    message?: string,
    startedAt?: number,
    before?: ApiObject,
  ): void {
    const by = this.type === 'admit' ? 'mutating webhook' : 'validating webhook';
    const ms = startedAt && performance.now() - startedAt;
    noteStep(request, { by, name: hook.webhook.name, source: hook.configuration, outcome, message, ms }, before);
  }

  #labels({ webhook }: Hook, { operation }: AdmissionRequest): CallLabels {
    return { name: webhook.name, operation, type: this.type };
  }
}
