// Data folders to damage, and the commands that judge them.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { vi } from 'vitest';
import { silentLogger } from '../../src/base/log/logger.ts';
import { systemClock } from '../../src/base/runtime/clock.ts';
import { openEmbeddedStore } from '../../src/storage/embedded/embedded-store.ts';
import { contents, put } from './helpers.ts';

export const PAGE = 4096;
export const storeIn = (directory: string) => join(directory, 'store.mdb');

export const open = (directory: string, log = silentLogger) =>
  openEmbeddedStore({ directory, clock: systemClock, log, compactionIntervalMs: 0 });

export async function contentsOf(directory: string) {
  const store = await open(directory);
  return contents(store).finally(() => store.close());
}

export const keyOf = (index: number) => `/registry/things/thing-${String(index).padStart(3, '0')}`;

/** Creates, replaces and deletes small and large values, and compacts part of that. Gives what the store then holds. */
export async function fill(directory: string, count = 200) {
  const store = await open(directory);
  const revisions = new Map<number, number>();
  async function round(edition: string | undefined, isChosen: (index: number) => boolean) {
    const chosen = Array.from({ length: count }, (_, index) => index).filter(isChosen);
    for (let at = 0; at < chosen.length; at += 10) {
      const write = async (index: number) => {
        const text = edition && `${edition} of ${index}.`.padEnd(index % 25 === 0 ? 9000 : 200, '.');
        revisions.set(index, await put(store, keyOf(index), text, revisions.get(index)));
      };
      await Promise.all(chosen.slice(at, at + 10).map(write));
    }
  }
  await round('first', () => true);
  await round(undefined, (index) => index % 10 === 9);
  await store.compact(Math.max(...revisions.values()));
  await round('second', (index) => index % 2 === 0);
  await round(undefined, (index) => index % 10 === 3);
  await round('third', (index) => index % 4 === 0);
  return contents(store).finally(() => store.close());
}

export function edit(path: string, change: (bytes: Buffer) => unknown) {
  const bytes = readFileSync(path);
  const result = change(bytes);
  writeFileSync(path, Buffer.isBuffer(result) ? result : bytes);
}

/** Calls back for each place where the text begins. Free pages may hold old copies. */
export function atEach(path: string, text: string, change: (bytes: Buffer, at: number) => unknown) {
  edit(path, (bytes) => {
    const places = [...bytes.toString('latin1').matchAll(new RegExp(text.replaceAll('.', '\\.'), 'g'))];
    if (places.length === 0) throw new Error(`${path} does not hold ${text}`);
    for (const { index } of places) change(bytes, index);
  });
}

export const flipIn = (path: string, text: string) => atEach(path, text, (bytes, at) => (bytes[at + text.length - 1] ^= 1));

/** Changes when any name, content or time of modification does. */
export function fingerprint(directory: string) {
  const hash = createHash('sha256');
  for (const name of readdirSync(directory).sort()) {
    hash.update(`${name} ${statSync(join(directory, name)).mtimeMs}`).update(readFileSync(join(directory, name)));
  }
  return hash.digest('hex');
}

/** What Pinnace 0.1.0 wrote: the store of a folder in format 1, or its snapshot. */
export const released = (name: 'store.mdb' | 'snapshot') =>
  gunzipSync(readFileSync(join(import.meta.dirname, 'format-1', `${name}.gz`)));

/** Runs a command in this process. Gives what it printed, and the message of its failure. */
export async function command(name: string, ...args: string[]) {
  const lines: string[] = [];
  const printing = vi.spyOn(console, 'log').mockImplementation((line) => void lines.push(line));
  const { run } = await import(`../../src/server/cli/commands/${name}.ts`);
  const failure = await run(args).then(
    () => undefined,
    (error: Error) => error.message,
  );
  printing.mockRestore();
  return { output: lines.join('\n'), failure };
}
