// Reading the files that flags name, and reading them again when they change.
import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { getSystemErrorMap } from 'node:util';
import { ConfigurationError, messageOf } from '../base/errors.ts';
import type { Logger } from '../base/log/logger.ts';
import type { Clock } from '../base/runtime/clock.ts';
import { FileChanges } from './file-changes.ts';

/** With each text, what parsers have made of it. */
const heldInMemory = new Map<string, { text: string; parsed: WeakMap<object, unknown>; isRenewed: boolean }>();
const renewalListeners = new Set<(path: string) => void>();

/** Gives a path under which flags can name a text that is in no file. One that `isRenewed` is followed, as a file is. */
export function holdInMemory(name: string, text: string, { isRenewed = false } = {}): string {
  const path = `(built-in ${name})`;
  heldInMemory.set(path, { text, parsed: new WeakMap(), isRenewed });
  for (const listener of renewalListeners) listener(path);
  return path;
}

/** The cause in one line, without the path. */
export function describeFileError(cause: unknown): string {
  return getSystemErrorMap().get((cause as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(cause).split('\n')[0] ?? '';
}

/** The one line that a user sees about a bad file. `flag` has no leading dashes. */
export function fileError(flag: string, path: string, cause: unknown): ConfigurationError {
  return new ConfigurationError(`--${flag}: ${path}: ${describeFileError(cause)}`);
}

/** The file's text, with no byte-order mark and with LF line ends. */
export function readTextFile(flag: string, path: string): string {
  try {
    const text = heldInMemory.get(path)?.text ?? new TextDecoder().decode(readFileSync(path));
    if (text.includes('\0')) throw new Error('it holds binary data or UTF-16; save it as UTF-8 text');
    return text.replace(/\r\n?/g, '\n');
  } catch (error) {
    throw fileError(flag, path, error);
  }
}

/** Passes the file's text to `parse`. Whatever that throws becomes one line that names the flag and the file. */
export function parseFile<T>(flag: string, path: string, parse: (text: string) => T): T {
  const parsed = heldInMemory.get(path)?.parsed;
  if (parsed?.has(parse)) return parsed.get(parse) as T;
  const text = readTextFile(flag, path);
  try {
    const value = parse(text);
    parsed?.set(parse, value);
    return value;
  } catch (error) {
    throw fileError(flag, path, error);
  }
}

function contentsNow(path: string): string {
  try {
    return heldInMemory.get(path)?.text ?? readFileSync(path, 'latin1');
  } catch {
    return '';
  }
}

/**
 * Calls `reload` whenever the contents of any of the files change, until the returned function is called.
 * If it throws, as for a half-written file, that is logged and the next change tries again: so swap in the new value last.
 */
export function watchFiles(
  named: readonly string[],
  { clock, log }: { clock: Clock; log: Logger },
  reload: () => unknown,
): () => void {
  const paths = named.filter((path) => heldInMemory.get(path)?.isRenewed !== false);
  if (paths.length === 0) return () => {};
  let seen = paths.map(contentsNow);
  let isStopped = false;

  async function check(): Promise<void> {
    const current = await Promise.all(
      paths.map((path) => heldInMemory.get(path)?.text ?? readFile(path, 'latin1').catch(() => '')),
    );
    if (isStopped || current.every((contents, index) => contents === seen[index])) return;
    seen = current;
    await reload();
    log.info('Reloaded changed files', { files: paths.join(',') });
  }

  const held = paths.filter((path) => heldInMemory.has(path));
  const changes = new FileChanges(
    paths.filter((path) => !held.includes(path)),
    clock,
    () =>
      check().catch((error) =>
        log.error('Changed files cannot be used; the old contents stay in force', { err: messageOf(error) }),
      ),
  );
  const onRenewal = (path: string): void => void (held.includes(path) && changes.suspect());
  if (held.length > 0) renewalListeners.add(onRenewal);
  return () => {
    isStopped = true;
    renewalListeners.delete(onRenewal);
    changes.stop();
  };
}
