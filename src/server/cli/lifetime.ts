import { messageOf } from '../../base/errors.ts';
import type { Logger } from '../../base/log/logger.ts';
import { tuneEngine } from './engine.ts';
import { holdYoungGeneration } from './heap-sizes.ts';

interface Stoppable {
  stop(): Promise<void>;
}

/** Starts a server whose life is that of the process: SIGTERM or SIGINT stops it in good order, and a second signal at once. */
export function runUntilSignalled<Server extends Stoppable>(log: Logger, start: () => Promise<Server>): Promise<Server> {
  let isStopping = false;

  async function stop(signal: string): Promise<void> {
    if (isStopping) process.exit(1);
    isStopping = true;
    log.info('Shutting down', { signal });
    await (await starting).stop();
    process.exit(0);
  }

  for (const signal of ['SIGTERM', 'SIGINT']) {
    process.on(signal, () =>
      stop(signal).catch((error) => {
        log.error('Shutdown failed', { err: messageOf(error) });
        process.exit(1);
      }),
    );
  }
  // A log on a full disk or a closed pipe, or one forgotten promise, is no reason to take the cluster's API down.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  process.on('unhandledRejection', (error) =>
    log.error('Unhandled rejection', { err: error instanceof Error ? error.stack : error }),
  );
  holdYoungGeneration();
  const starting = start();
  return starting.finally(tuneEngine);
}
