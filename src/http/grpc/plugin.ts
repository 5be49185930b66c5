// Calls a plugin on this machine's Unix socket. Each call has a connection of its own, so a restart of the plugin needs no repair.
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Connection, type Service } from './connection.ts';
import type { Fields, Message } from './wire.ts';

const RETRY_MS = 100;

/** Without a `code`, the server gave no answer at all. */
export class GrpcError extends Error {
  readonly code: number | undefined;

  constructor(message: string, code?: number) {
    super(message);
    this.code = code;
  }
}

export const PLAIN_SERVICE: Service = { metadata: {}, failure: (message, code) => new GrpcError(message, code) };

/** Waits, within the time, for a plugin that is not listening yet. A path that begins with @ is one of Linux's abstract sockets. */
export async function callPlugin(path: string, method: string, request: Message, timeoutMs: number): Promise<Fields> {
  const signal = AbortSignal.timeout(timeoutMs);
  for (;;) {
    const connection = new Connection(`unix://${path}`, {}, PLAIN_SERVICE, connect(path.replace(/^@/, '\0')));
    try {
      return await connection.call(method, request, { signal });
    } catch (error) {
      if ((error as GrpcError).code !== undefined || signal.aborted) throw error;
      await sleep(RETRY_MS);
      if (signal.aborted) throw error;
    } finally {
      connection.destroy();
    }
  }
}
