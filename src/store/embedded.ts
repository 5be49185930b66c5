import { join } from 'node:path';
import type { Logger } from '../runtime/logger.ts';
import { DiskJournal } from './embedded/disk-journal.ts';
import { claimFolder } from './embedded/folder.ts';
import { STORE_FILE } from './embedded/format.ts';
import { LocalStore, type LocalStoreOptions } from './local/local-store.ts';
import type { Store } from './store.ts';

interface EmbeddedStoreOptions extends LocalStoreOptions {
  readonly directory: string;
  readonly log: Logger;
}

/** A durable store in a folder, which it holds for itself until it is closed. */
export async function openEmbeddedStore(options: EmbeddedStoreOptions): Promise<Store> {
  const { directory, clock, log } = options;
  const releaseFolder = await claimFolder(directory, log);
  let journal: DiskJournal | undefined;
  try {
    journal = new DiskJournal(join(directory, STORE_FILE), clock, log);
    return new LocalStore(journal, options, releaseFolder);
  } catch (error) {
    await journal?.close();
    await releaseFolder();
    throw error;
  }
}
