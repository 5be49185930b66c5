import { type Flags, resolveFlags } from './config/flags.ts';
import { type Clock, systemClock } from './runtime/clock.ts';
import { type Logger, silentLogger } from './runtime/logger.ts';
import { runServer } from './server/server.ts';

export interface ServerOptions {
  readonly flags?: Partial<Flags>;
  readonly log?: Logger;
  readonly clock?: Clock;
  readonly controllers?: boolean;
  readonly dropIn?: boolean;
}

export interface Server {
  readonly url: string;
  stop(): Promise<void>;
}

export async function startServer({ flags = {}, log = silentLogger, clock = systemClock }: ServerOptions = {}): Promise<Server> {
  const { url, stop } = await runServer({ flags: resolveFlags(flags), log, clock });
  return { url, stop };
}
