// Flow control: which requests run now, which wait and which are turned away.
import { ConfigurationError } from '../../base/errors.ts';
import type { Filter } from '../../http/exchange.ts';
import type { Core } from '../../rest/core.ts';
import { reportMemory } from '../../rest/memory.ts';
import { excuseIfUnreadable } from '../../rest/readability.ts';
import { SETTLED, startLoop } from '../../rest/reconciling/loop.ts';
import { updateConditions } from './dangling.ts';
import { ensureDefaults } from './defaults.ts';
import { Fairness } from './fairness.ts';
import { maxInFlight } from './max-in-flight.ts';
import { reportLimits, reportLoop } from './metrics.ts';
import { LEVELS, SCHEMAS } from './resources.ts';

const REPAIR_INTERVAL_MS = 60_000;

async function maintainObjects(core: Core): Promise<void> {
  await ensureDefaults(core).catch((error) => excuseIfUnreadable(core, error));
  let isChanged = false;
  const repair = startLoop(core, 'defaults of flow control', REPAIR_INTERVAL_MS, async () => {
    if (isChanged) await ensureDefaults(core);
    return SETTLED;
  });
  const refresh = startLoop(core, 'conditions of flow schemas', REPAIR_INTERVAL_MS, () =>
    updateConditions(core).then(() => SETTLED),
  );
  for (const resource of [SCHEMAS, LEVELS]) {
    core.objects.view(resource).onChange(() => {
      isChanged = true;
      refresh.wake();
      repair.wakeLater();
    });
  }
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
