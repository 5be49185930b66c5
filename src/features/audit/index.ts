// Audit: a record of who asked for what, and of the answer.
import { internalError } from '../../base/errors.ts';
import { metrics } from '../../base/metrics.ts';
import type { Exchange, Filter } from '../../http/exchange.ts';
import type { MaybePromise } from '../../model/object.ts';
import type { Core } from '../../rest/core.ts';
import { Trail } from './event.ts';
import { logBackend } from './log-backend.ts';
import { readPolicy, type Stage, type Verdict } from './policy.ts';
import { Sink } from './sink.ts';
import { webhookBackend } from './webhook-backend.ts';

interface AuditFilters {
  /** Records the requests that are refused before they have a user. */
  readonly beforeAuthentication: Filter;
  readonly afterAuthentication: Filter;
}

function openSinks(core: Core): Sink[] {
  const sinks: Sink[] = [];
  core.onStop(async () => void (await Promise.all(sinks.map((sink) => sink.close()))));
  if (core.flags['audit-log-path']) sinks.push(new Sink(core, 'log', logBackend(core)));
  if (core.flags['audit-webhook-config-file']) sinks.push(new Sink(core, 'webhook', webhookBackend(core)));
  return sinks;
}

export async function startAudit(core: Core): Promise<AuditFilters | undefined> {
  const { flags, clock, log } = core;
  const policy = flags['audit-policy-file'] ? readPolicy(flags['audit-policy-file'], core.log) : undefined;
  const sinks = openSinks(core);
  if (!policy || sinks.length === 0) {
    if (policy || sinks.length > 0)
      log.warn('Nothing is audited: that needs --audit-policy-file, and --audit-log-path or --audit-webhook-config-file');
    return undefined;
  }
  const events = core.use(metrics).counter('apiserver_audit_event_total', 'Audit events made.').with();
  const levels = core.use(metrics).counter('apiserver_audit_level_total', 'Requests by their level in the policy.', ['level']);
  const rejected = core
    .use(metrics)
    .counter('apiserver_audit_requests_rejected_total', 'Requests refused because they could not be audited.')
    .with();

  /** Each sink's outcome; none for a stage that the policy omits. */
  function record(trail: Trail, { omitStages }: Verdict, stage: Stage): MaybePromise<boolean>[] {
    if (omitStages.includes(stage)) return [];
    const event = trail.eventAt(stage, clock.now());
    events.add();
    return sinks.map((sink) => sink.record(event));
  }

  async function awaitRecorded(outcomes: MaybePromise<boolean>[]): Promise<void> {
    if ((await Promise.all(outcomes)).every((isRecorded, index) => isRecorded || !sinks[index]?.isStrict)) return;
    rejected.add();
    throw internalError('the request was not served, because its audit event could not be recorded');
  }

  return {
    beforeAuthentication(exchange: Exchange): void {
      exchange.annotations = new Map();
      exchange.onAnswer(() => {
        const verdict = exchange.status >= 400 && !exchange.user.name ? policy(exchange.user, exchange.info) : undefined;
        if (verdict) record(new Trail(exchange, verdict), verdict, 'ResponseStarted');
      });
    },
    afterAuthentication(exchange: Exchange): MaybePromise<void> {
      const verdict = policy(exchange.user, exchange.info);
      levels.with(verdict?.level ?? 'None').add();
      if (!verdict) return;
      const trail = new Trail(exchange, verdict);
      exchange.recorder = trail;
      if (exchange.info.isLongRunning) exchange.onAnswer(() => record(trail, verdict, 'ResponseStarted'));
      const outcomes = record(trail, verdict, 'RequestReceived');
      exchange.onEnd(() => record(trail, verdict, 'ResponseComplete'));
      return outcomes.every((outcome) => outcome === true) ? undefined : awaitRecorded(outcomes);
    },
  };
}
