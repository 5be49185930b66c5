// Saving, restoring and migrating are one operation: copy a source into a target. Values move as they rest, encrypted or not.
import { setImmediate as nextLoop } from 'node:timers/promises';
import type { StoredValue } from '../store.ts';

/** Everything that a store held at one revision. */
export interface Source {
  /** No client has seen a later revision than this. */
  readonly revision: number;
  /** Throws, at the latest after the last value, if what was read cannot be trusted. */
  values(): AsyncIterable<StoredValue> | Iterable<StoredValue>;
  close(): Promise<void>;
}

export interface Target {
  write(values: readonly StoredValue[]): Promise<void>;
  /** Makes the copy count, and returns its revision. */
  finish(): Promise<number>;
  /** Removes what was written, unless it has finished. */
  close(): Promise<void>;
}

export interface Progress {
  readonly keys: number;
  readonly bytes: number;
}

interface TransferOptions {
  readonly signal: AbortSignal;
  onProgress(progress: Progress): void;
}

const BATCH_KEYS = 2000;
const BATCH_BYTES = 4 << 20;

/** Closes both ends, whatever happens. */
export async function transfer(
  source: Source,
  openTarget: (revision: number) => Promise<Target>,
  options: TransferOptions,
): Promise<Progress & { readonly revision: number }> {
  try {
    const target = await openTarget(source.revision);
    try {
      const copied = await copy(source, target, options);
      return { ...copied, revision: await target.finish() };
    } finally {
      await target.close();
    }
  } finally {
    await source.close();
  }
}

async function copy(source: Source, target: Target, { signal, onProgress }: TransferOptions): Promise<Progress> {
  let progress = { keys: 0, bytes: 0 };
  for await (const batch of inBatches(source.values(), BATCH_KEYS, BATCH_BYTES)) {
    await target.write(batch);
    progress = {
      keys: progress.keys + batch.length,
      bytes: batch.reduce((sum, { value }) => sum + value.length, progress.bytes),
    };
    onProgress(progress);
    // Lets a signal from the user be heard.
    await nextLoop();
    signal.throwIfAborted();
  }
  return progress;
}

/** A value that is over `maxBytes` by itself makes a batch of one. */
export async function* inBatches(
  values: AsyncIterable<StoredValue> | Iterable<StoredValue>,
  maxKeys: number,
  maxBytes: number,
): AsyncGenerator<StoredValue[]> {
  let batch: StoredValue[] = [];
  let bytes = 0;
  for await (const stored of values) {
    const size = stored.key.length + stored.value.length;
    if (batch.length === maxKeys || (batch.length > 0 && bytes + size > maxBytes)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(stored);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}
