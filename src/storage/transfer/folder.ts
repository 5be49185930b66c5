import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigurationError, messageOf } from '../../base/errors.ts';
import { type Logger, silentLogger } from '../../base/log/logger.ts';
import { COPIED_DRAFT, Draft } from '../embedded/draft.ts';
import { claimFolder, syncFolder } from '../embedded/folder.ts';
import { Damage, decodeRecord, isWrite, STORE_FILE } from '../embedded/format.ts';
import { explained, Mismatch, MOVED_FILE, openFolder } from '../embedded/identity.ts';
import { Overtaken, type StoreReader, UnknownFormat } from '../embedded/reader.ts';
import { storedValueOf } from '../local/journal.ts';
import type { StoreContext } from '../open.ts';
import type { StoredValue } from '../store.ts';
import type { Source, Target } from './transfer.ts';

/** The folder's store is not sound, or is not the one that the folder had. */
export class DamagedFolder extends ConfigurationError {
  /** What is wrong. Unlike the message, it gives the way out only where that is not a salvage. */
  readonly fault: string;

  constructor(directory: string, error: Damage | Mismatch) {
    super(`${directory}: ${messageOf(explained(directory, error))}`);
    this.fault = error instanceof Damage ? `${STORE_FILE} is damaged: ${error.message}` : error.message;
  }
}

function failureOf(directory: string, error: unknown): unknown {
  if (error instanceof UnknownFormat) return new ConfigurationError(`${directory}: ${error.message}`);
  return error instanceof Damage || error instanceof Mismatch ? new DamagedFolder(directory, error) : error;
}

const holdsNoStore = (directory: string): Error => new ConfigurationError(`${directory} holds no store: it has no ${STORE_FILE}`);

function openStore(directory: string): StoreReader {
  try {
    const reader = openFolder(directory);
    if (!reader) throw holdsNoStore(directory);
    return reader;
  } catch (error) {
    throw failureOf(directory, error);
  }
}

export interface FolderSource extends Source {
  /** False for format 1, in which a changed bit cannot be seen. */
  readonly hasChecksums: boolean;
  /** Once the values have been read: what is wrong with the file around them. A server mends that as it starts. */
  flaw(): string | undefined;
}

/** Checks the whole store as it reads. It writes nothing and takes no lock, so a running server neither minds nor waits. */
export function folderSource(directory: string, log: Logger = silentLogger): FolderSource {
  const reader = openStore(directory);
  return {
    revision: reader.summary.revision,
    hasChecksums: reader.summary.seal !== undefined,
    flaw: () => reader.flaw,
    shareRead: (keys) => reader.summary.seal && keys / reader.summary.seal.keys,
    *values(): Generator<StoredValue> {
      try {
        for (const group of reader.records()) {
          for (const { position, bytes, isNewest } of group) {
            if (!isNewest || !isWrite(bytes, reader.recordStart)) continue;
            yield storedValueOf(decodeRecord(position, Buffer.from(bytes), reader.recordStart));
          }
        }
      } catch (error) {
        throw failureOf(directory, error);
      }
      if (reader.flaw)
        log.warn(`Every record is sound, but ${STORE_FILE} is damaged: ${reader.flaw}. Restart the server to mend it`);
    },
    close: async () => reader.file.close(),
  };
}

const MAX_READINGS = 3;

/** Begins a reading of a folder again when the running server has compacted past it. */
export async function untilNotOvertaken<T>(read: () => Promise<T>): Promise<T> {
  for (let count = 1; ; count++) {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof Overtaken) || count === MAX_READINGS) throw error;
    }
  }
}

/** For a move, where a write after the copy would be lost: no server may use the folder meanwhile, or afterwards. */
export async function stoppedFolderSource(directory: string, { log }: StoreContext): Promise<Source> {
  if (!existsSync(join(directory, STORE_FILE))) throw holdsNoStore(directory);
  const release = await claimFolder(directory, log);
  try {
    const source = folderSource(directory, log);
    return {
      ...source,
      async retire(): Promise<void> {
        writeFileSync(join(directory, MOVED_FILE), '', { mode: 0o600, flush: true });
        syncFolder(directory);
      },
      close: () => source.close().finally(release),
    };
  } catch (error) {
    await release();
    throw error;
  }
}

/** Each key gets a new revision above `after`, with no history. */
export async function folderTarget(directory: string, after: number, { log }: StoreContext): Promise<Target> {
  const taken = (): Error =>
    new ConfigurationError(`${directory} already holds a store: choose an empty folder, or move that one away`);
  const release = await claimFolder(directory, log);
  let draft: Draft;
  try {
    if (existsSync(join(directory, STORE_FILE))) throw taken();
    draft = new Draft(directory, COPIED_DRAFT);
  } catch (error) {
    await release();
    throw error;
  }
  let revision = after;
  return {
    write(values: readonly StoredValue[]): Promise<void> {
      const added = values.map(({ key, value, expiresAt = 0 }) => ({
        position: ++revision,
        revision,
        previous: 0,
        expiresAt,
        key,
        value,
      }));
      return draft.write({ added, ended: [], compacted: revision });
    },
    async finish(): Promise<number> {
      await draft.write({ added: [], ended: [], compacted: revision });
      rmSync(join(directory, MOVED_FILE), { force: true });
      await draft.install();
      return revision;
    },
    close: () => draft.close().finally(release),
  };
}
