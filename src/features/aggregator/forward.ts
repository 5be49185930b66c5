// Passes a client's request to an extension server, which learns from headers who the client is.

import { messageOf } from '../../base/errors.ts';
import { escapePath } from '../../base/url.ts';
import type { Destination } from '../../http/client/destination.ts';
import { isRedirect, type Reply } from '../../http/client/message.ts';
import type { Exchange } from '../../http/exchange.ts';
import { hostOf, relay, requestFor } from '../../kinds/proxy/forward.ts';
import type { Core } from '../../rest/core.ts';
import { type Connection, identityHeaders } from './connection.ts';

/** The real server's aggregator answers in plain text, and not with a Status. */
export function sendPlainError(exchange: Exchange, status: number, text: string): void {
  exchange.setHeader('x-content-type-options', 'nosniff');
  exchange.send(status, 'text/plain; charset=utf-8', `${text}\n`);
}

export async function forward({ flags, features, log }: Core, connection: Connection, exchange: Exchange): Promise<void> {
  let destination: Destination;
  try {
    destination = connection.destination();
  } catch (error) {
    log.error('An extension server has no address', { path: connection.root, err: messageOf(error) });
    return sendPlainError(exchange, 503, 'service unavailable');
  }

  // The path and query go as they were authorized, whichever way the client spelled them.
  const { path, query, user, auditId } = exchange;
  const request = requestFor(exchange, flags, escapePath(path) + (query.size > 0 ? `?${query}` : ''));
  Object.assign(request.headers, identityHeaders(features.has('RemoteRequestHeaderUID') ? user : { ...user, uid: undefined }), {
    'audit-id': auditId,
    'x-forwarded-host': hostOf(exchange),
    'x-forwarded-proto': 'https',
    'x-forwarded-uri': escapePath(path),
  });
  let reply: Reply;
  try {
    reply = await connection.client.send(destination, request);
  } catch (error) {
    exchange.throwIfAborted();
    return sendPlainError(exchange, 503, `error trying to reach service: ${messageOf(error)}`);
  }
  if (!flags['aggregator-reject-forwarding-redirect'] || !isRedirect(reply)) return relay(exchange, reply);
  reply.body.destroy();
  sendPlainError(exchange, 502, 'the extension server answered with a redirect, which is not passed on');
}
