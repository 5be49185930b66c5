import type { Flags } from '../../config/flags.ts';
import { jsonLine, klogLine, type Severity } from './format.ts';
import type { LogFields, Logger } from './logger.ts';

interface Output {
  write(line: string): unknown;
}

/** The logger that the logging flags ask for. */
export function createLogger(flags: Flags, streams: { stdout: Output; stderr: Output } = process): Logger {
  const isJson = flags['logging-format'] === 'json';
  const format = isJson ? jsonLine : klogLine;
  const isSplit = flags[isJson ? 'log-json-split-stream' : 'log-text-split-stream'];
  let verbosity = flags.v;

  function writer(severity: Severity, output: Output): (message: string, fields?: LogFields) => void {
    return (message, fields = {}) => void output.write(format(severity, Date.now(), message, fields));
  }
  return {
    info: writer('I', isSplit ? streams.stdout : streams.stderr),
    warn: writer('W', streams.stderr),
    error: writer('E', streams.stderr),
    isVerbose: (level) => verbosity >= level,
    setVerbosity(level: number): void {
      verbosity = level;
    },
  };
}
