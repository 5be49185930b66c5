import type { Logger } from '../base/log/logger.ts';
import { type Streams, streamLogger } from '../base/log/output.ts';
import type { Flags } from './flags.ts';

/** The logger that the logging flags ask for. */
export function createLogger(flags: Flags, streams: Streams = process): Logger {
  const isJson = flags['logging-format'] === 'json';
  const isSplit = flags[isJson ? 'log-json-split-stream' : 'log-text-split-stream'];
  return streamLogger({ isJson, isSplit, verbosity: flags.v }, streams);
}
