// Serves what a pod or a node serves, under the path of its proxy.
import { posix } from 'node:path';
import { messageOf, unavailable, unclassified } from '../../base/errors.ts';
import { escapePath, hostAndPort } from '../../base/url.ts';
import type { Flags } from '../../config/flags.ts';
import type { Client } from '../../http/client/client.ts';
import type { Destination } from '../../http/client/destination.ts';
import type { Exchange } from '../../http/exchange.ts';
import { endToEndHeaders, hostOf, relay, requestFor } from './forward.ts';
import { readPage, rewriteLink, rewritePage } from './links.ts';

export interface Site extends Destination {
  readonly client: Client;
}

/** `prefix` is escaped, and `path`, which follows it, is not. */
export async function serveSite(exchange: Exchange, flags: Flags, site: Site, prefix: string, path: string): Promise<void> {
  const query = /\?.*/s.exec(exchange.target)?.[0] ?? '';
  if (!path && !exchange.upgrade && exchange.info.verb === 'get') {
    exchange.setHeader('location', `${prefix}/${query}`);
    return exchange.send(301, undefined, '');
  }
  const target = escapePath(posix.normalize(path || '/'));
  const request = requestFor(exchange, flags, target + query);
  request.headers['x-forwarded-uri'] = prefix + target;
  const reply = await site.client.send(site, request).catch((error) => {
    const why = `error trying to reach service: ${messageOf(error)}`;
    throw exchange.upgrade ? unclassified(why) : unavailable(why);
  });

  const ownHosts = [hostAndPort(site.host, site.port), hostOf(exchange)];
  const headers = endToEndHeaders(reply.headers);
  for (const name of Object.keys(headers)) if (name.startsWith('access-control-allow-')) delete headers[name];
  if (reply.headers.location) headers.location = rewriteLink(reply.headers.location, prefix, ownHosts);
  const page = reply.upgrade || exchange.method === 'HEAD' ? undefined : await readPage(reply);
  if (!page) return relay(exchange, reply, headers);
  const rewritten = await rewritePage(page, reply.headers['content-encoding'], prefix, ownHosts);
  if (rewritten) delete headers['content-encoding'];
  const body = rewritten ?? page;
  exchange.open(reply.status, { ...headers, 'content-length': body.length }).end(body);
}
