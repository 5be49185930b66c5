import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigurationError } from '../../api/errors.ts';
import { DiskJournal } from '../embedded/disk-journal.ts';
import { claimFolder, syncFolder } from '../embedded/folder.ts';
import { decodeRecord, HEADER_POSITION, STORE_FILE } from '../embedded/format.ts';
import { openDatabase, readHeader, readRevision } from '../embedded/lmdb.ts';
import { type JournalRecord, storedValueOf } from '../local/journal.ts';
import type { StoreContext } from '../open.ts';
import type { StoredValue } from '../store.ts';
import type { Source, Target } from './transfer.ts';

function existingStoreFile(directory: string): string {
  const path = join(directory, STORE_FILE);
  if (!existsSync(path)) throw new ConfigurationError(`${directory} holds no store: it has no ${STORE_FILE}`);
  return path;
}

/** Reads the store in one transaction, which a running server's writes do not disturb and do not wait for. */
export function folderSource(directory: string): Source {
  const path = existingStoreFile(directory);
  const database = openDatabase(path, { readOnly: true });
  const transaction = database.useReadTransaction();
  const header = readHeader(database, path, transaction);
  const read = (position: number): JournalRecord => decodeRecord(position, database.get(position, { transaction }) as Buffer);
  return {
    revision: header ? readRevision(database, header, transaction) : 1,
    *values(): Generator<StoredValue> {
      const live = new Set<number>();
      for (const position of database.getKeys({ start: HEADER_POSITION + 1, transaction })) {
        const { previous, value } = read(position);
        live.delete(previous);
        if (value) live.add(position);
      }
      for (const position of live) yield storedValueOf(read(position));
    },
    async close(): Promise<void> {
      transaction.done();
      await database.close();
    },
  };
}

/** For a move, where a write after the copy would be lost: no server may use the folder meanwhile. */
export async function stoppedFolderSource(directory: string, { log }: StoreContext): Promise<Source> {
  existingStoreFile(directory);
  const release = await claimFolder(directory, log);
  try {
    const source = folderSource(directory);
    return { ...source, close: () => source.close().finally(release) };
  } catch (error) {
    await release();
    throw error;
  }
}

/** Builds the store under another name, and renames it last. Each key gets a new revision above `after`, with no history. */
export async function folderTarget(directory: string, after: number, { clock, log }: StoreContext): Promise<Target> {
  const path = join(directory, STORE_FILE);
  const partial = `${path}.partial`;
  const removePartial = (): void => {
    for (const file of [partial, `${partial}-lock`]) rmSync(file, { force: true });
  };
  const release = await claimFolder(directory, log);
  let journal: DiskJournal;
  try {
    if (existsSync(path))
      throw new ConfigurationError(`${directory} already holds a store: choose an empty folder, or move that one away`);
    removePartial();
    journal = new DiskJournal(partial, clock, log);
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
      return journal.apply({ added, removed: [], compacted: revision });
    },
    async finish(): Promise<number> {
      await journal.apply({ added: [], removed: [], compacted: revision });
      await journal.close();
      renameSync(partial, path);
      syncFolder(directory);
      return revision;
    },
    async close(): Promise<void> {
      await journal.close();
      removePartial();
      await release();
    },
  };
}
