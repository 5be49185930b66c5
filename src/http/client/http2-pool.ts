// The HTTP/2 connections to those servers that offer it.
import type { TLSSocket } from 'node:tls';
import type { Way } from './http1-pool.ts';
import { Http2Session } from './http2-session.ts';
import { isRepeatable, type OutgoingRequest, type Reply } from './message.ts';

const MAX_REMEMBERED = 16_384;

function unlessAborted(work: Promise<void>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = (): void => reject(signal.reason);
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

export class Http2Pool {
  readonly #sessions = new Map<string, Set<Http2Session>>();
  readonly #opening = new Map<string, Promise<void>>();
  readonly #http1Only = new Set<string>();
  #isRetired = false;

  /** Gives nothing, and sends nothing, if the other side has no HTTP/2. */
  async send(way: Way, request: OutgoingRequest): Promise<Reply | undefined> {
    for (let isFresh = false; !this.#http1Only.has(way.key); isFresh = true) {
      const session = [...(this.#sessions.get(way.key) ?? [])].find(({ hasRoom }) => hasRoom);
      if (!session) {
        await unlessAborted(this.#opening.get(way.key) ?? this.#open(way), request.signal);
        continue;
      }
      const reply = session.send(request);
      if (this.#isRetired) reply.then(session.retire.bind(session), session.retire.bind(session));
      if (isFresh || !isRepeatable(request)) return reply;
      // The other side may close an idle connection just as it is taken up again.
      return reply.catch((error) => (session.isOpen || request.signal.aborted ? Promise.reject(error) : this.send(way, request)));
    }
    return undefined;
  }

  /** Closes the idle connections now, and each of the others when its requests end. */
  retire(): void {
    this.#isRetired = true;
    for (const sessions of this.#sessions.values()) for (const session of sessions) session.retire();
  }

  destroy(): void {
    for (const sessions of this.#sessions.values()) for (const session of sessions) session.destroy();
  }

  #open(way: Way): Promise<void> {
    const opening = this.#connect(way).finally(() => this.#opening.delete(way.key));
    this.#opening.set(way.key, opening);
    return opening;
  }

  async #connect({ key, connect }: Way): Promise<void> {
    const socket = await connect();
    if ((socket as TLSSocket).alpnProtocol !== 'h2') {
      socket.destroy();
      if (this.#http1Only.size === MAX_REMEMBERED) this.#http1Only.clear();
      this.#http1Only.add(key);
      return;
    }
    const session = await Http2Session.open(socket, (closed) => {
      const sessions = this.#sessions.get(key);
      if (sessions?.delete(closed) && sessions.size === 0) this.#sessions.delete(key);
    });
    if (!session.hasRoom) {
      session.destroy();
      throw new Error('it takes no requests on a new connection');
    }
    this.#sessions.set(key, (this.#sessions.get(key) ?? new Set()).add(session));
  }
}
