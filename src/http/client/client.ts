// The one way in which this server calls another: a webhook, an issuer, a kubelet, a pod or an extension server.

import { setMaxListeners } from 'node:events';
import type { ConnectionOptions } from 'node:tls';
import type { KeyPair } from '../../config/pki/certificates.ts';
import { proxyFor } from '../../config/proxy-environment.ts';
import { outgoingTls, type Trust } from '../../config/trust.ts';
import { authorityOf, type Destination, keyOf } from './destination.ts';
import { dial, isRelayed, proxyAuthorization, type Tunnel } from './dial.ts';
import { Http1Pool } from './http1-pool.ts';
import type { Http2Pool } from './http2-pool.ts';
import type { OutgoingRequest, Reply } from './message.ts';
import { throttled } from './throttle.ts';

const DEFAULT_CONNECT_TIMEOUT_MS = 30_000;

export interface ClientSettings extends Trust {
  /** The client certificate. It is asked for at each request, and must be the same object until it is rotated. */
  identity?(): KeyPair | undefined;
  /** In place of the proxy that the environment names. */
  readonly proxy?: URL;
  /** Every connection takes it, and none goes round it when it is down. */
  readonly tunnel?: Tunnel;
  /** Limits each direction of an upgraded connection. */
  readonly bytesPerSecond?: number;
  readonly connectTimeoutMs?: number;
  /** For long streams, which then share a connection and end when the other side falls silent. */
  readonly offersHttp2?: boolean;
}

/** The connections that were made with one client certificate. */
interface Pools {
  readonly pair: KeyPair | undefined;
  readonly http1: Http1Pool;
  http2?: Promise<Http2Pool>;
  tls?: ConnectionOptions;
}

export class Client {
  readonly #settings: ClientSettings;
  readonly #closing = new AbortController();
  #pools: Pools | undefined;

  constructor(settings: ClientSettings) {
    this.#settings = settings;
    setMaxListeners(0, this.#closing.signal);
  }

  /** Resolves when the reply's headers have come, whatever its status. Redirects are not followed. */
  async send(to: Destination, request: OutgoingRequest): Promise<Reply> {
    const reply = await this.#send(to, request);
    const { bytesPerSecond } = this.#settings;
    if (!reply.upgrade || !bytesPerSecond) return reply;
    return { ...reply, upgrade: { ...reply.upgrade, socket: throttled(reply.upgrade.socket, bytesPerSecond) } };
  }

  async #send(to: Destination, request: OutgoingRequest): Promise<Reply> {
    const settings = this.#settings;
    const pools = this.#currentPools();
    const proxy = settings.proxy ?? proxyFor(to);
    const timeoutMs = settings.connectTimeoutMs || DEFAULT_CONNECT_TIMEOUT_MS;
    const { tunnel } = settings;
    const key = keyOf(to);
    const headers = { ...request.headers, host: authorityOf(to) };
    function tls(): ConnectionOptions {
      pools.tls ??= outgoingTls(settings, pools.pair);
      return pools.tls;
    }

    if (settings.offersHttp2 && to.isSecure && !request.headers?.upgrade) {
      pools.http2 ??= import('./http2-pool.ts').then(({ Http2Pool }) => new Http2Pool());
      const route = { proxy, tunnel, timeoutMs, tls: () => ({ ...tls(), ALPNProtocols: ['h2', 'http/1.1'] }) };
      // Others may be waiting for the same connection, so the end of this request does not stop the dialling.
      const way = { key, connect: () => dial(to, route, this.#closing.signal) };
      const reply = await (await pools.http2).send(way, { ...request, headers });
      if (reply) return reply;
    }
    const way = { key, connect: () => dial(to, { proxy, tunnel, timeoutMs, tls }, request.signal) };
    if (!isRelayed(to, proxy)) return pools.http1.send(way, { ...request, headers });
    const path = `http://${headers.host}${request.path}`;
    return pools.http1.send(way, { ...request, path, headers: { ...headers, ...proxyAuthorization(proxy) } });
  }

  /** Closes the idle connections now, and each of the others when its requests end. */
  retire(): void {
    this.#pools?.http1.retire();
    void this.#pools?.http2?.then((pool) => pool.retire());
  }

  /** Breaks off the requests that are under way too. */
  close(): void {
    this.#closing.abort();
    this.#pools?.http1.destroy();
    void this.#pools?.http2?.then((pool) => pool.destroy());
  }

  #currentPools(): Pools {
    const pair = this.#settings.identity?.();
    if (!this.#pools || this.#pools.pair !== pair) {
      this.retire();
      this.#pools = { pair, http1: new Http1Pool() };
    }
    return this.#pools;
  }
}
