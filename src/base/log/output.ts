import { jsonLine, klogLine, type Severity } from './format.ts';
import type { LogFields, Logger } from './logger.ts';

interface Output {
  write(line: string): unknown;
}

export interface Streams {
  readonly stdout: Output;
  readonly stderr: Output;
}

export interface LogOptions {
  /** One JSON object a line, in place of klog's text. */
  readonly isJson: boolean;
  /** Whether lines of information go to standard output, and only warnings and errors to standard error. */
  readonly isSplit: boolean;
  readonly verbosity: number;
}

export function streamLogger({ isJson, isSplit, verbosity }: LogOptions, streams: Streams): Logger {
  const format = isJson ? jsonLine : klogLine;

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
