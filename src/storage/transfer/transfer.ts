// Saving, restoring and migrating are one operation: copy a source into a target. Values move as they rest, encrypted or not.
import { setImmediate as nextLoop } from 'node:timers/promises';
import { describeSealing, isEncrypted } from '../encryption/sealing.ts';
import type { StoredValue } from '../store.ts';

/** Everything that a store held at one revision. */
export interface Source {
  /** No client has seen a later revision than this. */
  readonly revision: number;
  /** Throws, at the latest after the last value, if what was read cannot be trusted. */
  values(): AsyncIterable<StoredValue> | Iterable<StoredValue>;
  /** How much of all, from 0 to 1, has been read with that many keys, if it can tell. */
  shareRead?(keys: number): number | undefined;
  /** For a move: once the copy counts, leaves a mark that keeps a server from starting on the source. */
  retire?(): Promise<void>;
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
  /** The encryption keys without which the values cannot be read. */
  readonly sealings: ReadonlySet<string>;
}

interface TransferOptions {
  readonly signal: AbortSignal;
  onProgress?(progress: Progress, share: number | undefined): void;
}

/** Small enough for a running server, whose other work waits while a batch is read. */
const BATCH_KEYS = 1000;
const BATCH_BYTES = 2 << 20;

/** No store commits this often, so revisions that are counted from the epoch at this rate stay ahead of every real one. */
const REVISIONS_PER_MS = 100;
const FALLBACK_BUMP = 1e9;

/** Clients saw revisions after a copy was made, perhaps of an earlier restore. Only the time of day outruns them all. */
export function revisionAboveAllSeen(revision: number, now: number): number {
  const byClock = now * REVISIONS_PER_MS;
  return byClock > revision ? byClock : revision + FALLBACK_BUMP;
}

/** A target that keeps nothing, for reading a source only to check it. */
export async function nowhere(revision: number): Promise<Target> {
  return { async write() {}, finish: async () => revision, async close() {} };
}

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
      const revision = await target.finish();
      await source.retire?.();
      return { ...copied, revision };
    } finally {
      await target.close();
    }
  } finally {
    await source.close();
  }
}

async function copy(source: Source, target: Target, { signal, onProgress }: TransferOptions): Promise<Progress> {
  const progress = { keys: 0, bytes: 0, sealings: new Set<string>() };
  for await (const batch of inBatches(source.values(), BATCH_KEYS, BATCH_BYTES)) {
    await target.write(batch);
    progress.keys += batch.length;
    for (const { value } of batch) {
      progress.bytes += value.length;
      if (isEncrypted(value)) progress.sealings.add(describeSealing(value));
    }
    onProgress?.(progress, source.shareRead?.(progress.keys));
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
