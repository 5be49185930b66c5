// Serves what a pod or a node serves, under the path of its proxy.
import { posix } from 'node:path';
import { messageOf, unavailable, unclassified } from '../api/errors.ts';
import { hostAndPort } from '../api/url.ts';
import type { Flags } from '../config/flags.ts';
import type { Exchange } from '../http/exchange.ts';
import { endToEndHeaders, escapePath, hostOf, relay, requestFor } from './forward.ts';
import { readPage, rewriteLink, rewritePage } from './links.ts';
import { send, type Upstream } from './upstream.ts';

/** `prefix` is escaped, and `path`, which follows it, is not. */
export async function serveSite(
  exchange: Exchange,
  flags: Flags,
  upstream: Upstream,
  prefix: string,
  path: string,
): Promise<void> {
  const query = /\?.*/s.exec(exchange.target)?.[0] ?? '';
  if (!path && !exchange.upgrade && exchange.info.verb === 'get') {
    exchange.setHeader('location', `${prefix}/${query}`);
    return exchange.send(301, undefined, '');
  }
  const target = escapePath(posix.normalize(path || '/'));
  const request = requestFor(exchange, flags, target + query);
  request.headers['x-forwarded-uri'] = prefix + target;
  const reply = await send(upstream, request).catch((error) => {
    const why = `error trying to reach service: ${messageOf(error)}`;
    throw exchange.upgrade ? unclassified(why) : unavailable(why);
  });

  const { response } = reply;
  const ownHosts = [hostAndPort(upstream.host, upstream.port), hostOf(exchange)];
  const headers = endToEndHeaders(response.headers);
  for (const name of Object.keys(headers)) if (name.startsWith('access-control-allow-')) delete headers[name];
  if (response.headers.location) headers.location = rewriteLink(response.headers.location, prefix, ownHosts);
  const page = reply.socket || exchange.method === 'HEAD' ? undefined : await readPage(response);
  if (!page) return relay(exchange, reply, headers);
  const rewritten = await rewritePage(page, response.headers['content-encoding'], prefix, ownHosts);
  if (rewritten) delete headers['content-encoding'];
  const body = rewritten ?? page;
  exchange.open(response.statusCode ?? 200, { ...headers, 'content-length': body.length }).end(body);
}
