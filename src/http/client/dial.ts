// Opens a connection to another server: directly or through a proxy or a tunnel, and with TLS where it is wanted.
import { once } from 'node:events';
import http from 'node:http';
import net, { type Socket } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import tls, { type ConnectionOptions } from 'node:tls';
import { hostAndPort } from '../../base/url.ts';
import { outgoingTls } from '../../config/trust.ts';
import { type Address, type Destination, destinationOf } from './destination.ts';

/** After this much silence the kernel probes the other side. Node has it give up ten seconds later. */
export const KEEP_ALIVE_MS = 30_000;

/** A way into another network, such as Konnectivity. */
export interface Tunnel {
  /** Gives a connection to the address. When it rejects, nothing is left open. */
  open(to: Address, signal: AbortSignal): Promise<Socket>;
}

/** By the names of --egress-selector-config-file. Traffic that has none is direct. */
export interface Tunnels {
  cluster?: Tunnel;
  controlplane?: Tunnel;
  etcd?: Tunnel;
}

export interface Route {
  /** The first hop goes through it, be that to a proxy. */
  readonly tunnel?: Tunnel;
  readonly proxy: URL | undefined;
  tls(): ConnectionOptions;
  readonly timeoutMs: number;
}

export const connectTo = ({ host, port }: Address): Socket =>
  net.connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS });

const credentialsIn = ({ username, password }: URL): string[] => [username, password].map((part) => percentDecode(part));

export function proxyAuthorization(proxy: URL): http.OutgoingHttpHeaders {
  return proxy.username
    ? { 'proxy-authorization': `Basic ${Buffer.from(credentialsIn(proxy).join(':')).toString('base64')}` }
    : {};
}

/** A plain request goes to an HTTP proxy as it is. Everything else takes a tunnel. */
export const isRelayed = (to: Destination, proxy: URL | undefined): proxy is URL =>
  !to.isSecure && proxy?.protocol.startsWith('http') === true;

export async function secure(socket: Socket, name: string, options: ConnectionOptions, signal: AbortSignal): Promise<Socket> {
  const secured = tls.connect({ ...options, socket, host: name, servername: net.isIP(name) ? undefined : name });
  await once(
    secured.on('error', () => {}),
    'secureConnect',
    { signal },
  );
  return secured;
}

export async function openTunnel(socket: Socket, proxy: URL, { host, port }: Address, signal: AbortSignal): Promise<void> {
  const path = hostAndPort(host, port);
  const headers = { host: path, connection: 'keep-alive', ...proxyAuthorization(proxy) };
  const request = http.request({ method: 'CONNECT', path, headers, createConnection: () => socket }).on('error', () => {});
  const [{ statusCode }, , head] = await once(request.end(), 'connect', { signal });
  if (statusCode !== 200) throw new Error(`the proxy ${proxy.host} answered ${statusCode} when asked for ${path}`);
  socket.unshift(head);
}

async function connectOver(socket: Socket, to: Destination, route: Route, signal: AbortSignal): Promise<Socket> {
  const { proxy } = route;
  if (!route.tunnel) await once(socket, 'connect', { signal });
  let plain = socket;
  if (proxy?.protocol === 'https:') plain = await secure(socket, destinationOf(proxy).host, outgoingTls({}, undefined), signal);
  if (proxy?.protocol.startsWith('socks')) await (await import('./socks.ts')).openSocksTunnel(plain, credentialsIn(proxy), to);
  else if (proxy && to.isSecure) await openTunnel(plain, proxy, to, signal);
  return to.isSecure ? secure(plain, to.serverName ?? to.host, route.tls(), signal) : plain;
}

/** When it rejects, nothing is left open. Errors of the socket that it gives must be learned from its `close`. */
export async function dial(to: Destination, route: Route, signal: AbortSignal): Promise<Socket> {
  signal.throwIfAborted();
  const { host, port } = route.proxy ? destinationOf(route.proxy) : (to.address ?? to);
  let socket: Socket | undefined;
  const attempt = new AbortController();
  function giveUp(reason: unknown): void {
    attempt.abort(reason);
    socket?.destroy();
  }
  const cancel = (): void => giveUp(signal.reason);
  const timer = setTimeout(() => giveUp(new Error(`no connection to ${hostAndPort(host, port)} in time`)), route.timeoutMs);
  signal.addEventListener('abort', cancel);
  try {
    socket = route.tunnel ? await route.tunnel.open({ host, port }, attempt.signal) : connectTo({ host, port });
    attempt.signal.throwIfAborted();
    return await connectOver(
      socket.on('error', () => {}),
      to,
      route,
      attempt.signal,
    );
  } catch (error) {
    socket?.destroy();
    // A name with several addresses fails once for each.
    throw attempt.signal.reason ?? (error instanceof AggregateError ? error.errors[0] : error);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', cancel);
  }
}
