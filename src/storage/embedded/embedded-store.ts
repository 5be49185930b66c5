import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from '../../base/log/logger.ts';
import { describeFileError } from '../../config/files.ts';
import { LocalStore, type LocalStoreOptions } from '../local/local-store.ts';
import { type Store, StoreError } from '../store.ts';
import { DiskJournal } from './disk-journal.ts';
import { OWN_DRAFT, removeDraft } from './draft.ts';
import { claimFolder } from './folder.ts';
import { Damage, FORMAT } from './format.ts';
import { explained, MOVED_FILE, openFolder } from './identity.ts';
import type { StoreReader } from './reader.ts';
import { rewriteStore } from './rewrite.ts';

interface EmbeddedStoreOptions extends LocalStoreOptions {
  readonly directory: string;
  readonly log: Logger;
}

/** A durable store in a folder, which it holds for itself until it is closed. It opens only a store that is sound and whole. */
export async function openEmbeddedStore(options: EmbeddedStoreOptions): Promise<Store> {
  const { directory, log } = options;
  const releaseFolder = await claimFolder(directory, log);
  try {
    if (existsSync(join(directory, MOVED_FILE))) {
      throw new Error(
        `its cluster was moved to etcd, so use --etcd-servers. To go on from this old copy, remove ${MOVED_FILE} in it`,
      );
    }
    removeDraft(directory, OWN_DRAFT);
    return new LocalStore(await openJournal(options), options, releaseFolder);
  } catch (error) {
    await releaseFolder();
    throw explained(directory, error);
  }
}

async function openJournal({ directory, clock, log }: EmbeddedStoreOptions): Promise<DiskJournal> {
  function journalOn(reader: StoreReader): DiskJournal {
    try {
      return new DiskJournal(directory, reader, clock, log);
    } catch (error) {
      reader.file.close();
      throw error;
    }
  }
  const found = openFolder(directory);
  if (!found) await rewriteStore(directory);
  else if (!found.summary.seal) {
    await replace(directory, found, `migrated to format ${FORMAT}`);
    log.info(`The data folder was migrated to format ${FORMAT}`, { directory, revision: found.summary.revision });
  } else {
    const journal = journalOn(found);
    if (!found.flaw) return journal;
    await journal.close();
    await replace(directory, openFolder(directory) as StoreReader, `mended (${found.flaw})`);
    log.warn('The store was written anew: every record was sound, but not the file around them', { directory, err: found.flaw });
  }
  return journalOn(openFolder(directory) as StoreReader);
}

async function replace(directory: string, source: StoreReader, purpose: string): Promise<void> {
  try {
    await rewriteStore(directory, source);
  } catch (error) {
    if (error instanceof Damage) throw error;
    const mebibytes = Math.ceil((source.file.pageCount * source.file.pageSize) / 2 ** 20);
    const cause = error instanceof StoreError && error.kind === 'full' ? 'the disk is full' : describeFileError(error);
    throw new Error(
      `its store could not be ${purpose}, and is as it was: ${cause}. That needs room for a second copy, about ${mebibytes} MiB`,
    );
  } finally {
    source.file.close();
  }
}
