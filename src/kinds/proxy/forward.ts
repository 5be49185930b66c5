// Passes a client's request on to another server, and that server's reply back, upgrades included.
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Duplex, Readable } from 'node:stream';
import type { Flags } from '../../config/flags.ts';
import type { OutgoingRequest, Reply } from '../../http/client/message.ts';
import type { Exchange } from '../../http/exchange.ts';
import { isIdentityHeader } from '../../http/identity-header.ts';
import { offeredProtocols } from '../../http/websocket.ts';

const HOP_BY_HOP = new Set([
  'connection',
  'keep-alive',
  'proxy-authenticate',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
  'http2-settings',
]);

/** Without those that concern only the connection on which they came. */
export function endToEndHeaders(headers: IncomingHttpHeaders): OutgoingHttpHeaders {
  const named = new Set(
    headers.connection
      ?.toLowerCase()
      .split(',')
      .map((name) => name.trim()),
  );
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !name.startsWith(':') && !HOP_BY_HOP.has(name) && !named.has(name)),
  );
}

/** The host and port by which the client knows this server. */
export const hostOf = (exchange: Exchange): string => exchange.header(':authority') ?? exchange.header('host') ?? '';

/** The client's request for another server. Nothing in it says who the client is, or proves it. */
export function requestFor(exchange: Exchange, flags: Flags, path: string): OutgoingRequest & { headers: OutgoingHttpHeaders } {
  const headers = endToEndHeaders(exchange.headers);
  for (const name of Object.keys(headers)) {
    if (isIdentityHeader(flags, name) || ['host', 'expect', 'sec-websocket-protocol'].includes(name)) delete headers[name];
  }
  const protocols = offeredProtocols(exchange);
  if (protocols.length > 0) headers['sec-websocket-protocol'] = protocols.join(', ');
  if (headers['x-stream-protocol-version'])
    headers['x-stream-protocol-version'] = exchange.headerValues('x-stream-protocol-version');
  headers['x-forwarded-for'] = [exchange.header('x-forwarded-for'), exchange.remoteAddress].filter(Boolean).join(', ');
  const { hasBody, method, signal } = exchange;
  if (!exchange.upgrade) return { method, path, headers, signal, body: hasBody ? exchange.input : undefined };
  Object.assign(headers, { connection: 'Upgrade', upgrade: exchange.header('upgrade'), 'content-length': 0 });
  return { method, path, headers, signal };
}

/** Joins two connections. Each waits for the other to read, and when either closes the other follows. */
export function join(left: Duplex, right: Duplex): void {
  for (const [from, to] of [
    [left, right],
    [right, left],
  ] as const) {
    // What one side sent before it failed still reaches the other.
    from.on('error', () => from.destroy()).pipe(to);
    from.on('close', () => to.end(() => to.destroy()));
  }
}

/** Sends a body on as it comes, and breaks off the reply when its source breaks off. */
export function streamBody(exchange: Exchange, status: number, headers: OutgoingHttpHeaders, body: Readable): void {
  body.on('error', () => exchange.reset()).pipe(exchange.open(status, headers));
}

function switchProtocols(exchange: Exchange, { rawHeaders, socket: upstream }: NonNullable<Reply['upgrade']>): void {
  const { socket, head } = exchange.takeSocket();
  const lines = rawHeaders.map((text, at) => (at % 2 === 0 ? `${text}: ` : `${text}\r\n`));
  socket.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`, 'latin1');
  socket.unshift(head);
  join(socket, upstream);
}

export function relay(exchange: Exchange, reply: Reply, headers = endToEndHeaders(reply.headers)): void {
  if (reply.upgrade) switchProtocols(exchange, reply.upgrade);
  else streamBody(exchange, reply.status, headers, reply.body);
}
