// The filter for requests that are not what HTTP allows, or that cannot be read whole.
import { badRequest } from '../base/errors.ts';
import type { Exchange } from './exchange.ts';

const HOST = /^[\w!$%&'()*+,.:;=[\]~-]*$/;

function faultOf(exchange: Exchange): [status: number, why: string] | undefined {
  if (exchange.hasMalformedTarget) return [400, 'the target must be a path, in which each % begins an escape such as %2F'];
  if (exchange.isHttp2) return undefined;
  if (!HOST.test(exchange.header('host') ?? '') || exchange.headerValues('host').length > 1)
    return [400, 'a request takes one Host header, with a host and port'];
  const coding = exchange.header('transfer-encoding');
  return coding === undefined || coding.toLowerCase() === 'chunked' ? undefined : [501, 'the only transfer encoding is chunked'];
}

export function refuseMalformed(exchange: Exchange): void {
  const fault = faultOf(exchange);
  if (fault) {
    if (!exchange.isHttp2) exchange.closeConnection();
    exchange.send(fault[0], 'text/plain; charset=utf-8', `${fault[1]}\n`);
  } else if (exchange.method === 'OPTIONS' && exchange.target === '*') {
    // Load balancers ask this of the server as a whole, to see that it is there.
    exchange.send(200, undefined, '');
  }
}

/**
 * The real server passes over a parameter that it cannot read, and so do we. But a delete would then lose its selector, and a
 * dry run would be stored.
 */
export function refuseUnreadableQuery({ unreadableParameters, info, method }: Exchange): void {
  if (unreadableParameters.length === 0 || !info.isResource || info.isLongRunning || method === 'GET') return;
  if (method === 'DELETE' || unreadableParameters.some((pair) => pair.includes('dryRun')))
    throw badRequest('a parameter of the query cannot be read: separate parameters with &, and write ; as %3B and % as %25');
}
