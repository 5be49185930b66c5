/** Key and value pairs of a log line. Users' text goes here, where it is quoted, and never into the message. */
export type LogFields = Readonly<Record<string, unknown>>;

export interface Logger {
  info(message: string, fields?: LogFields): void;
  warn(message: string, fields?: LogFields): void;
  error(message: string, fields?: LogFields): void;
  /** Whether `-v` is at least `level`. */
  isVerbose(level: number): boolean;
  /** Changes `-v` while the server runs. */
  setVerbosity?(level: number): void;
}

export const silentLogger: Logger = { info() {}, warn() {}, error() {}, isVerbose: () => false };
