import { type Family, type Histogram, metrics, type Value } from '../../base/metrics.ts';
import { type Share, UNCLASSIFIED } from '../../base/runtime/share.ts';
import type { Core } from '../../rest/core.ts';
import type { Level, Refusal } from './level.ts';

const SECONDS = [0, 0.005, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30];
const LABELS = ['flow_schema', 'priority_level'];

/** The series of one flow schema. */
export interface FlowSeries {
  readonly dispatched: Value;
  readonly executing: Value;
  readonly seats: Value;
  readonly queued: Value;
  readonly waited: Histogram;
  readonly executed: Histogram;
  refused(reason: Refusal, waitedSeconds: number): void;
}

export function flowSeries(core: Core, schema: string, level: string): FlowSeries {
  const registry = core.use(metrics);
  const gauge = (name: string, help: string): Value =>
    registry.gauge(`apiserver_flowcontrol_${name}`, help, LABELS).with(schema, level);
  const waits = registry.histogram(
    'apiserver_flowcontrol_request_wait_duration_seconds',
    'Time in a queue.',
    ['execute', ...LABELS],
    SECONDS,
  );
  const runs = registry.histogram(
    'apiserver_flowcontrol_request_execution_seconds',
    'Time in a seat.',
    [...LABELS, 'type'],
    SECONDS,
  );
  const refusals = registry.counter('apiserver_flowcontrol_rejected_requests_total', 'Requests that got no seat.', [
    ...LABELS,
    'reason',
  ]);
  return {
    dispatched: registry
      .counter('apiserver_flowcontrol_dispatched_requests_total', 'Requests that got seats.', LABELS)
      .with(schema, level),
    executing: gauge('current_executing_requests', 'Requests that hold seats.'),
    seats: gauge('current_executing_seats', 'Seats in use.'),
    queued: gauge('current_inqueue_requests', 'Requests that wait for seats.'),
    waited: waits.with('true', schema, level),
    executed: runs.with(schema, level, 'regular'),
    refused(reason: Refusal, waitedSeconds: number): void {
      refusals.with(schema, level, reason).add();
      waits.with('false', schema, level).observe(waitedSeconds);
    },
  };
}

const LIMITS: Readonly<Record<string, [help: string, read: (level: Level) => number]>> = {
  nominal: ["A level's own seats.", ({ allowance }) => allowance.nominal],
  lower: ['The seats that a level keeps when it lends.', ({ allowance }) => allowance.lower],
  upper: ['The most seats that a level may have by borrowing.', ({ allowance }) => allowance.upper],
  current: ['The seats that a level has now.', ({ limit }) => limit],
};

export function reportLoop(core: Core, levels: () => readonly Level[]): void {
  const registry = core.use(metrics);
  const label = ['priority_level'];
  const families: [Family<Value>, (share: Share) => number][] = [
    [
      registry.counter('pinnace_loop_run_seconds_total', 'Time on the event loop of work that had waited for it.', label),
      ({ ranMs }) => ranMs / 1000,
    ],
    [
      registry.counter('pinnace_loop_wait_seconds_total', 'Time spent waiting for the event loop.', label),
      ({ waitedMs }) => waitedMs / 1000,
    ],
    [registry.gauge('pinnace_loop_waiting_tasks', 'Work that waits for the event loop.', label), ({ waiting }) => waiting],
  ];
  registry.onScrape(() => {
    for (const [family, read] of families) {
      family.clear();
      for (const share of [UNCLASSIFIED, ...levels().map((level) => level.share)]) family.with(share.name).set(read(share));
    }
  });
}

export function reportLimits(core: Core, levels: () => readonly Level[]): void {
  const registry = core.use(metrics);
  registry.onScrape(() => {
    for (const [name, [help, read]] of Object.entries(LIMITS)) {
      const gauge = registry.gauge(`apiserver_flowcontrol_${name}_limit_seats`, help, ['priority_level']);
      gauge.clear();
      for (const level of levels()) gauge.with(level.name).set(read(level));
    }
  });
}
