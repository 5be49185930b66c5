// The sockets of gRPC connections.
import { connect, isIP } from 'node:net';
import { basename } from 'node:path';
import { Duplex, PassThrough } from 'node:stream';
import tls, { type ConnectionOptions, type TLSSocket } from 'node:tls';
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

function withTls(way: { socket: Duplex } | { port: number }, host: string, options: ConnectionOptions): TLSSocket {
  return tls.connect({ ...options, ...way, host, servername: isIP(host) ? undefined : host, ALPNProtocols: ['h2'] });
}

/** The certificate behind `unixs://` must name the socket's file, as for etcd's client. */
export function socketFor(address: string, options: ConnectionOptions, tunnel: Tunnel | undefined): Duplex {
  const [, scheme, path] = /^(unixs?):\/\/(.+)$/.exec(address) ?? [];
  if (path)
    return scheme === 'unix' ? connect(path) : withTls({ socket: connect(path) }, basename(path).replace(/:\d+$/, ''), options);
  const url = new URL(address);
  const { host, port, isSecure } = destinationOf(url);
  if (!tunnel) return (isSecure ? withTls({ port }, host, options) : connect({ host, port })).setNoDelay();
  const socket = pendingSocket(tunnel, url);
  return isSecure ? withTls({ socket }, host, options) : socket;
}
