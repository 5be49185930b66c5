// What operators see of a server: health, metrics, and logs of requests.
import { endWait } from '../../base/time-spent.ts';
import type { Filter } from '../../http/exchange.ts';
import type { Core } from '../../rest/core.ts';
import { serveHealth } from './health.ts';
import { RequestMetrics } from './metrics/requests.ts';
import { annotateLatency, logRequest, logTrace } from './request-log.ts';
import { changeVerbosity } from './verbosity.ts';

const SLOW_REQUEST_MS = 500;
const REQUEST_LOG_VERBOSITY = 3;

interface ObservingFilters {
  /** Comes before all others. */
  readonly first: Filter;
  readonly afterAuthorization: Filter;
}

export function startObserving(core: Core): ObservingFilters {
  const { flags, features, log, routes } = core;
  serveHealth(core);
  for (const path of features.has('ComponentSLIs') ? ['/metrics', '/metrics/slis'] : ['/metrics']) {
    routes.add(path, async (exchange) => (await import('./metrics/scrape.ts')).answerScrape(core, exchange));
  }
  const startedAt = core.clock.now();
  const pages = () => import('./status-pages.ts');
  if (features.has('ComponentFlagz')) routes.add('/flagz', async (exchange) => (await pages()).sendFlags(core, exchange));
  if (features.has('ComponentStatusz'))
    routes.add('/statusz', async (exchange) => (await pages()).sendStatus(core, exchange, startedAt));
  if (flags.profiling && log.setVerbosity) routes.add('/debug/flags/v', (exchange) => changeVerbosity(log, exchange));
  const requests = new RequestMetrics(core);

  const first: Filter = (exchange) => {
    requests.begin(exchange);
    exchange.onEnd(() => {
      endWait(exchange.spent);
      const elapsedMs = performance.now() - exchange.startedAt;
      requests.end(exchange, elapsedMs);
      if (log.isVerbose(REQUEST_LOG_VERBOSITY)) logRequest(log, exchange, elapsedMs);
      if (elapsedMs <= SLOW_REQUEST_MS || exchange.info.isLongRunning) return;
      annotateLatency(exchange, elapsedMs);
      // Under overload every shed request is slow for the same reason, which the metrics already give.
      if (exchange.status !== 429) logTrace(log, exchange, elapsedMs);
    });
  };
  return { first, afterAuthorization: (exchange) => requests.beginServing(exchange) };
}
