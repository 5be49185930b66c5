import { metrics } from '../../../base/metrics.ts';
import type { Core } from '../../../rest/core.ts';

const SECONDS = [0.005, 0.025, 0.1, 0.5, 1, 2.5, 10, 25];
const MAX_CODE = 600;

export interface CallLabels {
  readonly name: string;
  readonly operation: string;
  readonly type: 'admit' | 'validating';
}

export type RejectionCause = 'calling_webhook_error' | 'apiserver_internal_error' | 'no_error';

interface WebhookMetrics {
  called(labels: CallLabels, seconds: number, code: number, rejection: RejectionCause | undefined): void;
  failedOpen(labels: CallLabels): void;
  unmatched(labels: CallLabels, hasErred: boolean): void;
}

export function webhookMetrics(core: Core): WebhookMetrics {
  const registry = core.use(metrics);
  const named = (name: string): string => `apiserver_admission_${name}`;
  const durations = registry.histogram(
    named('webhook_admission_duration_seconds'),
    'How long webhooks take.',
    ['name', 'operation', 'rejected', 'type'],
    SECONDS,
  );
  const calls = registry.counter(named('webhook_request_total'), 'Calls of webhooks.', [
    'code',
    'name',
    'operation',
    'rejected',
    'type',
  ]);
  const rejections = registry.counter(named('webhook_rejection_count'), 'Requests that a webhook stopped.', [
    'error_type',
    'name',
    'operation',
    'rejection_code',
    'type',
  ]);
  const openFailures = registry.counter(named('webhook_fail_open_count'), 'Requests that passed a failing webhook.', [
    'name',
    'type',
  ]);
  const conditionLabels = ['kind', 'name', 'operation', 'type'];
  const exclusions = registry.counter(
    named('match_condition_exclusions_total'),
    'Requests that match conditions left out.',
    conditionLabels,
  );
  const errors = registry.counter(
    named('match_condition_evaluation_errors_total'),
    'Match conditions that failed to evaluate.',
    conditionLabels,
  );
  return {
    called({ name, operation, type }, seconds, code, rejection) {
      const status = String(Math.min(code, MAX_CODE));
      const rejected = String(rejection !== undefined);
      durations.with(name, operation, rejected, type).observe(seconds);
      calls.with(status, name, operation, rejected, type).add();
      if (rejection) rejections.with(rejection, name, operation, status, type).add();
    },
    failedOpen: ({ name, type }) => openFailures.with(name, type).add(),
    unmatched({ name, operation, type }, hasErred) {
      (hasErred ? errors : exclusions).with('webhook', name, operation, type === 'admit' ? type : 'validate').add();
    },
  };
}
