// The sockets of gRPC connections that are not plain TCP.
import { connect, isIP } from 'node:net';
import { basename } from 'node:path';
import { Duplex, PassThrough } from 'node:stream';
import tls, { type ConnectionOptions } from 'node:tls';
import { destinationOf } from '../client/destination.ts';
import type { Tunnel } from '../client/dial.ts';

/** HTTP/2 wants its socket at once, so this one holds what is written until the tunnel is open. */
function pendingSocket(tunnel: Tunnel, url: URL): Duplex {
  const [readable, writable] = [new PassThrough(), new PassThrough()];
  const closed = new AbortController();
  const pending = Duplex.from({ readable, writable }).on('error', () => {});
  pending.on('close', () => closed.abort());
  tunnel.open(destinationOf(url), closed.signal).then(
    (socket) => {
      if (closed.signal.aborted) return void socket.destroy();
      writable.pipe(socket).pipe(readable);
      socket.on('close', () => pending.destroy());
      pending.on('close', () => socket.destroy());
    },
    (error) => pending.destroy(error),
  );
  return pending;
}

function withTls(socket: Duplex, host: string, options: ConnectionOptions): Duplex {
  return tls.connect({ ...options, socket, host, servername: isIP(host) ? undefined : host, ALPNProtocols: ['h2'] });
}

/** Undefined when HTTP/2 can dial the URL itself. The certificate behind `unixs://` must name the socket's file, as for etcd's client. */
export function socketFor(address: string, options: ConnectionOptions, tunnel: Tunnel | undefined): Duplex | undefined {
  const [, scheme, path] = /^(unixs?):\/\/(.+)$/.exec(address) ?? [];
  if (path) return scheme === 'unix' ? connect(path) : withTls(connect(path), basename(path).replace(/:\d+$/, ''), options);
  if (!tunnel) return undefined;
  const url = new URL(address);
  const socket = pendingSocket(tunnel, url);
  return url.protocol === 'https:' ? withTls(socket, destinationOf(url).host, options) : socket;
}
