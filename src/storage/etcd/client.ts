import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SecureContextOptions } from 'node:tls';
import type { Cancellable } from '../../base/caller.ts';
import { messageOf } from '../../base/errors.ts';
import type { Logger } from '../../base/log/logger.ts';
import { systemClock } from '../../base/runtime/clock.ts';
import type { Tunnel } from '../../http/client/dial.ts';
import { Connection } from '../../http/grpc/connection.ts';
import { socketFor } from '../../http/grpc/sockets.ts';
import type { Fields, Message } from '../../http/grpc/wire.ts';
import { StallMonitor } from '../stall-monitor.ts';
import { StoreError } from '../store.ts';
import { CallError, countRequest, ETCD, RANGE } from './protocol.ts';

const HEARTBEAT_MS = 1000;
/** How long a member may keep silent before the others are tried. */
const PATIENCE_MS = 1500;
const RETRY_MS = 100;
/** The limit of a call whose caller sets none, and of making a connection. kube-apiserver allows the same. */
export const DEFAULT_TIMEOUT_MS = 20_000;

export interface ClientOptions {
  readonly endpoints: readonly string[];
  /** Asked for every new connection, so that renewed certificates are picked up. */
  readonly tls?: () => SecureContextOptions;
  readonly tunnel?: Tunnel;
  readonly log: Logger;
}

/**
 * Talks to one member at a time, and moves to another when that one stops proving that it is part of a quorum.
 * Its waits are for a real network, so they take real time whatever the server's clock says.
 */
export class EtcdClient {
  readonly #options: ClientOptions;
  /** A key that this client is allowed to read. */
  readonly #probeKey: string;
  readonly #stalls: StallMonitor;
  readonly #closed = new AbortController();
  #current: Connection | undefined;
  #lastProblem = 'no member has answered';
  #wake: (() => void) | undefined;

  constructor(options: ClientOptions, probeKey: string) {
    this.#options = options;
    this.#probeKey = probeKey;
    this.#stalls = new StallMonitor(systemClock, options.log, options.endpoints.join(','));
    setMaxListeners(0, this.#closed.signal);
    void this.#keepConnected();
  }

  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  /** Why etcd may not be answering. */
  get problem(): string | undefined {
    return this.#current?.isOpen && !this.#stalls.isStalled ? undefined : this.#lastProblem;
  }

  close(): void {
    this.#closed.abort();
    this.#stalls.stop();
    this.#current?.destroy();
    this.#wake?.();
  }

  /** For a call that is safe to repeat: tries until it gets an answer or the caller gives up. */
  read(method: string, request: Message, caller?: Cancellable): Promise<Fields> {
    return this.#call(method, request, caller, true);
  }

  /** Never repeats a call that may have had an effect. Rejects with a `StoreError` when nothing can have happened. */
  write(method: string, request: Message, caller?: Cancellable): Promise<Fields> {
    return this.#call(method, request, caller, false);
  }

  /** A linearizable read of nothing. Its revision covers every write that was acknowledged before it. */
  probe(caller?: Cancellable): Promise<Fields> {
    return this.read(RANGE, countRequest(this.#probeKey), caller);
  }

  /** Waits for a member that works. */
  async connection(signal: AbortSignal): Promise<Connection> {
    for (;;) {
      if (this.closed.aborted) throw new StoreError('unavailable', 'The store is closed');
      if (signal.aborted) throw new StoreError('unavailable', `etcd is not available: ${this.#lastProblem}`);
      if (this.#current?.isOpen) return this.#current;
      if (this.#current) this.#wake?.();
      await sleep(this.#current ? RETRY_MS / 4 : 2);
    }
  }

  async #call(method: string, request: Message, given: Cancellable | undefined, isRepeatable: boolean): Promise<Fields> {
    const caller = given ?? { signal: AbortSignal.timeout(DEFAULT_TIMEOUT_MS) };
    for (let isFirst = true; ; isFirst = false) {
      const connection = isFirst && this.#current?.isOpen ? this.#current : await this.connection(caller.signal);
      if (!connection.isOpen) continue;
      try {
        return await connection.call(method, request, caller);
      } catch (error) {
        if (!(error instanceof CallError && (isRepeatable ? error.isPassing : error.isPassingRefusal))) throw error;
        this.#lastProblem = error.message;
        if (!caller.signal.aborted) await sleep(RETRY_MS);
      }
    }
  }

  async #keepConnected(): Promise<void> {
    while (!this.closed.aborted) {
      this.#stalls.asked();
      await this.#findMember();
      if (this.closed.aborted) return;
      this.#stalls.answered();
      await new Promise<void>((resume) => {
        const timer = setTimeout(resume, HEARTBEAT_MS);
        this.#wake = (): void => {
          clearTimeout(timer);
          resume();
        };
      });
    }
  }

  async #answers(connection: Connection): Promise<boolean> {
    try {
      await connection.call(RANGE, countRequest(this.#probeKey), { signal: AbortSignal.timeout(DEFAULT_TIMEOUT_MS) });
      return true;
    } catch (error) {
      this.#lastProblem = messageOf(error);
      return false;
    }
  }

  /**
   * Resolves when a member has answered, or the client is closed. While the present one keeps silent, all are dialled again
   * and again, and each attempt goes on meanwhile: so a dead member is left soon, and a distant one is still reached.
   * The present connection stays unless another wins, because dropping it leaves its writes with an unknown outcome.
   */
  async #findMember(): Promise<void> {
    const present = this.#current?.isOpen ? this.#current : undefined;
    const asking = new Set<Connection>();
    let winner: Connection | undefined;
    let endRound = (): void => {};
    const onClosed = (): void => endRound();
    const ask = async (connection: Connection): Promise<void> => {
      asking.add(connection);
      if (await this.#answers(connection)) {
        // When a stalled member wakes, its old connection should win over its new one.
        if (connection !== present && connection.url === present?.url && present.isOpen) await sleep(PATIENCE_MS / 3);
        winner ??= connection;
        return endRound();
      }
      asking.delete(connection);
      if (connection !== present) connection.destroy();
    };
    const round = (connections: Connection[], pauseMs: number): Promise<void> =>
      new Promise((resolve) => {
        const timers = [setTimeout(() => end(), PATIENCE_MS)];
        function end(): void {
          for (const timer of timers.splice(0)) clearTimeout(timer);
          resolve();
        }
        endRound = end;
        void Promise.all(connections.map(ask)).then(() => timers.length > 0 && timers.push(setTimeout(end, pauseMs)));
      });

    this.closed.addEventListener('abort', onClosed);
    if (present) await round([present], 0);
    if (present && !winner && asking.has(present)) this.#lastProblem = `${present.url} did not answer in time`;
    while (!winner && !this.closed.aborted) {
      const again = present?.isOpen && !asking.has(present) ? [present] : [];
      await round([...again, ...this.#options.endpoints.flatMap((url) => this.#dial(url))], RETRY_MS * 2);
    }
    this.closed.removeEventListener('abort', onClosed);
    if (winner && winner !== present && !this.closed.aborted) {
      if (this.#current) this.#options.log.info('Connected to etcd again', { member: winner.url, reason: this.#lastProblem });
      this.#current?.destroy();
      this.#current = winner;
    }
    for (const connection of asking) if (connection !== this.#current) connection.destroy();
  }

  #dial(url: string): Connection[] {
    try {
      const tls = this.#options.tls?.() ?? {};
      return [new Connection(url, tls, ETCD, socketFor(url, tls, this.#options.tunnel))];
    } catch (error) {
      this.#lastProblem = messageOf(error);
      return [];
    }
  }
}
