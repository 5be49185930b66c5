import { start } from './library/start.ts';
import type { Server, ServerOptions } from './library/types.ts';

export type * from './library/types.ts';

/**
 * Starts a Kubernetes API server in this process, on a free port of 127.0.0.1, with its objects in memory.
 * A wrong option, or a manifest that the server refuses, rejects it and leaves nothing open.
 */
export function startServer(options: ServerOptions = {}): Promise<Server> {
  return start(options);
}
