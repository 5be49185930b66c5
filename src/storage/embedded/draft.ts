// A store is built under another name and renamed last, so a folder never holds part of one as its store.
import { randomBytes } from 'node:crypto';
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { JournalUpdate } from '../local/journal.ts';
import { syncFolder } from './folder.ts';
import { STORE_FILE } from './format.ts';
import { lockOf } from './lmdb.ts';
import { OpenMarker, writeMarker } from './marker.ts';
import { StoreWriter } from './writer.ts';

/** Built by a server, from nothing or from the folder's own store. One that is left over is thrown away. */
export const OWN_DRAFT = `${STORE_FILE}.new`;
/** Built by a command, from somewhere else. One that is left over keeps a server from starting an empty cluster there. */
export const COPIED_DRAFT = `${STORE_FILE}.partial`;

export function removeDraft(directory: string, name: string): void {
  for (const file of [lockOf(name), name]) rmSync(join(directory, file), { force: true });
}

/** The caller holds the folder. */
export class Draft {
  readonly #directory: string;
  readonly #name: string;
  readonly #writer: StoreWriter;

  constructor(directory: string, name: string) {
    this.#directory = directory;
    this.#name = name;
    removeDraft(directory, name);
    const seal = { storeId: randomBytes(8).toString('hex'), revision: 0, compacted: 0, keys: 0, digest: 0 };
    this.#writer = new StoreWriter(join(directory, name), seal);
  }

  async write(update: Omit<JournalUpdate, 'removed'>): Promise<void> {
    if (this.#writer.isDueForRest) await this.#writer.rest();
    await this.#writer.write({ ...update, removed: [] });
  }

  /** Makes it the folder's store. A crash at any point leaves the old store or the new one. */
  async install(): Promise<void> {
    await this.#writer.rest();
    const [directory, { seal, lastChecksum }] = [this.#directory, this.#writer];
    const [from, to] = [join(directory, this.#name), join(directory, STORE_FILE)];
    writeMarker(directory, { storeId: seal.storeId, revision: 0, record: 0 });
    renameSync(from, to);
    renameSync(lockOf(from), lockOf(to));
    syncFolder(directory);
    const marker = new OpenMarker(directory);
    try {
      marker.update({ storeId: seal.storeId, revision: seal.revision, record: lastChecksum });
      marker.flush();
    } finally {
      marker.close();
    }
  }

  /** Removes it, unless it has been installed. */
  async close(): Promise<void> {
    await this.#writer.rest();
    removeDraft(this.#directory, this.#name);
  }
}
