// The bundle that `entry.ts` loads: the library, fitted to a process that belongs to someone else.
import { start } from '../library/start.ts';
import type { Server, ServerOptions } from '../library/types.ts';
import { runFakedTicks } from './faked-ticks.ts';
import { preloadModules } from './module-packages.ts';

export async function startServer(options: ServerOptions = {}): Promise<Server> {
  const stopTicks = runFakedTicks();
  try {
    if (!process.features.require_module) await preloadModules(import.meta.url);
    const server = await start(options);
    const stopServer = server.stop;
    const stop = (): Promise<void> => stopServer().finally(stopTicks);
    return Object.assign(server, { stop, [Symbol.asyncDispose]: stop });
  } catch (error) {
    stopTicks();
    throw error;
  }
}
