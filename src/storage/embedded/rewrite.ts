// Writes a folder's store anew in the present format, with its revisions and its history.
import { statfsSync } from 'node:fs';
import type { JournalRecord } from '../local/journal.ts';
import { StoreError } from '../store.ts';
import { Draft, OWN_DRAFT } from './draft.ts';
import { Damage } from './format.ts';
import type { StoreReader } from './reader.ts';
import { Cursor } from './tree.ts';

const BATCH_BYTES = 4 << 20;

/** Without `source`, the new store is empty. The old file is not touched until the new one is whole and flushed. */
export async function rewriteStore(directory: string, source?: StoreReader): Promise<void> {
  const draft = new Draft(directory, OWN_DRAFT);
  try {
    if (source) await copy(source, draft, directory);
    else await draft.write({ added: [], ended: [], compacted: 1 });
    await draft.install();
  } finally {
    await draft.close();
  }
}

async function copy(source: StoreReader, draft: Draft, directory: string): Promise<void> {
  const found: { position: number; isNewest: boolean }[] = [];
  let neededBytes = 0;
  for (const group of source.records()) {
    for (const { position, isNewest, bytes } of group) {
      found.push({ position, isNewest });
      neededBytes += bytes.length;
    }
  }
  // Filling the disk only to fail would harm whatever else uses it. Some file systems tell no size.
  const { bfree, blocks, bsize } = statfsSync(directory);
  if (blocks > 0 && bfree * bsize < neededBytes) throw new StoreError('full', 'The disk of the store is full');
  const cursor = new Cursor(source.file, source.file.metas()[0]);
  let batch = { added: [] as JournalRecord[], ended: [] as number[], bytes: 0 };
  // LMDB fills its pages only when keys come in rising order.
  for (const { position, isNewest } of found.reverse()) {
    const bytes = cursor.get(position);
    if (!bytes) throw new Damage(`record ${position} is missing`);
    const record = source.decode({ position, bytes: Buffer.from(bytes) });
    batch.added.push(record);
    if (record.value && !isNewest) batch.ended.push(position);
    batch.bytes += bytes.length;
    if (batch.bytes < BATCH_BYTES) continue;
    await draft.write({ ...batch, compacted: 0 });
    batch = { added: [], ended: [], bytes: 0 };
  }
  await draft.write({ ...batch, compacted: source.summary.compacted });
}
