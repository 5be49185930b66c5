import { messageOf } from '../../base/errors.ts';
import type { Logger } from '../../base/log/logger.ts';
import { type Clock, every } from '../../base/runtime/clock.ts';
import type { EtcdClient } from './client.ts';
import {
  CallError,
  COMPACT,
  compactRequest,
  getOperation,
  hasSucceeded,
  hasVersion,
  putOperation,
  readGet,
  revisionOf,
  TXN,
  txnRequest,
} from './protocol.ts';

/** kube-apiserver's own key, outside any prefix. Its value is the revision that was last compacted. */
const TURN_KEY = 'compact_rev_key';

export async function compact(client: EtcdClient, revision: number): Promise<void> {
  try {
    await client.read(COMPACT, compactRequest(revision));
  } catch (error) {
    if (!(error instanceof CallError && error.isCompacted)) throw error;
  }
}

/**
 * Takes turns with the other servers on this etcd, real ones included. At each interval, a server that finds the key
 * unwritten since its last look writes it, and compacts to the revision of that look. Returns the function that stops it.
 */
export function startCompacting(client: EtcdClient, clock: Clock, log: Logger, intervalMs: number): () => void {
  let seen = { version: 0, revision: 0 };

  async function takeTurn(): Promise<void> {
    const { version, revision } = seen;
    const claim = putOperation(TURN_KEY, Buffer.from(String(revision)));
    const response = await client.write(TXN, txnRequest([hasVersion(TURN_KEY, version)], [claim], [getOperation(TURN_KEY)]));
    const isOurs = hasSucceeded(response);
    seen = { version: isOurs ? version + 1 : (readGet(response)?.version ?? 0), revision: revisionOf(response) };
    if (isOurs && revision > 0) await compact(client, revision);
  }

  return every(clock, intervalMs, () => {
    takeTurn().catch((error) => {
      if (!client.closed.aborted) log.warn('etcd was not compacted; the next interval tries again', { err: messageOf(error) });
    });
  });
}
