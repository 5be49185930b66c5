// How long a request may take.
import { badRequest } from '../base/errors.ts';
import { parseDuration } from '../base/go-duration.ts';
import type { Exchange } from './exchange.ts';

const MAX_WAIT_MS = 60_000;

/** In milliseconds: `?timeout=`, unless that is above the server's limit. */
export function timeoutOf({ query }: Exchange, limitMs: number): number {
  const text = query.get('timeout');
  const asked = (text && parseDuration(text)) || 0;
  return asked > 0 && asked < limitMs ? asked : limitMs;
}

/** A request may wait for a quarter of its time, so that the rest is enough to serve it. A `limitMs` of 0 is no limit. */
export const queueLimitOf = (exchange: Exchange, limitMs: number): number =>
  Math.min(MAX_WAIT_MS, timeoutOf(exchange, limitMs || Infinity) / 4);

export function refuseMalformedTimeout({ query, info }: Exchange): void {
  const text = query.get('timeout');
  if (text && !info.isLongRunning && parseDuration(text) === undefined)
    throw badRequest('invalid timeout specified in the request URL: give a duration such as 30s');
}
