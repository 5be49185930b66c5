// Makes the stack traces that the command prints name the source. Node's own source maps do not cover a script that is
// loaded from bytecode, and would be read at every start.
import { readFileSync } from 'node:fs';
import { SourceMap } from 'node:module';
import type { Logger } from '../../base/log/logger.ts';
import { embeddedFile, isExecutable } from '../../base/runtime/embedded.ts';
import type { Flags } from '../../config/flags.ts';
import { createLogger } from '../../config/logging.ts';

const PLACE_IN_BUNDLE = /(?<=^ {4}at (?:.* \()?)[^(\n]*\/command\.js:(\d+):(\d+)/gm;

const MAP = 'command.js.map';

const readMap = (): Buffer => (isExecutable() ? embeddedFile(MAP) : readFileSync(new URL(MAP, import.meta.url)));

let sourceMap: SourceMap | undefined;

export function withSourceNames(stack: string): string {
  return stack.replace(PLACE_IN_BUNDLE, (place, line: string, column: string) => {
    sourceMap ??= new SourceMap(JSON.parse(readMap().toString()));
    const origin = sourceMap.findOrigin(Number(line), Number(column));
    return 'fileName' in origin ? `${origin.fileName.replace(/^\.\.\//, '')}:${origin.lineNumber}:${origin.columnNumber}` : place;
  });
}

export function commandLogger(flags: Flags): Logger {
  const log = createLogger(flags);
  return {
    ...log,
    error: (message, fields) =>
      log.error(message, typeof fields?.err === 'string' ? { ...fields, err: withSourceNames(fields.err) } : fields),
  };
}
