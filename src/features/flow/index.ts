// Flow control: which requests run now, which wait and which are turned away.
import { ConfigurationError, messageOf } from '../../base/errors.ts';
import { every } from '../../base/runtime/clock.ts';
import type { Filter } from '../../http/exchange.ts';
import type { Core } from '../../rest/core.ts';
import { reportMemory } from '../../rest/memory.ts';
import { excuseIfUnreadable } from '../../rest/readability.ts';
import { updateConditions } from './dangling.ts';
import { ensureDefaults } from './defaults.ts';
import { Fairness } from './fairness.ts';
import { maxInFlight } from './max-in-flight.ts';
import { reportLimits, reportLoop } from './metrics.ts';
import { LEVELS, SCHEMAS } from './resources.ts';

const REPAIR_INTERVAL_MS = 60_000;

/** Runs `work` in the background whenever the result is called, one run at a time. Calls during a run share one more. */
function inBackground(core: Core, work: (core: Core) => Promise<void>): () => void {
  let latest = Promise.resolve();
  let isPending = false;
  core.onStop(() => latest);
  return () => {
    if (isPending) return;
    isPending = true;
    latest = latest
      .then(() => {
        isPending = false;
        return core.stopping.aborted ? undefined : work(core);
      })
      .catch((error) =>
        core.log.error('Could not update the objects of flow control; will try again', { err: messageOf(error) }),
      );
  };
}

async function maintainObjects(core: Core): Promise<void> {
  await ensureDefaults(core).catch((error) => excuseIfUnreadable(core, error));
  const repair = inBackground(core, ensureDefaults);
  const refresh = inBackground(core, updateConditions);
  for (const resource of [SCHEMAS, LEVELS]) core.objects.view(resource).onChange(refresh);
  for (const task of [repair, refresh]) core.onStop(every(core.clock, REPAIR_INTERVAL_MS, task));
  refresh();
}

export async function startFlowControl(core: Core): Promise<Filter> {
  const { flags, catalog, routes } = core;
  const isServed = catalog.byId(SCHEMAS) !== undefined && catalog.byId(LEVELS) !== undefined;
  if (isServed) await maintainObjects(core);
  reportMemory(core);
  if (!flags['enable-priority-and-fairness']) {
    reportLoop(core, () => []);
    return maxInFlight(flags);
  }
  if (!isServed || flags['max-requests-inflight'] + flags['max-mutating-requests-inflight'] === 0) {
    throw new ConfigurationError(
      'priority and fairness needs its API group and at least one seat; or set --enable-priority-and-fairness=false',
    );
  }

  const fairness = new Fairness(core);
  reportLimits(core, () => fairness.configuration.levels());
  reportLoop(core, () => fairness.configuration.levels());
  for (const table of flags.profiling ? (['priority_levels', 'queues', 'requests'] as const) : []) {
    routes.add(`/debug/api_priority_and_fairness/dump_${table}`, async (exchange) =>
      (await import('./debug.ts')).answerDump(fairness, table, exchange),
    );
  }
  return (exchange) => fairness.admit(exchange);
}
