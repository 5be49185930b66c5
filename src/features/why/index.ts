// What `pinnace why` asks a server for: the record of recent requests, and explanations of access.
import type { Filter } from '../../http/exchange.ts';
import type { Core } from '../../rest/core.ts';
import { ACCESS_PATH, REQUESTS_PATH } from './protocol.ts';
import { RecentRequests } from './recent.ts';
import { RecordedTrail } from './trail.ts';

/** Gives the filter that starts each request's trail, unless the record is turned off. */
export function startWhy(core: Core): Filter | undefined {
  const recent = core.flags['record-requests'] ? new RecentRequests() : undefined;
  core.routes.addUnlisted(ACCESS_PATH, async (exchange) => (await import('./endpoints.ts')).answerAccess(core, exchange));
  core.routes.addUnlisted(REQUESTS_PATH, async (exchange) =>
    (await import('./endpoints.ts')).answerRequests(core, exchange, recent),
  );
  if (!recent) return undefined;

  return (exchange) => {
    const trail = new RecordedTrail(exchange.isConfidential);
    exchange.trail = trail;
    function record(): void {
      if (!exchange.trail) return;
      // Work that goes on after a time-out, or for as long as a watch lasts, must not add to the record.
      exchange.trail = undefined;
      recent?.add(exchange, trail);
    }
    if (exchange.info.isLongRunning) exchange.onAnswer(record);
    exchange.onEnd(record);
  };
}
