// How long a request may take.
import { badRequest } from '../base/errors.ts';
import { parseDuration } from '../base/go-duration.ts';
import type { Exchange } from './exchange.ts';

/** In milliseconds: `?timeout=`, unless that is above the server's limit. */
export function timeoutOf({ query }: Exchange, limitMs: number): number {
  const text = query.get('timeout');
  const asked = (text && parseDuration(text)) || 0;
  return asked > 0 && asked < limitMs ? asked : limitMs;
}

export function refuseMalformedTimeout({ query, info }: Exchange): void {
  const text = query.get('timeout');
  if (text && !info.isLongRunning && parseDuration(text) === undefined)
    throw badRequest('invalid timeout specified in the request URL: give a duration such as 30s');
}
