// A restored etcd gives the revisions after its backup to other writes. Its revision alone does not show that.

import type { Connection } from '../../http/grpc/connection.ts';
import { CompactedError } from '../store.ts';
import { DEFAULT_TIMEOUT_MS } from './client.ts';
import { CallError, getRequest, type KeyValue, RANGE, readRange, type WatchResponse } from './protocol.ts';

type Event = WatchResponse['events'][number];

/** The last write and the last deletion that a watch delivered. An etcd that still has both has all that came before. */
export class Landmarks {
  #write: Event | undefined;
  #deletion: Event | undefined;

  note(event: Event): void {
    if (event.value) this.#write = event;
    else this.#deletion = event;
    if (!event.value && event.key === this.#write?.key) this.#write = undefined;
  }

  /** Why the member may lack some of what was delivered up to `revision`. Undefined when it has it all. */
  async doubt(connection: Connection, revision: number): Promise<Error | undefined> {
    const [write, deletion] = [this.#write, this.#deletion];
    if (!write && !deletion) return new Error('etcd was out of reach, and nothing shows that it was not restored meanwhile');
    const signal = AbortSignal.timeout(DEFAULT_TIMEOUT_MS);
    const get = async ({ key }: Event, at: number): Promise<KeyValue | undefined> =>
      readRange(await connection.call(RANGE, getRequest(key, at), { signal })).values[0];
    // A deletion leaves no trace of its own: the key was there just before, and is not afterwards.
    const isDeletionLast = deletion !== undefined && deletion.revision >= (write?.revision ?? 0);
    try {
      const [written, before, after] = await Promise.all([
        write && get(write, revision),
        isDeletionLast ? get(deletion, deletion.revision - 1) : undefined,
        isDeletionLast ? get(deletion, deletion.revision) : undefined,
      ]);
      const hasWrite = !write || (written?.revision === write.revision && write.value?.equals(written.value));
      const hasDeletion = !isDeletionLast || (before !== undefined && after === undefined);
      if (hasWrite && hasDeletion) return undefined;
      return new Error(`etcd lacks changes that it had made by revision ${revision}, as after a restore`);
    } catch (error) {
      if (!(error instanceof CallError && error.isCompacted)) throw error;
      return new CompactedError(`etcd has compacted revision ${revision}`);
    }
  }
}
